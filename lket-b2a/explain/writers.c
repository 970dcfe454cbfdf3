/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/writers.h"

#define MOST_WRITERS 16
#define MOST_FILE_SYSTEMS 1024

/* A commit may be under way while a few short syncs come and go. */
#define CALLS_REMEMBERED 4

/* Processes of one name count together. */
struct writer {
	struct identity process;
	uint64_t in_flight;
	uint64_t written[CALLS_REMEMBERED]; /* since the latest call that waited, and each before */
};

struct file_system {
	struct writer writers[MOST_WRITERS];
	uint64_t latest_call;
};

struct writers {
	const struct feed *feed;
	struct map by_device;
};

static uint64_t bytes_of(const struct writer *writer)
{
	uint64_t bytes = writer->in_flight;

	for (size_t i = 0; i < CALLS_REMEMBERED; i++)
		bytes += writer->written[i];
	return bytes;
}

/* NULL unless the bio is a process's data. The smallest writer gives way to a new one. */
static struct writer *writer_of(struct writers *writers, const struct bio *bio)
{
	if (bio->transfer.op != LKET_OP_WRITE || bio->flags & LKET_IO_META ||
	    is_kernel_thread(&bio->culprit))
		return NULL;
	const struct file *file = objects_file(&writers->feed->trace->objects, bio->file);

	if (!file || file->type != LKET_FILE_TYPE_REGULAR)
		return NULL;
	struct file_system *system = map_get(&writers->by_device, file->device);

	if (!system && writers->by_device.count == MOST_FILE_SYSTEMS)
		return NULL;
	if (!system)
		map_put(&writers->by_device, file->device, system = NEW(struct file_system));
	struct writer *place = system->writers;

	for (struct writer *writer = place; writer < system->writers + MOST_WRITERS; writer++) {
		if (!memcmp(writer->process.comm, bio->culprit.comm, COMM_SIZE)) {
			writer->process = bio->culprit;
			return writer;
		}
		place = bytes_of(writer) < bytes_of(place) ? writer : place;
	}
	*place = (struct writer){ bio->culprit };
	return place;
}

static void on_submitted(void *writers, const struct bio_change *change)
{
	struct writer *writer = writer_of(writers, change->bio);

	if (writer)
		writer->in_flight += change->bio->transfer.bytes;
}

static void on_ended(void *writers, const struct bio_change *change)
{
	struct writer *writer = writer_of(writers, change->bio);

	if (!writer)
		return;
	writer->in_flight -= MIN(writer->in_flight, change->bio->transfer.bytes);
	writer->written[0] += change->bio->transfer.bytes;
}

/* A write whose end is lost would count for ever. */
static void on_loss(void *context, const struct loss *loss)
{
	struct writers *writers = context;

	map_free(&writers->by_device, free);
}

const struct identity *writers_main(struct writers *writers, uint32_t file_system, uint64_t since)
{
	struct file_system *system = map_get(&writers->by_device, file_system);
	const struct writer *most = NULL;
	uint64_t all = 0;

	if (!system)
		return NULL;
	for (struct writer *writer = system->writers; writer < system->writers + MOST_WRITERS;
	     writer++) {
		if (since > system->latest_call) {
			memmove(writer->written + 1, writer->written,
				sizeof(writer->written) - sizeof(*writer->written));
			writer->written[0] = 0;
		}
		all += bytes_of(writer);
		most = !most || bytes_of(writer) > bytes_of(most) ? writer : most;
	}
	system->latest_call = MAX(system->latest_call, since);
	return 4 * bytes_of(most) > 3 * all ? &most->process : NULL;
}

struct writers *writers_create(struct model *model)
{
	struct writers *writers = NEW(struct writers);

	writers->feed = model->feed;
	hook_add(&model->bios->submitted, on_submitted, writers);
	hook_add(&model->bios->ended, on_ended, writers);
	hook_add(&model->feed->lost, on_loss, writers);
	return writers;
}

void writers_destroy(struct writers *writers)
{
	map_free(&writers->by_device, free);
	free(writers);
}
