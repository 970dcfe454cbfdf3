/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/device_users.h"

#define MOST_NAMED 1024
#define MOST_ROWS 2048

static uint64_t since_start(const struct trace *trace, uint64_t ts)
{
	return ts - MIN(ts, trace->started);
}

static void widen(struct device_users *users)
{
	users->width_bits++;
	map_for_each(slot, &users->by_key) {
		uint64_t *busy = ((struct device_user *)slot->value)->busy;

		for (size_t i = 0; i < STRIP_COLUMNS; i++)
			busy[i] = 2 * i < STRIP_COLUMNS ? busy[2 * i] + busy[2 * i + 1] : 0;
	}
}

static struct device_user *user_of(struct device_users *users, uint32_t device,
				   const struct identity *owner)
{
	uint64_t key =
		owner->known ? lket_mix_bytes(lket_mix(device, 1), owner->comm, COMM_SIZE) : device;
	struct device_user *user = map_get(&users->by_key, key);

	if (user || users->by_key.count == MOST_ROWS)
		return user;
	if (owner->known && users->by_key.count >= MOST_NAMED)
		return user_of(users, device, &(struct identity){ 0 });
	map_put(&users->by_key, key, user = NEW(struct device_user));
	*user = (struct device_user){ device, *owner, .first = UINT64_MAX };
	return user;
}

void device_users_add(struct device_users *users, const struct trace *trace,
		      const struct transfer *transfer, const struct identity *owner)
{
	struct device_user *user =
		transfer->device ? user_of(users, transfer->device, owner) : NULL;
	uint64_t from = since_start(trace, transfer->start), to = since_start(trace, transfer->end);

	if (!user)
		return;
	user->requests++;
	user->bytes += transfer->op <= LKET_OP_WRITE ? transfer->bytes : 0;
	user->ns += transfer->end - transfer->start;
	user->first = MIN(user->first, transfer->start);
	user->last = MAX(user->last, transfer->end);
	while (to >> users->width_bits >= STRIP_COLUMNS)
		widen(users);
	for (uint64_t column = from >> users->width_bits; from < to; column++) {
		uint64_t edge =
			column == to >> users->width_bits ? to : (column + 1) << users->width_bits;

		user->busy[column] += edge - from;
		from = edge;
	}
}

void device_users_free(struct device_users *users)
{
	map_free(&users->by_key, free);
}

static int busiest_first(const void *a, const void *b)
{
	const struct device_user *x = *(void *const *)a, *y = *(void *const *)b;

	if (x->ns != y->ns)
		return x->ns > y->ns ? -1 : 1;
	return x->device != y->device ? (x->device > y->device) - (x->device < y->device)
				      : strcmp(x->process.comm, y->process.comm);
}

device_user_list device_users_sorted(const struct device_users *users)
{
	device_user_list list = { 0 };

	map_for_each(slot, &users->by_key)
		vector_push(&list, slot->value);
	vector_sort(&list, busiest_first);
	return list;
}

char *device_user_strip(const struct device_users *users, const struct trace *trace,
			const struct device_user *user)
{
	uint64_t end = since_start(trace, trace->latest);
	int bits = users->width_bits;

	while (end >> bits >= STRIP_COLUMNS)
		bits++;
	size_t count = (size_t)(end >> bits) + 1;
	char *strip = xcalloc(1, count + 1);
	double depths[STRIP_COLUMNS] = { 0 };

	for (uint64_t i = 0; i < STRIP_COLUMNS; i++)
		depths[i >> (bits - users->width_bits)] +=
			(double)user->busy[i] / (double)(1ull << bits);
	for (size_t i = 0; i < count; i++)
		strip[i] = " .:+#"[(depths[i] > 0) + (depths[i] >= 0.5) + (depths[i] >= 2) +
				   (depths[i] >= 8)];
	return strip;
}
