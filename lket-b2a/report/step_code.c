/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/step_code.h"

#include "format/syscalls.h"

#define MOST_SITES 10
#define FEW_SAMPLES 3

/* A stack, and the time that it stands for. */
struct weighed_stack {
	uint64_t key;		   /* of its site */
	struct code_sample sample; /* its count is 0 for the stack of a slow wait */
	struct own_code code;
};

typedef VECTOR(struct weighed_stack) stack_list;

static uint64_t key_of_text(uint64_t seed, const char *text)
{
	return text ? map_text_key(seed, text, strlen(text)) : seed;
}

/*
 * Time on a CPU goes by the function and its file, and a wait by the line. Where a stripped binary
 * computes, only the binary and its named caller tell places apart.
 */
static uint64_t key_of_site(const struct own_code *code, bool is_running)
{
	if (!code->site || (!is_running && is_runtime_alone(code)))
		return 0;
	const char *name = code->site->function, *offset = strstr(name, "+0x");
	const char *line = code->site->line ?: "", *number = strrchr(line, ':');

	if (is_running && offset)
		return key_of_text(map_text_key(0, name, (size_t)(offset - name)),
				   *code->callers ? code->callers[0]->function : NULL);
	return map_text_key(key_of_text(0, name), line,
			    is_running && number ? (size_t)(number - line) : strlen(line));
}

static void add_stack(stack_list *stacks, const struct path_node *node, struct code_sample sample)
{
	const char *call = node->step.call ? syscall_name(node->step.call->syscall) : NULL;
	struct own_code code = own_code_of(sample.stack, call ?: "");

	bool is_running = blame_cause(node->step.blame) == CAUSE_RUNNING;

	/* Where in a library a wait ends is only how that library waits. */
	if (!is_running)
		code.innermost = NULL;
	if (code.site || sample.kernel_stack)
		vector_push(stacks,
			    (struct weighed_stack){ key_of_site(&code, is_running), sample, code });
}

static size_t first_sample_of(const code_sample_list *samples, const struct path_node *node)
{
	size_t low = 0;

	for (size_t high = samples->count; low < high;) {
		if (samples->items[(low + high) / 2].node->id < node->id)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	return low;
}

static uint64_t scaled(uint64_t ns, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((unsigned __int128)ns * part / whole) : 0;
}

/*
 * Samples are stretched to fill the time that has no stack of its own, unless they are too few for
 * that: most of it may then be of a task that was not sampled.
 */
static stack_list weigh_stacks(const node_time_list *nodes, const code_sample_list *samples)
{
	stack_list stacks = { 0 };
	uint64_t unexplained = 0, sampled = 0;

	vector_for_each(it, nodes) {
		const struct path_step *step = &it->node->step;
		size_t i = first_sample_of(samples, it->node);
		bool has_samples = i < samples->count && samples->items[i].node == it->node;

		/* Samples on a CPU also have the kernel's frames. */
		if (step->call && step->call->stack &&
		    !(has_samples && blame_cause(step->blame) == CAUSE_RUNNING)) {
			add_stack(&stacks, it->node,
				  (struct code_sample){ step->call->stack, .ns = it->ns });
			continue;
		}
		unexplained += it->ns;
		for (; i < samples->count && samples->items[i].node == it->node; i++) {
			struct code_sample sample = samples->items[i];

			sampled += sample.ns = scaled(sample.ns, it->ns, it->whole);
			add_stack(&stacks, it->node, sample);
		}
	}
	vector_for_each(stack, &stacks)
		if (stack->sample.count && sampled >= unexplained / 2)
			stack->sample.ns = scaled(stack->sample.ns, unexplained, sampled);
	return stacks;
}

/* What can be compared among the stacks of a site. Callers follow, from the nearest on. */
enum aspect {
	WHOLE_STACK,
	KERNEL_STACK,
	KERNEL_FUNCTION,
	LINE,
	ENTRY,
	INNERMOST,
	CALLER,
};

static uint64_t key_of_aspect(const struct weighed_stack *stack, size_t aspect)
{
	const struct own_code *code = &stack->code;
	struct text *kernel = stack->sample.kernel_stack;
	uint64_t key = 0;

	if (aspect <= KERNEL_STACK)
		return aspect ? text_key(kernel) : (uintptr_t)stack->sample.stack;
	if (aspect == KERNEL_FUNCTION)
		return kernel ? map_text_key(0, kernel->bytes, strcspn(kernel->bytes, ";")) : 0;
	if (aspect == LINE)
		return code->site ? key_of_text(1, code->site->line) : 0;
	if (aspect < CALLER) {
		const struct source_frame *frame = aspect == ENTRY ? code->entry : code->innermost;

		return frame ? key_of_text(0, frame->function) : 0;
	}
	for (size_t i = 0; i <= aspect - CALLER; i++)
		key = code->callers[i] ? key_of_text(key, code->callers[i]->function) : 0;
	return key;
}

/* One of the stacks that agree in that aspect for longest, if that is more than `least`. */
static const struct weighed_stack *commonest(const struct weighed_stack *first,
					     const struct weighed_stack *end, size_t aspect,
					     uint64_t least)
{
	const struct weighed_stack *best = NULL;
	struct map sums = { 0 };

	for (const struct weighed_stack *it = first; it < end; it++) {
		uint64_t key = key_of_aspect(it, aspect);
		uint64_t ns = (uintptr_t)map_get(&sums, key) + it->sample.ns + 1;

		map_put(&sums, key, (void *)(uintptr_t)ns);
		if (key && ns > least) {
			least = ns;
			best = it;
		}
	}
	map_free(&sums, NULL);
	return best;
}

static struct code_site site_of(const struct weighed_stack *first, const struct weighed_stack *end)
{
	struct code_site site = { 0 };
	const struct weighed_stack *it;

	for (it = first; it < end; it++) {
		site.ns += it->sample.ns;
		site.samples += it->sample.count;
		site.kernel_ns += it->sample.kernel_stack ? it->sample.ns : 0;
		site.is_certain |= !it->sample.count || site.samples >= FEW_SAMPLES;
	}
	uint64_t half = site.ns / 2 + (size_t)(end - first), nearly_all = site.ns - site.ns / 10;

	if ((it = commonest(first, end, WHOLE_STACK, 0)))
		site.stack = it->sample.stack;
	if (site.kernel_ns > site.ns / 2 && (it = commonest(first, end, KERNEL_STACK, 0)))
		site.kernel_stack = it->sample.kernel_stack;
	if ((it = commonest(first, end, KERNEL_FUNCTION, nearly_all)))
		site.kernel_function = it->sample.kernel_stack;
	if ((it = commonest(first, end, LINE, 0)))
		site.code.site = it->code.site;
	if ((it = commonest(first, end, ENTRY, nearly_all)))
		site.code.entry = it->code.entry;
	if ((it = commonest(first, end, INNERMOST, nearly_all)))
		site.code.innermost = it->code.innermost;
	for (size_t i = 0; i < MOST_CALLERS && (it = commonest(first, end, CALLER + i, half));
	     i++) {
		site.code.certain_callers += !!commonest(first, end, CALLER + i, nearly_all);
		memcpy(site.code.callers, it->code.callers, (i + 1) * sizeof(void *));
		site.code.has_more_callers = it->code.has_more_callers &&
					     (i + 1 == MOST_CALLERS || !it->code.callers[i + 1]);
	}
	return site;
}

/* The innermost of the functions that are on the stack for more than half of the time. */
static struct code_site common_caller(const stack_list *stacks, uint64_t whole)
{
	struct code_site best = { UINT64_MAX, .is_caller = true };
	struct map sums = { 0 }, counted_in = { 0 };

	for (int round = 0; round < 2; round++) {
		vector_for_each(it, stacks) {
			vector_for_each(frame, call_stack_frames(it->sample.stack)) {
				uint64_t key = key_of_text(0, (*frame)->function);
				uint64_t ns = (uintptr_t)map_get(&sums, key);

				if (!frame_has_name(*frame) ||
				    (*frame)->kind == LKET_CODE_KIND_RUNTIME ||
				    (*frame)->is_in_runtime || *(*frame)->function == '<')
					continue;
				if (!round && map_put(&counted_in, key, it) != it)
					map_put(&sums, key,
						(void *)(uintptr_t)(ns + it->sample.ns + 1));
				if (!round || ns <= whole / 2 || ns >= best.ns)
					continue;
				best.ns = ns;
				best.code.site = *frame;
			}
			best.samples += round ? 0 : it->sample.count;
		}
	}
	best.is_certain = best.code.site && best.samples >= FEW_SAMPLES;
	map_free(&sums, NULL);
	map_free(&counted_in, NULL);
	return best;
}

static int by_key(const void *a, const void *b)
{
	const struct weighed_stack *first = a, *second = b;

	return (first->key > second->key) - (first->key < second->key);
}

static int longest_first(const void *a, const void *b)
{
	const struct code_site *first = a, *second = b;

	return (first->ns < second->ns) - (first->ns > second->ns);
}

step_code step_code_of(const node_time_list *nodes, const code_sample_list *samples)
{
	stack_list stacks = weigh_stacks(nodes, samples);
	step_code sites = { 0 };

	vector_sort(&stacks, by_key);
	for (size_t first = 0, end = 0; first < stacks.count; first = end) {
		while (end < stacks.count && stacks.items[end].key == stacks.items[first].key)
			end++;
		vector_push(&sites, site_of(stacks.items + first, stacks.items + end));
	}
	vector_sort(&sites, longest_first);
	sites.count = MIN(sites.count, MOST_SITES);
	uint64_t whole = 0, shown = 0;

	vector_for_each(it, nodes)
		whole += it->ns;
	vector_for_each(site, &sites)
		shown += site->ns >= whole / PARTS_FOR_SITE ? site->ns : 0;
	if (sites.count && shown < whole / 2)
		vector_push(&sites, common_caller(&stacks, whole));
	free(stacks.items);
	return sites;
}
