/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/inputs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/map.h"

/* Limits on the files that are open at once. */
#define MOST_OPEN_FILES 128
#define OPEN_FILES_MEMORY (24 << 20)

struct file_trace {
	segment_list segments;
	const struct segment *first; /* as given */
	uint64_t recording, begin, end;
	size_t rank; /* the place among the inputs of the first that has its recording */
};

struct pipe_input {
	struct segment segment;
	size_t rank;
};

struct sequence_range {
	uint64_t first, end;
};

struct converted_stream {
	uint64_t end; /* of all the ranges */
	VECTOR(struct sequence_range) ranges;
};

struct inputs {
	string_list warnings;
	VECTOR(struct input *) files;
	VECTOR(struct pipe_input) pipes;
	VECTOR(struct file_trace *) traces; /* in the order of conversion */
	struct map traces_by_id;	    /* those not yet converted */
	size_t next_trace, added;
	struct unpacked_store unpacked;
	struct map converted; /* by trace and CPU */
	uint64_t bytes_in_all, bytes_read;
	bool has_stray_damage;

	struct outline outline;
	segment_list waiting; /* of this trace, the lowest horizon last */
	segment_list begun, open;
	size_t most_open;
};

struct inputs *inputs_create(void)
{
	struct inputs *inputs = NEW(struct inputs);
	struct rlimit files = { RLIM_INFINITY };

	getrlimit(RLIMIT_NOFILE, &files);
	inputs->most_open = MAX(MIN(files.rlim_cur / 4, MOST_OPEN_FILES), 1);
	return inputs;
}

static void converted_stream_destroy(void *stream)
{
	free(((struct converted_stream *)stream)->ranges.items);
	free(stream);
}

void inputs_destroy(struct inputs *inputs)
{
	vector_for_each(segment, &inputs->open)
		source_close((*segment)->source);
	vector_for_each(pipe, &inputs->pipes)
		source_close(pipe->segment.source);
	vector_for_each(trace, &inputs->traces) {
		vector_for_each(segment, &(*trace)->segments)
			free(*segment);
		free((*trace)->segments.items);
		free(*trace);
	}
	vector_for_each(file, &inputs->files)
		input_destroy(*file);
	if (inputs->unpacked.exists)
		close(inputs->unpacked.fd);
	map_free(&inputs->traces_by_id, NULL);
	map_free(&inputs->converted, converted_stream_destroy);
	free(inputs->files.items);
	free(inputs->pipes.items);
	free(inputs->traces.items);
	free(inputs->waiting.items);
	free(inputs->begun.items);
	free(inputs->open.items);
	string_list_free(&inputs->warnings);
	free(inputs);
}

static void add_segment(struct inputs *inputs, struct segment *segment)
{
	uint64_t id = segment->first.trace;
	struct file_trace *trace = map_get(&inputs->traces_by_id, id);

	if (!trace) {
		trace = NEW(struct file_trace);
		*trace = (struct file_trace){ .first = segment,
					      .recording = id,
					      .begin = LATEST_TIME,
					      .rank = inputs->added++ };
		map_put(&inputs->traces_by_id, id, trace);
		vector_push(&inputs->traces, trace);
	}
	if (segment->recording != id)
		trace->recording = segment->recording;
	trace->begin = MIN(trace->begin, segment->first.begin);
	trace->end = MAX(trace->end, segment->end);
	vector_push(&trace->segments, segment);
}

bool inputs_add(struct inputs *inputs, struct source *source, bool has_path, struct error *error)
{
	segment_list segments = { 0 };

	if (!source->is_file) {
		vector_push(&inputs->pipes,
			    (struct pipe_input){ { .source = source }, inputs->added++ });
		return true;
	}
	struct input *input = input_create(source, has_path);
	bool is_read = segments_find(source, input, &segments, error);

	input->is_compressed = source->reader.unpacker;
	inputs->bytes_in_all += source_position(source);
	source_close(source);
	vector_push(&inputs->files, input);
	vector_for_each(segment, &segments)
		add_segment(inputs, *segment);
	free(segments.items);
	return is_read && (!input->is_compressed || segments.count < 2 ||
			   input_unpack(input, &inputs->unpacked, error));
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_rank_and_time(const void *a, const void *b)
{
	const struct file_trace *x = *(void *const *)a, *y = *(void *const *)b;

	return x->rank != y->rank     ? ORDER(x->rank, y->rank)
	       : x->begin != y->begin ? ORDER(x->begin, y->begin)
				      : ORDER(x->end, y->end);
}

static int by_time(const void *a, const void *b)
{
	const struct file_trace *x = *(void *const *)a, *y = *(void *const *)b;

	return x->begin != y->begin ? ORDER(x->begin, y->begin) : ORDER(x->end, y->end);
}

/*
 * Flight dumps of format 2.0 do not name their recording. Dumps that overlap are linked into a
 * chain, and all take the id of its first as their recording.
 */
static void link_old_dumps(struct inputs *inputs, struct error *error)
{
	struct file_trace **traces = inputs->traces.items;

	vector_sort(&inputs->traces, by_time);
	for (size_t later = 1; later < inputs->traces.count; later++) {
		const struct segment *dump = traces[later]->first;

		for (size_t earlier = later; dump->may_be_old_dump && earlier--;) {
			if (segment_is_continued_by(traces[earlier]->first, dump, error)) {
				traces[later]->recording = traces[earlier]->recording;
				break;
			}
		}
	}
}

/* Recordings are converted in the order given, and the dumps of each in the order of time. */
bool inputs_arrange(struct inputs *inputs, struct error *error)
{
	struct map firsts = { 0 };

	link_old_dumps(inputs, error);
	vector_for_each(trace, &inputs->traces) {
		const struct file_trace *first = map_get(&firsts, (*trace)->recording);

		if (!first || (*trace)->rank < first->rank)
			map_put(&firsts, (*trace)->recording, *trace);
	}
	vector_for_each(trace, &inputs->traces)
		(*trace)->rank = ((struct file_trace *)map_get(&firsts, (*trace)->recording))->rank;
	map_free(&firsts, NULL);
	vector_sort(&inputs->traces, by_rank_and_time);
	return !error_is_set(error);
}

void inputs_watch_pipes(struct inputs *inputs, void (*on_idle)(void *context), void *context)
{
	vector_for_each(pipe, &inputs->pipes) {
		pipe->segment.source->reader.on_idle = on_idle;
		pipe->segment.source->reader.idle_context = context;
	}
}

static uint64_t stream_key(uint64_t trace, uint32_t cpu)
{
	return lket_mix(lket_mix(0, trace), cpu);
}

void inputs_note_converted(struct inputs *inputs, uint32_t cpu, uint64_t sequence)
{
	uint64_t key = stream_key(inputs->outline.trace, cpu);
	struct converted_stream *stream = map_get(&inputs->converted, key);

	if (!stream)
		map_put(&inputs->converted, key, stream = NEW(struct converted_stream));
	if (!stream->ranges.count || stream->ranges.items[stream->ranges.count - 1].end != sequence)
		vector_push(&stream->ranges, (struct sequence_range){ sequence });
	stream->ranges.items[stream->ranges.count - 1].end = sequence + 1;
	stream->end = MAX(stream->end, sequence + 1);
}

bool inputs_was_converted(const struct inputs *inputs, const struct lket_packet *header)
{
	const struct converted_stream *stream =
		map_get(&inputs->converted, stream_key(header->trace, header->cpu));

	if (!stream || header->sequence >= stream->end)
		return false;
	vector_for_each(range, &stream->ranges)
		if (header->sequence >= range->first && header->sequence < range->end)
			return true;
	return false;
}

/*
 * Skips packets that have been converted already, and returns whether the pipe has another. Damage
 * on the way is reported, since it may have hidden a trace.
 */
static bool has_more(struct inputs *inputs, struct source *pipe, struct error *error)
{
	uint64_t damaged = 0;

	for (; source_peek(pipe) && inputs_was_converted(inputs, &pipe->header); source_skip(pipe))
		damaged += pipe->damaged_bytes;
	damaged += pipe->peeked ? 0 : pipe->damaged_bytes;
	if (damaged)
		warn(&inputs->warnings,
		     "%s: %" PRIu64 " bytes after the end of a trace are damaged, and skipped",
		     pipe->name, damaged);
	inputs->has_stray_damage |=
		(!pipe->failure && source_tell_fault(pipe, &inputs->warnings)) || damaged;
	if (pipe->failure)
		error_set(error, "cannot read %s: %s", pipe->name, pipe->failure);
	return pipe->peeked;
}

static bool choose_trace(struct inputs *inputs, uint64_t *id, struct error *error)
{
	size_t rank = SIZE_MAX;

	for (; rank == SIZE_MAX && inputs->next_trace < inputs->traces.count;
	     inputs->next_trace++) {
		const struct file_trace *trace = inputs->traces.items[inputs->next_trace];

		*id = trace->first->first.trace;
		if (map_get(&inputs->traces_by_id, *id)) {
			rank = trace->rank;
			break;
		}
	}
	vector_for_each(pipe, &inputs->pipes) {
		if (has_more(inputs, pipe->segment.source, error) && pipe->rank < rank) {
			rank = pipe->rank;
			*id = pipe->segment.source->header.trace;
		}
	}
	return rank != SIZE_MAX && !error_is_set(error);
}

/* Among equals, the one that begins the trace has to be read first. */
static int by_falling_horizon(const void *a, const void *b)
{
	const struct segment *x = *(void *const *)a, *y = *(void *const *)b;

	return x->horizon != y->horizon		  ? ORDER(y->horizon, x->horizon)
	       : x->begins_file != y->begins_file ? ORDER(x->begins_file, y->begins_file)
						  : ORDER(y->first.sequence, x->first.sequence);
}

static void add_to_outline(struct outline *outline, const struct segment *segment)
{
	if (segment->recording != outline->trace)
		outline->recording = segment->recording;
	outline->may_be_old_dump |= segment->may_be_old_dump;
	outline->has_pipe |= !segment->input;
	outline->end = MAX(outline->end, segment->end);
	if (!outline->earliest || segment->first.begin <= outline->earliest->first.begin)
		outline->earliest = segment;
	if (segment->begins_file &&
	    (!outline->beginning || segment->first.sequence < outline->beginning->first.sequence))
		outline->beginning = segment;
}

const struct outline *inputs_next_trace(struct inputs *inputs, struct error *error)
{
	struct outline *outline = &inputs->outline;
	uint64_t id = 0;

	if (!choose_trace(inputs, &id, error))
		return NULL;
	const struct file_trace *files = map_remove(&inputs->traces_by_id, id);

	*outline = (struct outline){ .trace = id, .recording = files ? files->recording : id };
	inputs->waiting.count = inputs->begun.count = 0;
	for (size_t i = 0; files && i < files->segments.count; i++)
		vector_push(&inputs->waiting, files->segments.items[i]);
	vector_for_each(pipe, &inputs->pipes) {
		if (pipe->segment.source->peeked && pipe->segment.source->header.trace == id) {
			segment_describe(&pipe->segment, pipe->segment.source);
			vector_push(&inputs->waiting, &pipe->segment);
		}
	}
	vector_sort(&inputs->waiting, by_falling_horizon);
	vector_for_each(segment, &inputs->waiting)
		add_to_outline(outline, *segment);
	/* The start of a later rotated file does not begin the trace if older packets exist. */
	if (outline->beginning && outline->beginning->first.sequence &&
	    outline->earliest->first.begin < outline->beginning->first.begin)
		outline->beginning = NULL;
	return outline;
}

struct segment *inputs_lowest(struct inputs *inputs)
{
	segment_list *waiting = &inputs->waiting;
	struct segment *lowest = NULL;

	vector_for_each(segment, &inputs->begun)
		if (!lowest || (*segment)->horizon < lowest->horizon)
			lowest = *segment;
	if (waiting->count &&
	    (!lowest || waiting->items[waiting->count - 1]->horizon < lowest->horizon)) {
		lowest = waiting->items[--waiting->count];
		vector_push(&inputs->begun, lowest);
	}
	return lowest;
}

static void remove_from(segment_list *list, const struct segment *segment)
{
	vector_for_each(item, list)
		if (*item == segment)
			*item = list->items[--list->count];
}

static void close_segment(struct inputs *inputs, struct segment *segment)
{
	inputs->bytes_read += source_position(segment->source) - segment->offset;
	segment->offset = source_position(segment->source);
	source_close(segment->source);
	segment->source = NULL;
	remove_from(&inputs->open, segment);
}

/* Closes the files that will be needed last, until there is room for one more. */
static bool close_excess_files(struct inputs *inputs, struct error *error)
{
	for (;;) {
		struct segment *last = NULL;
		size_t memory = 0;

		vector_for_each(segment, &inputs->open) {
			memory += source_memory((*segment)->source);
			last = !last || (*segment)->horizon > last->horizon ? *segment : last;
		}
		if (!last || (inputs->open.count < inputs->most_open && memory < OPEN_FILES_MEMORY))
			return true;
		close_segment(inputs, last);
		if (last->input->is_compressed &&
		    !input_unpack(last->input, &inputs->unpacked, error))
			return false;
	}
}

struct source *inputs_peek(struct inputs *inputs, struct segment *segment, struct error *error)
{
	if (!segment->source) {
		if (!close_excess_files(inputs, error) ||
		    !(segment->source =
			      input_open(segment->input, segment->offset, segment->stop, error)))
			return NULL;
		vector_push(&inputs->open, segment);
	}
	struct source *source = segment->source;

	source_peek(source);
	if (!source->failure)
		return source;
	error_set(error, "cannot read %s: %s", source->name, source->failure);
	return NULL;
}

void inputs_finish(struct inputs *inputs, struct segment *segment)
{
	if (segment->input && segment->source)
		close_segment(inputs, segment);
	remove_from(&inputs->begun, segment);
}

string_list *inputs_warnings(struct inputs *inputs)
{
	return &inputs->warnings;
}

size_t inputs_count_traces(const struct inputs *inputs)
{
	return inputs->traces.count;
}

bool inputs_have_pipe(const struct inputs *inputs)
{
	return inputs->pipes.count;
}

bool inputs_have_stray_damage(const struct inputs *inputs)
{
	return inputs->has_stray_damage;
}

double inputs_fraction_read(const struct inputs *inputs)
{
	uint64_t bytes = inputs->bytes_read;

	vector_for_each(segment, &inputs->open)
		bytes += source_position((*segment)->source) - (*segment)->offset;
	return (double)MIN(bytes, inputs->bytes_in_all) / (double)(inputs->bytes_in_all + 1);
}
