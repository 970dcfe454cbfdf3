/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/breakdown.h"

#include "report/cgroups.h"

#define MOST_ROWS 4096
#define FEWER_ROWS 128

typedef VECTOR(struct breakdown_row *) row_list;

/* Two containers may well run the same program. */
static uint64_t name_key(uint64_t seed, const struct identity *task)
{
	if (!task)
		return seed;
	struct value container = cgroup_container(text_as_value(cgroup_path(task->cgroup)));

	return lket_mix_bytes(lket_mix_bytes(lket_mix(seed, 1), container.text, container.size),
			      task->comm, COMM_SIZE);
}

uint64_t blame_key_by_names(const struct blame *blame)
{
	uint64_t key =
		lket_mix(map_pair_key((uintptr_t)blame->reason + blame->is_culprit, blame->number),
			 text_key(blame->device));

	key = lket_mix(lket_mix(key, text_key(blame->object)), text_key(blame->detail));
	return name_key(key, blame->has_task ? &blame->task : NULL);
}

static uint64_t root_key(const struct blame *blame)
{
	return blame->root
		       ? name_key(blame_key_by_names(blame->root),
				  blame->last_hop ? &blame->last_hop->task : NULL) +
				 (blame->last_hop ? (uintptr_t)blame->last_hop->reason->as_hop : 0)
		       : 0;
}

static uint64_t culprit_key(const struct blame *blame)
{
	return blame->is_culprit ? name_key(blame_cause(blame), &blame->task)
				 : blame_key_by_names(blame);
}

static uint64_t root_pids(const struct blame *blame)
{
	return (uint64_t)(blame->last_hop ? blame->last_hop->task.pid : 0) << 32 |
	       (blame->root ? blame->root->task.pid : 0);
}

static int heaviest_row_first(const void *a, const void *b)
{
	const struct breakdown_row *first = *(struct breakdown_row *const *)a,
				   *second = *(struct breakdown_row *const *)b;
	struct words words[2];

	if (first->ns != second->ns)
		return first->ns > second->ns ? -1 : 1;
	/* Keys differ from run to run, and the report must not. */
	blame_activity_words(&words[0], first->blame);
	blame_activity_words(&words[1], second->blame);
	return strcmp(words[0].bytes, words[1].bytes);
}

static row_list sorted_rows(const struct breakdown *breakdown)
{
	row_list rows = { 0 };

	map_for_each(slot, &breakdown->rows)
		vector_push(&rows, slot->value);
	vector_sort(&rows, heaviest_row_first);
	return rows;
}

static void row_destroy(void *row)
{
	blame_release(((struct breakdown_row *)row)->blame);
	free(row);
}

static void drop_lighter_half(struct breakdown *breakdown)
{
	row_list rows = sorted_rows(breakdown);

	for (size_t i = rows.count / 2; i < rows.count; i++)
		row_destroy(map_remove(&breakdown->rows, rows.items[i]->key));
	free(rows.items);
}

static inline struct breakdown_row *add_to_row(struct breakdown *breakdown, struct blame *blame,
					       uint64_t ns)
{
	uint64_t key = map_pair_key(blame_key_by_names(blame), root_key(blame));
	struct breakdown_row *row = map_get(&breakdown->rows, key);

	if (!row) {
		if (breakdown->rows.count == (breakdown->is_one_of_many ? FEWER_ROWS : MOST_ROWS))
			drop_lighter_half(breakdown);
		map_put(&breakdown->rows, key, row = NEW(struct breakdown_row));
		*row = (struct breakdown_row){ blame_hold(blame), .key = key };
	}
	row->ns += ns;
	row->several_processes |= row->blame->task.pid != blame->task.pid;
	row->several_cgroups |= text_key(cgroup_path(row->blame->task.cgroup)) !=
				text_key(cgroup_path(blame->task.cgroup));
	row->several_at_root |= root_pids(row->blame) != root_pids(blame);
	return row;
}

void breakdown_add(struct breakdown *breakdown, const struct share *share)
{
	breakdown->total += share->ns;
	breakdown->by_cause[blame_cause(share->blame)] += share->ns;
	if (share->blame->reason->sentence)
		add_to_row(breakdown, share->blame, share->ns);
}

void breakdown_add_row(struct breakdown *breakdown, const struct breakdown_row *other, uint64_t ns)
{
	struct breakdown_row *row = add_to_row(breakdown, other->blame, ns);

	row->several_processes |= other->several_processes;
	row->several_cgroups |= other->several_cgroups;
	row->several_at_root |= other->several_at_root;
}

void breakdown_add_operation(struct breakdown *breakdown, const struct operation *operation)
{
	for (size_t i = 0; i < operation->share_count; i++)
		if (operation_holds_others(operation->kind) ||
		    share_counts(operation, &operation->shares[i]))
			breakdown_add(breakdown, &operation->shares[i]);
}

struct breakdown breakdown_of_operation(const struct operation *operation)
{
	struct breakdown breakdown = { 0 };

	breakdown_add_operation(&breakdown, operation);
	return breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
	map_free(&breakdown->rows, row_destroy);
}

/* `places` has each part's index from 1. */
static struct part *part_for(struct part *whole, struct map *places, uint64_t key,
			     const struct blame *blame)
{
	uintptr_t place = (uintptr_t)map_get(places, key);

	if (!place) {
		vector_push(&whole->parts, (struct part){ blame_cause(blame), .blame = blame });
		map_put(places, key, (void *)(place = whole->parts.count));
	}
	return &whole->parts.items[place - 1];
}

/* An insertion sort, which keeps ties in order. The rows came largest first, so it has little to
 * do. */
static void sort_parts(struct part *whole)
{
	for (size_t i = 0; i < whole->parts.count; i++) {
		struct part moved = whole->parts.items[i];
		size_t at = i;

		sort_parts(&moved);
		for (; at && whole->parts.items[at - 1].ns < moved.ns; at--)
			whole->parts.items[at] = whole->parts.items[at - 1];
		whole->parts.items[at] = moved;
	}
}

static uint64_t resource_key(const struct blame *blame)
{
	struct words words;
	struct value resource = blame_resource(&words, blame);

	return resource.kind ? map_text_key(0, resource.text, resource.size) : 0;
}

/* The rows of the resource `shared` are one part, whoever their culprits are. */
static void add_row(struct part *cause, struct map *places, const struct breakdown_row *row,
		    uint64_t shared)
{
	const struct blame *blame = row->blame;
	uint64_t key = shared && resource_key(blame) == shared ? shared : culprit_key(blame);
	struct part *culprit = part_for(cause, places, key, blame);

	culprit->ns += row->ns;
	culprit->several_resources |=
		key != shared && blame_key_by_names(blame) != blame_key_by_names(culprit->blame);
	culprit->several_culprits |= culprit_key(blame) != culprit_key(culprit->blame);
	culprit->wording.several_processes |=
		row->several_processes || blame->task.pid != culprit->blame->task.pid;
	culprit->wording.several_cgroups |=
		row->several_cgroups || text_key(cgroup_path(blame->task.cgroup)) !=
						text_key(cgroup_path(culprit->blame->task.cgroup));
	if (!blame->root)
		return;
	struct part *root = part_for(culprit, places, map_pair_key(key, root_key(blame)), blame);

	root->cause = blame_cause(blame->root);
	root->ns += row->ns;
	root->wording.several_processes |=
		row->several_at_root || root_pids(blame) != root_pids(root->blame);
}

static struct part part_of_cause(const struct breakdown *breakdown, const row_list *rows,
				 enum cause cause, uint64_t shared)
{
	struct part part = { cause, breakdown->by_cause[cause] };
	struct map places = { 0 };

	vector_for_each(row, rows)
		if (blame_cause((*row)->blame) == cause)
			add_row(&part, &places, *row, shared);
	map_free(&places, NULL);
	sort_parts(&part);
	return part;
}

/* One whose several culprits together outweigh the main culprit, who is elsewhere; or 0. */
static uint64_t heavier_resource(const row_list *rows, const struct part *main_culprit)
{
	uint64_t most = main_culprit->ns, found = 0;
	struct map sums = { 0 };

	vector_for_each(row, rows) {
		uint64_t key = blame_cause((*row)->blame) == main_culprit->cause
				       ? resource_key((*row)->blame)
				       : 0;
		uintptr_t sum = (uintptr_t)map_get(&sums, key) + (*row)->ns;

		if (!key || !sum)
			continue;
		map_put(&sums, key, (void *)sum);
		found = sum > most ? key : found;
		most = MAX(most, sum);
	}
	map_free(&sums, NULL);
	return found != resource_key(main_culprit->blame) ? found : 0;
}

struct part breakdown_parts(const struct breakdown *breakdown)
{
	struct part whole = { .ns = breakdown->total };
	row_list rows = sorted_rows(breakdown);

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		struct part part = part_of_cause(breakdown, &rows, cause, 0);
		uint64_t shared = part.parts.count ? heavier_resource(&rows, part.parts.items) : 0;

		if (shared) {
			part_free(&part);
			part = part_of_cause(breakdown, &rows, cause, shared);
		}
		if (part.ns)
			vector_push(&whole.parts, part);
		else
			part_free(&part);
	}
	free(rows.items);
	sort_parts(&whole);
	return whole;
}

void part_free(struct part *part)
{
	vector_for_each(inner, &part->parts)
		part_free(inner);
	free(part->parts.items);
}

const struct part *part_main_root(const struct part *culprit)
{
	uint64_t by_cause[CAUSE_COUNT] = { 0 }, with_root = 0;
	const struct part *most = NULL;

	vector_for_each(root, &culprit->parts) {
		by_cause[root->cause] += root->ns;
		with_root += root->ns;
	}
	/* Reclaim, for one, only now and then waits for something else. */
	if (!culprit->blame->root && with_root < culprit->ns / 2)
		return NULL;
	vector_for_each(root, &culprit->parts)
		if (!most || by_cause[root->cause] > by_cause[most->cause])
			most = root;
	return most;
}

struct value part_words(struct words *words, const struct part *part)
{
	words->size = 0;
	if (!words_add_blame(words, part->blame, part->wording).size)
		return NULL_VALUE;
	return words_add_string(words, part->several_culprits	 ? ", among others"
				       : part->several_resources ? ", there and elsewhere"
								 : "");
}
