/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/cgroup_names.h"

void cgroup_names_add(struct cgroup_names *names, uint64_t id, struct value path)
{
	struct cgroup *entry = map_get(&names->by_id, id);

	if (!path.kind)
		return;
	if (!entry && names->by_id.count == MAX_CGROUPS) {
		names->unnamed++;
		return;
	}
	if (!entry) {
		entry = names->spare.count ? names->spare.items[--names->spare.count]
					   : NEW(struct cgroup);
		*entry = (struct cgroup){ id, text_create(path), entry->serial, .holders = 1 };
		map_put(&names->by_id, id, entry);
	}
	entry->is_in_use = true;
	names->latest_of_class[id % LKET_CGROUP_SLOTS] = id;
}

struct cgroup_ref cgroup_names_find(const struct cgroup_names *names, uint64_t id)
{
	struct cgroup *entry = map_get(&names->by_id, id);

	return (struct cgroup_ref){ entry ? entry->serial : 0, entry };
}

void cgroup_names_sweep(struct cgroup_names *names)
{
	struct map kept = { 0 };

	map_for_each(slot, &names->by_id) {
		struct cgroup *entry = slot->value;
		bool is_needed = entry->holders > 1 ||
				 names->latest_of_class[entry->id % LKET_CGROUP_SLOTS] == entry->id;

		if (is_needed || entry->is_in_use) {
			entry->is_in_use = is_needed;
			map_put(&kept, entry->id, entry);
			continue;
		}
		text_replace(&entry->path, NULL);
		entry->serial++;
		vector_push(&names->spare, entry);
	}
	map_free(&names->by_id, NULL);
	names->by_id = kept;
	names->kept = kept.count;
}

static void release(void *pointer)
{
	struct cgroup *entry = pointer;

	if (!entry || --entry->holders)
		return;
	text_release(entry->path);
	free(entry);
}

void cgroup_release(struct cgroup_ref cgroup)
{
	release(cgroup.entry);
}

void cgroup_names_free(struct cgroup_names *names)
{
	map_free(&names->by_id, release);
	vector_for_each(entry, &names->spare)
		free(*entry);
	free(names->spare.items);
}
