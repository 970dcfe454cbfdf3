/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/loads.h"

#include "reader/present.h"

#define MOST_LOADS 4096

/* Of the growth, and of the device's time in flight. */
#define LEAST_PART 4
#define LEAST_RATIO 3

void loads_end_trace(struct loads *loads, const struct trace *trace)
{
	struct scratch scratch;

	map_for_each(slot, &loads->of_this_trace.by_key) {
		const struct device_user *user = slot->value;
		struct value device = present_alias(trace, user->device, &scratch);
		const char *comm = user->process.known ? user->process.comm : "";
		uint64_t key =
			map_text_key(map_text_key(0, device.text, device.size), comm, strlen(comm));
		struct load *load = map_get(&loads->by_key, key);

		if (!load && (!device.kind || loads->by_key.count == MOST_LOADS))
			continue;
		if (!load) {
			map_put(&loads->by_key, key, load = NEW(struct load));
			load->device = text_create(device);
			memcpy(load->comm, comm, strlen(comm));
		}
		load->requests += user->requests;
		load->bytes += user->bytes;
		load->ns += user->ns;
	}
	device_users_free(&loads->of_this_trace);
	loads->of_this_trace = (struct device_users){ 0 };
}

static void load_destroy(void *load)
{
	text_release(((struct load *)load)->device);
	free(load);
}

void loads_free(struct loads *loads)
{
	map_free(&loads->by_key, load_destroy);
	device_users_free(&loads->of_this_trace);
}

static void add_time(struct map *by_device, struct text *device, uint64_t ns)
{
	uint64_t key = text_key(device);

	if (ns)
		map_put(by_device, key, (void *)((uintptr_t)map_get(by_device, key) + ns));
}

static uint64_t time_of(const struct map *by_device, struct text *device)
{
	return (uintptr_t)map_get(by_device, text_key(device));
}

static bool has_grown(struct new_load load, double scale)
{
	return (double)load.now->requests > LEAST_RATIO * scale * (double)load.before->requests ||
	       (double)load.now->bytes > LEAST_RATIO * scale * (double)load.before->bytes;
}

struct new_load loads_find_new(const struct loads *now, const struct loads *before, double scale,
			       const struct breakdown *growth)
{
	static const struct load none;
	struct map unblamed = { 0 }, in_flight = { 0 };
	struct new_load heaviest = { &none };

	map_for_each(slot, &growth->rows) {
		const struct breakdown_row *row = slot->value;
		const struct blame *root = blame_root(row->blame);

		if (root->device && !root->is_culprit && blame_cause(root) != CAUSE_RETRY)
			add_time(&unblamed, root->device, row->ns);
	}
	map_for_each(slot, &now->by_key)
		add_time(&in_flight, ((struct load *)slot->value)->device,
			 ((struct load *)slot->value)->ns);
	map_for_each(slot, &now->by_key) {
		struct new_load load = { map_get(&before->by_key, slot->key) ?: &none,
					 slot->value };

		if (*load.now->comm && has_grown(load, scale) &&
		    time_of(&unblamed, load.now->device) > growth->total / LEAST_PART &&
		    load.now->ns > time_of(&in_flight, load.now->device) / LEAST_PART &&
		    (!heaviest.now || load.now->ns > heaviest.now->ns))
			heaviest = load;
	}
	map_free(&unblamed, NULL);
	map_free(&in_flight, NULL);
	return heaviest;
}
