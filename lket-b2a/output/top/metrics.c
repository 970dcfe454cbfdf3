/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/top/metrics.h"

#include <inttypes.h>

#include "common/buffer.h"
#include "common/files.h"
#include "output/writer.h"

#define MOST_SERIES 200

/* A series that has not grown for this long gives way to a new one. It has been scraped by then. */
#define STALE_NS 600000000000

/* A smaller wait opens no series, or brief processes would take them all. */
#define LEAST_FOR_SERIES_NS 10000000

#define LARGEST_FILE (16 << 20)
#define OTHERS "(others)"
#define MOST_SERVICES 50
#define OTHER_SERVICES "service=\"" OTHERS "\",process=\"" OTHERS "\""
#define FIRST_WORDS "# HELP lket_"

struct series {
	uint64_t key, ns, grew_at;
	char *labels;
};

/* The upper bounds of a histogram's buckets. Each is a power of 4, from about 0.26 ms to 17 s. */
#define FIRST_BUCKET_OCTAVE 18
#define BUCKETS 9

struct service_series {
	char *labels;
	uint64_t seen_at;
	uint64_t below[BUCKETS], counts[TURN_KIND_COUNT], phase_ns[REQUEST_PHASES], ns;
};

struct metrics {
	const char *path;
	enum grouping grouping;
	VECTOR(struct series) series;
	VECTOR(struct service_series) services;
	uint64_t by_cause[CAUSE_COUNT], of_others[CAUSE_COUNT], lost;
	uint64_t failures[ARRAY_SIZE(failure_kind_names)];
};

static void add_label(struct buffer *labels, const char *name, const char *value)
{
	AUTO_FREE char *safe = escaped_copy(value);

	buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
	for (const char *at = safe; *at; at++)
		buffer_printf(labels, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
	buffer_printf(labels, "\"");
}

/* The caller frees them. */
static char *labels_of(const struct metrics *metrics, const char *waiter, enum cause cause,
		       const char *culprit)
{
	struct buffer labels = { 0 };

	add_label(&labels, grouping_names[metrics->grouping], waiter);
	add_label(&labels, "cause", causes[cause].name);
	add_label(&labels, "culprit", culprit);
	return labels.bytes;
}

/* NULL if there is no room. */
static struct series *place_for_new(struct metrics *metrics, uint64_t now)
{
	struct series *stalest = NULL;

	if (metrics->series.count < MOST_SERIES) {
		vector_push(&metrics->series, (struct series){ 0 });
		return &metrics->series.items[metrics->series.count - 1];
	}
	vector_for_each(series, &metrics->series)
		if (series->grew_at + STALE_NS <= now &&
		    (!stalest || series->grew_at < stalest->grew_at))
			stalest = series;
	return stalest;
}

static void add_time(struct metrics *metrics, const char *waiter, enum cause cause,
		     const char *culprit, uint64_t ns, uint64_t now)
{
	char *labels = labels_of(metrics, waiter, cause, culprit);
	uint64_t key = map_text_key(0, labels, strlen(labels));
	struct series *found = NULL;

	vector_for_each(series, &metrics->series)
		found = series->key == key ? series : found;
	if (!found && ns >= LEAST_FOR_SERIES_NS && strcmp(waiter, OTHERS) != 0 &&
	    (found = place_for_new(metrics, now))) {
		free(found->labels);
		*found = (struct series){ .key = key, .labels = xstrdup(labels) };
	}
	free(labels);
	*(found ? &found->ns : &metrics->of_others[cause]) += ns;
	if (found && ns >= LEAST_FOR_SERIES_NS)
		found->grew_at = now;
}

/* One wait has many blames, such as one for each CPU, so they are summed before they are judged. */
static void add_waiter(struct metrics *metrics, const struct waiter *waiter, uint64_t now)
{
	struct part parts = breakdown_parts(&waiter->all.breakdown);

	vector_for_each(cause, &parts.parts) {
		uint64_t without_culprit = cause->cause == CAUSE_RUNNING ? 0 : cause->ns;

		vector_for_each(part, &cause->parts) {
			if (!part->blame->is_culprit || part->several_culprits)
				continue;
			add_time(metrics, waiter->name->bytes, cause->cause, part->blame->task.comm,
				 part->ns, now);
			without_culprit -= part->ns;
		}
		if (without_culprit)
			add_time(metrics, waiter->name->bytes, cause->cause, "", without_culprit,
				 now);
	}
	part_free(&parts);
}

/* Takes over the labels. With no room, the service counts among the others. */
static struct service_series *series_of_service(struct metrics *metrics, char *labels, uint64_t now)
{
	struct service_series *stale = NULL;

	vector_for_each(series, &metrics->services) {
		if (!strcmp(series->labels, labels)) {
			free(labels);
			return series;
		}
		stale = series->seen_at + STALE_NS <= now ? series : stale;
	}
	if (metrics->services.count >= MOST_SERVICES && stale) {
		free(stale->labels);
		*stale = (struct service_series){ labels };
		return stale;
	}
	if (metrics->services.count >= MOST_SERVICES && strcmp(labels, OTHER_SERVICES) != 0) {
		free(labels);
		return series_of_service(metrics, xstrdup(OTHER_SERVICES), now);
	}
	vector_push(&metrics->services, (struct service_series){ labels });
	return &metrics->services.items[metrics->services.count - 1];
}

static void add_service(struct metrics *metrics, const struct interval_service *service,
			uint64_t now)
{
	struct buffer labels = { 0 };

	add_label(&labels, "service", service->address->bytes);
	add_label(&labels, "process", service->comm);
	struct service_series *series = series_of_service(metrics, labels.bytes, now);

	series->seen_at = now;
	series->ns += service->times.total;
	for (int bucket = 0; bucket < BUCKETS; bucket++)
		for (int octave = 0; octave < FIRST_BUCKET_OCTAVE + 2 * bucket; octave++)
			series->below[bucket] += distribution_in_octave(&service->times, octave);
	for (size_t i = 0; i < TURN_KIND_COUNT; i++)
		series->counts[i] += service->counts[i];
	for (size_t i = 0; i < REQUEST_PHASES; i++)
		series->phase_ns[i] += service->phase_ns[i];
}

static void describe(struct buffer *text, const char *name, const char *type, const char *help)
{
	buffer_printf(text, FIRST_WORDS "%s %s\n# TYPE lket_%s %s\n", name, help, name, type);
}

static void add_seconds(struct buffer *text, const char *name, const char *labels, uint64_t ns)
{
	buffer_printf(text, "lket_%s%s%s%s %" PRIu64 ".%09" PRIu64 "\n", name, *labels ? "{" : "",
		      labels, *labels ? "}" : "", ns / 1000000000, ns % 1000000000);
}

static void compose_services(const struct metrics *metrics, struct buffer *text)
{
	describe(text, "request_seconds", "histogram",
		 "How long answered requests took, by service.");
	vector_for_each(series, &metrics->services) {
		uint64_t count = series->counts[TURN_REQUEST];

		for (int bucket = 0; bucket < BUCKETS; bucket++)
			buffer_printf(text,
				      "lket_request_seconds_bucket{%s,le=\"%.11g\"} %" PRIu64 "\n",
				      series->labels,
				      (double)(1ull << (FIRST_BUCKET_OCTAVE + 2 * bucket)) / 1e9,
				      series->below[bucket]);
		buffer_printf(text, "lket_request_seconds_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n",
			      series->labels, count);
		add_seconds(text, "request_seconds_sum", series->labels, series->ns);
		buffer_printf(text, "lket_request_seconds_count{%s} %" PRIu64 "\n", series->labels,
			      count);
	}
	describe(text, "request_phase_seconds_total", "counter", "The same time, by phase.");
	vector_for_each(series, &metrics->services) {
		for (size_t i = 0; i < REQUEST_PHASES; i++) {
			AUTO_FREE char *labels = xasprintf("%s,phase=\"%s\"", series->labels,
							   request_phase_names[i]);

			add_seconds(text, "request_phase_seconds_total", labels,
				    series->phase_ns[i]);
		}
	}
	describe(text, "untimed_turns_total", "counter",
		 "Turns that are not in those figures, by kind.");
	vector_for_each(series, &metrics->services)
		for (size_t i = TURN_REQUEST + 1; i < TURN_KIND_COUNT; i++)
			if (series->counts[i])
				buffer_printf(
					text,
					"lket_untimed_turns_total{%s,kind=\"%s\"} %" PRIu64 "\n",
					series->labels, turn_kinds[i].name, series->counts[i]);
}

static void compose(const struct metrics *metrics, const struct interval *interval,
		    uint64_t real_time, struct buffer *text)
{
	describe(text, "wait_seconds_total", "counter",
		 "Time that threads were held up, by cause.");
	for (enum cause cause = CAUSE_RUNNING + 1; cause < CAUSE_COUNT; cause++) {
		AUTO_FREE char *labels = xasprintf("cause=\"%s\"", causes[cause].name);

		add_seconds(text, "wait_seconds_total", labels, metrics->by_cause[cause]);
	}
	describe(text, "blamed_seconds_total", "counter",
		 "The same by who waited, and because of whom.");
	vector_for_each(series, &metrics->series)
		add_seconds(text, "blamed_seconds_total", series->labels, series->ns);
	for (enum cause cause = CAUSE_RUNNING + 1; cause < CAUSE_COUNT; cause++) {
		AUTO_FREE char *labels = labels_of(metrics, OTHERS, cause, "");

		add_seconds(text, "blamed_seconds_total", labels, metrics->of_others[cause]);
	}
	compose_services(metrics, text);
	describe(text, "stuck_operations", "gauge",
		 "Operations that are held up, and have been for half a second.");
	buffer_printf(text, "lket_stuck_operations %" PRIu64 "\n", interval->stuck_count);
	describe(text, "oldest_stuck_seconds", "gauge",
		 "For how long the oldest of those has been.");
	add_seconds(text, "oldest_stuck_seconds", "",
		    interval->stuck.count ? interval->stuck.items[0]->ns : 0);
	describe(text, "failures_total", "counter", "Kills, grave errors and timeouts, by kind.");
	for (size_t kind = 0; kind < ARRAY_SIZE(failure_kind_names); kind++)
		buffer_printf(text, "lket_failures_total{kind=\"%s\"} %" PRIu64 "\n",
			      failure_kind_names[kind], metrics->failures[kind]);
	describe(text, "lost_events_total", "counter", "Events that the recorder lost.");
	buffer_printf(text, "lket_lost_events_total %" PRIu64 "\n", metrics->lost);
	describe(text, "updated_timestamp_seconds", "gauge", "The time that these figures are of.");
	add_seconds(text, "updated_timestamp_seconds", "", real_time);
	buffer_printf(text, "# EOF\n");
}

/* The collector is another user, so the file cannot be private. */
static bool write_metrics(const struct metrics *metrics, const struct interval *interval,
			  uint64_t real_time, struct error *error)
{
	struct output_options options = { metrics->path, { .is_chosen = true, .mode = 0644 } };
	struct destination file;
	struct buffer text = { 0 };

	compose(metrics, interval, real_time, &text);
	if (destination_open(&file, &options, error) && !write_all(file.fd, text.bytes, text.size))
		error_set(error, "cannot write %s: %m", metrics->path);
	file.is_checked = true;
	destination_close(&file, error);
	buffer_free(&text);
	return !error_is_set(error);
}

struct metrics *metrics_create(const char *path, enum grouping grouping, struct error *error)
{
	struct metrics *metrics = NEW(struct metrics);
	struct stat status;
	bool exists = !stat(path, &status);
	AUTO_FREE char *first = exists && S_ISREG(status.st_mode) && status.st_size < LARGEST_FILE
					? read_line("%s", path)
					: NULL;

	*metrics = (struct metrics){ path, grouping };
	if (exists &&
	    (!S_ISREG(status.st_mode) ||
	     (status.st_size && (!first || strncmp(first, FIRST_WORDS, strlen(FIRST_WORDS)) != 0))))
		error_set(error, "--metrics: %s is something else, so it is not replaced", path);
	else
		write_metrics(metrics, &(struct interval){ 0 }, 0, error);
	return metrics;
}

bool metrics_update(struct metrics *metrics, const struct interval *interval,
		    const struct trace *trace, struct error *error)
{
	waiter_list waiters = interval_waiters(interval, metrics->grouping);

	vector_for_each(waiter, &waiters)
		add_waiter(metrics, *waiter, interval->until);
	free(waiters.items);
	interval_service_list services = interval_services(interval);

	vector_for_each(service, &services)
		add_service(metrics, *service, interval->until);
	free(services.items);
	for (size_t i = 0; i < CAUSE_COUNT; i++)
		metrics->by_cause[i] += interval->by_cause[i];
	for (size_t i = 0; i < ARRAY_SIZE(failure_kind_names); i++)
		metrics->failures[i] += interval->failures[i];
	metrics->lost += interval->lost;
	return write_metrics(
		metrics, interval,
		trace->has_realtime ? interval->until + (uint64_t)trace->realtime_offset : 0,
		error);
}

void metrics_destroy(struct metrics *metrics)
{
	if (!metrics)
		return;
	vector_for_each(series, &metrics->series)
		free(series->labels);
	free(metrics->series.items);
	vector_for_each(series, &metrics->services)
		free(series->labels);
	free(metrics->services.items);
	free(metrics);
}
