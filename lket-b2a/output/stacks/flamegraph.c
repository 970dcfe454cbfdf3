/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A flame graph as SVG. It is whole without its script, which only zooms and searches. */
#include <inttypes.h>

#include "output/asset.h"
#include "output/stacks/profile.h"

#define ROW 18
#define TOP 62
#define BOTTOM 30
#define MAX_ROWS 1000
#define NARROWEST 0.0001 /* of the whole */

EMBED(flame_script, "flame.js");

struct graph {
	struct profile *profile;
	double total;
	int rows;
};

static void write_xml(struct writer *writer, const char *text, size_t size)
{
	for (const char *end = text + size; text < end; text++) {
		/* XML has no place for U+FFFE and U+FFFF. */
		bool is_barred =
			end - text > 2 && !memcmp(text, "\xEF\xBF", 2) && (uint8_t)text[2] >= 0xBE;

		writer_printf(writer,
			      is_barred		       ? "?"
			      : strchr("<>&\"", *text) ? "&#%d;"
						       : "%c",
			      *text);
		text += is_barred ? 2 : 0;
	}
}

static void write_weight(const struct graph *graph, uint64_t weight)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	struct writer *writer = &graph->profile->writer;
	enum weighing weighing = graph->profile->weighing;
	int unit = MIN((63 - __builtin_clzll(weight | 1)) / 10, 4);

	if (weighing == BY_TIME_OFF_CPU || weighing == BY_WAIT)
		writer_commit(writer, put_duration(writer_reserve(writer), weight));
	else if (weighing == BY_BYTES)
		writer_printf(writer, "%.*f %s", !!unit,
			      (double)weight / (double)(1ull << 10 * unit), units[unit]);
	else
		writer_printf(writer, "%" PRIu64 "%s", weight,
			      weighing == BY_FIELD ? "" : " events");
}

/* NULL unless the frame is a cause. */
static const struct cause_row *cause_named(const char *name, size_t size)
{
	for (const struct cause_row *cause = causes; cause < causes + CAUSE_COUNT; cause++)
		if (size == strlen(cause->name) + strlen(CAUSE_SUFFIX) &&
		    !strncmp(name, cause->name, strlen(cause->name)) &&
		    !strncmp(name + strlen(cause->name), CAUSE_SUFFIX, strlen(CAUSE_SUFFIX)))
			return cause;
	return NULL;
}

/* An inner svg element clips its label, so the script need only move it. */
static void write_frame(const struct graph *graph, const char *name, size_t size, int depth,
			uint64_t left, uint64_t weight)
{
	struct writer *writer = &graph->profile->writer;
	bool in_kernel = size > 4 && !memcmp(name + size - 4, KERNEL_SUFFIX, 4);
	unsigned shade = (unsigned)(map_text_key(0, name, size) >> 32) % 30;
	double share = 100 * (double)weight / graph->total;
	const struct cause_row *cause = cause_named(name, size);
	bool is_of_waits = graph->profile->weighing == BY_WAIT;

	size -= in_kernel ? 4 : cause ? strlen(CAUSE_SUFFIX) : 0;
	writer_printf(
		writer,
		"<svg class=\"frame\" x=\"%.6f%%\" y=\"%d\" width=\"%.6f%%\" height=\"%d\"><title>",
		100 * (double)left / graph->total, TOP + ROW * (graph->rows - 1 - depth), share,
		ROW - 1);
	write_xml(writer, name, size);
	writer_printf(writer, ": ");
	write_weight(graph, weight);
	writer_printf(writer, ", %.1f%%%s%s</title><rect width=\"100%%\" height=\"100%%\" fill=\"",
		      share, cause ? ". " : "", cause ? cause->meaning : "");
	/* In a graph of waits, only the causes have colour. */
	if (cause)
		writer_printf(writer, "%s", cause->colour);
	else
		writer_printf(writer, "hsl(%u,%d%%,%u%%)", (in_kernel ? 190 : 14) + shade,
			      *name == '[' || depth < 2 || is_of_waits ? 0
			      : in_kernel			       ? 55
								       : 90,
			      (is_of_waits ? 78 : 66) + shade / 2);
	writer_printf(writer, "\"/><text x=\"4\" y=\"13\">");
	write_xml(writer, name, size);
	writer_printf(writer, "</text></svg>\n");
}

/*
 * The stacks from `first` to `end` agree in their first `offset` bytes. Draws what is above that if
 * `draws`, and returns how many rows it needs.
 */
static int walk(const struct graph *graph, struct weighted_stack **first,
		struct weighted_stack **end, size_t offset, int depth, uint64_t left, bool draws)
{
	int rows = depth;

	for (struct weighted_stack **next; first < end; first = next) {
		const char *name = (*first)->frames + offset;
		size_t size = strcspn(name, ";");
		uint64_t weight = 0, own = name[size] ? 0 : (*first)->weight;

		for (next = first; next < end && !strncmp((*next)->frames + offset, name, size) &&
				   strchr(";", (*next)->frames[offset + size]);
		     next++)
			weight += (*next)->weight;
		if ((double)weight >= graph->total * NARROWEST && depth < MAX_ROWS) {
			int above = walk(graph, first + !!own, next, offset + size + 1, depth + 1,
					 left, draws);

			if (draws)
				write_frame(graph, name, size, depth, left, weight);
			rows = MAX(rows, above);
		}
		left += weight;
	}
	return rows;
}

static void write_head(const struct graph *graph)
{
	static const char *const titles[] = { "Events", "Events", "Bytes", "Time off CPU",
					      "Waiting time and its causes" };
	struct writer *writer = &graph->profile->writer;
	const char *title = graph->profile->weighing == BY_FIELD ? graph->profile->field
								 : titles[graph->profile->weighing];
	int height = TOP + ROW * graph->rows + BOTTOM;

	writer_printf(
		writer,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\" "
		"font-family=\"sans-serif\" font-size=\"12\">\n"
		"<style>.frame, .button { cursor: pointer } .frame rect { stroke: white }\n"
		".frame:hover rect { stroke: black } .found rect { fill: #e07bf0 }\n"
		".button { fill: #1a5fb4 } .below { opacity: 0.55 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text id=\"details\" x=\"8\" y=\"%d\"/>\n"
		"<text id=\"reset\" class=\"button\" x=\"8\" y=\"48\"/>\n"
		"<text id=\"search\" class=\"button\" x=\"99%%\" y=\"48\" text-anchor=\"end\"/>\n"
		"<text x=\"50%%\" y=\"26\" font-size=\"17\" text-anchor=\"middle\">",
		height, height - 10);
	write_xml(writer, title, strlen(title));
	writer_printf(writer, " by stack</text>\n");
}

static void close_graph(struct output *output)
{
	struct graph graph = { (struct profile *)output };
	stack_list stacks = profile_sorted(graph.profile);
	uint64_t total = 0;

	vector_for_each(stack, &stacks) {
		total += (*stack)->weight;
		graph.total += (double)(*stack)->weight;
	}
	if (stacks.count) {
		graph.rows =
			walk(&graph, stacks.items, stacks.items + stacks.count, 0, 1, 0, false);
		write_head(&graph);
		write_frame(&graph, "all", 3, 0, 0, total);
		walk(&graph, stacks.items, stacks.items + stacks.count, 0, 1, 0, true);
		writer_printf(&graph.profile->writer, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
			      flame_script);
	}
	free(stacks.items);
	writer_close(output);
}

const struct output_format flamegraph_format = {
	.name = "flamegraph",
	.extensions = " .svg ",
	.summary = "stacks as a picture that zooms and searches",
	.close = close_graph,
	PROFILE_FUNCTIONS,
};
