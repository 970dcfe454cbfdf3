/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/in_flight.h"

static void visit(void *context, struct bio *bio, const struct device_service *service)
{
	struct in_flight *in_flight = context;
	const struct bio *top = bio;

	while (top->parent)
		top = top->parent;
	struct pending_io *io = map_get(&in_flight->by_top, (uintptr_t)top);

	if (!io)
		map_put(&in_flight->by_top, (uintptr_t)top, io = NEW(struct pending_io));
	if (!io->leaf || bio->depth > io->leaf->depth ||
	    (bio->depth == io->leaf->depth && bio->transfer.start < io->leaf->transfer.start))
		*io = (struct pending_io){ top, bio, *service };
}

static void keep_oldest(struct map *map, uint64_t key, struct pending_io *io)
{
	const struct pending_io *other = map_get(map, key);

	if (key && (!other || io->top->transfer.start < other->top->transfer.start))
		map_put(map, key, io);
}

void in_flight_list(struct in_flight *in_flight, const struct requests *requests)
{
	requests_list_bios(requests, visit, in_flight);
	map_for_each(slot, &in_flight->by_top) {
		struct pending_io *io = slot->value;

		io->next_of_thread =
			map_put(&in_flight->by_thread, io->top->transfer.submitter.tid, io);
		keep_oldest(&in_flight->by_file, io->top->file, io);
		keep_oldest(&in_flight->by_async, io->top->async_serial, io);
	}
}

void in_flight_free(struct in_flight *in_flight)
{
	map_free(&in_flight->by_top, free);
	map_free(&in_flight->by_thread, NULL);
	map_free(&in_flight->by_file, NULL);
	map_free(&in_flight->by_async, NULL);
}
