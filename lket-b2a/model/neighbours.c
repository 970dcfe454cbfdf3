/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/neighbours.h"

/* A request's `loads` has a level for each user. Processes of one name are one user. */
#define MOST_USERS 16
#define LEVEL_BITS 4
#define LEVELS 12

/* Reads and writes, each from 4 KiB to 1 MiB and more, in steps of two. */
#define SIZES 9
#define KINDS (2 * SIZES)

/* A request weighs 1, and 1 more for each of these. Each level doubles the weight. */
#define BYTES_OF_WEIGHT (64 << 10)

#define FEWEST_SAMPLES 3
#define SAMPLES_AVERAGED 8
#define LEAST_RISE 1.5f

/* Of the time that is usual at a load, a request gets at most so much blamed on that. */
#define MOST_OF_USUAL 3

#define MOST_DEVICES 256

struct latency {
	float recent, best; /* a moving mean, and the lowest that it has been */
	uint32_t samples;
};

struct user {
	struct identity process;	 /* the latest of that name */
	uint64_t reached_at[LEVELS + 2]; /* when its load last rose to each level, or beyond */
	uint32_t load;			 /* the weight of what it has in the device */
	struct latency at[KINDS][LEVELS];
};

struct shared_device {
	struct user *users[MOST_USERS];
	size_t count;
	struct latency overall[KINDS];
};

struct neighbours {
	const struct feed *feed;
	struct map devices;
};

static unsigned level_of(uint32_t load)
{
	return load ? MIN(32u - (unsigned)__builtin_clz(load), LEVELS - 1) : 0;
}

static unsigned level_in(const struct crowding *crowding, size_t user)
{
	return crowding->loads >> LEVEL_BITS * user & ((1u << LEVEL_BITS) - 1);
}

static unsigned kind_of(const struct transfer *transfer)
{
	return transfer->op * SIZES + MIN(level_of(transfer->bytes / 8192), SIZES - 1);
}

/* Returns its place, or MOST_USERS if all are taken by users that are at work. */
static size_t find_user(struct shared_device *device, const struct identity *process)
{
	size_t place = device->count;

	for (size_t i = 0; i < device->count; i++)
		if (!memcmp(device->users[i]->process.comm, process->comm, COMM_SIZE))
			return i;
	for (size_t i = 0; device->count == MOST_USERS && i < MOST_USERS; i++)
		if (!device->users[i]->load &&
		    (place == MOST_USERS ||
		     device->users[i]->reached_at[1] < device->users[place]->reached_at[1]))
			place = i;
	if (place == MOST_USERS)
		return place;
	if (place == device->count)
		device->users[device->count++] = NEW(struct user);
	memset(device->users[place], 0, sizeof(struct user));
	/* Until now, it had no load. */
	for (size_t kind = 0; kind < KINDS; kind++)
		device->users[place]->at[kind][0] = device->overall[kind];
	return place;
}

static void enter(struct neighbours *neighbours, struct bio *bio, const struct transfer *transfer)
{
	struct shared_device *device = map_get(&neighbours->devices, transfer->device);

	if (!device && neighbours->devices.count < MOST_DEVICES)
		map_put(&neighbours->devices, transfer->device, device = NEW(struct shared_device));
	size_t place = device && bio->culprit.known ? find_user(device, &bio->culprit) : MOST_USERS;

	if (place == MOST_USERS || bio->crowding.user)
		return;
	for (size_t i = 0; i < device->count; i++)
		bio->crowding.loads |= (uint64_t)level_of(device->users[i]->load) << LEVEL_BITS * i;
	struct user *user = device->users[place];

	bio->crowding.user = (uint8_t)(place + 1);
	bio->crowding.weight = (uint16_t)(1 + MIN(transfer->bytes / BYTES_OF_WEIGHT, 1024));
	user->process = bio->culprit;
	user->load += bio->crowding.weight;
	for (unsigned level = level_of(user->load); level; level--)
		user->reached_at[level] = neighbours->feed->now;
}

static void learn(struct latency *latency, float ns)
{
	latency->samples += latency->samples < SAMPLES_AVERAGED;
	latency->recent += (ns - latency->recent) / (float)latency->samples;
	if (latency->samples <= FEWEST_SAMPLES || latency->recent < latency->best)
		latency->best = latency->recent;
}

/* What a load at that level has added to a request that took `ns`, or 0 if nothing shows that. */
static float added_by(const struct latency *at, unsigned level, float ns)
{
	const struct latency *lower = at;

	while (lower < at + level && lower->samples < FEWEST_SAMPLES)
		lower++;
	if (lower == at + level || at[level].samples < FEWEST_SAMPLES ||
	    MIN(at[level].best, ns) < LEAST_RISE * lower->recent)
		return 0;
	return MIN(ns, MOST_OF_USUAL * at[level].recent) - lower->recent;
}

/*
 * Whoever has more in the device than a neighbour has mostly waited for itself. With an `ns` of 0,
 * this finds only who had most.
 */
static void estimate(const struct shared_device *device, struct crowding *crowding, unsigned kind,
		     float ns)
{
	unsigned heaviest = level_in(crowding, crowding->user - 1u);

	for (size_t i = 0; i < device->count; i++) {
		unsigned level = level_in(crowding, i);
		float added = level > heaviest && ns
				      ? added_by(device->users[i]->at[kind], level, ns)
				      : 0;

		if (level <= heaviest || (ns && added <= 0))
			continue;
		heaviest = level;
		crowding->ns = (uint64_t)added;
		crowding->neighbour = device->users[i]->process;
	}
}

/* `ns` is 0 if its time says nothing about the device's load. */
static void leave(struct neighbours *neighbours, struct bio *bio, const struct transfer *transfer,
		  uint64_t ns)
{
	struct shared_device *device = map_get(&neighbours->devices, transfer->device);
	struct crowding *crowding = &bio->crowding;

	if (!device || crowding->user - 1u >= device->count)
		return;
	struct user *own = device->users[crowding->user - 1];

	own->load -= MIN(own->load, crowding->weight);
	if (ns && transfer->timed && !transfer->error && transfer->bytes &&
	    transfer->op <= LKET_OP_WRITE) {
		unsigned kind = kind_of(transfer);

		learn(&device->overall[kind], (float)ns);
		for (size_t i = 0; i < device->count; i++) {
			struct user *user = device->users[i];
			unsigned level = level_in(crowding, i);

			/* A request that a burst has overtaken says nothing of the load before
			 * that. */
			if (user->reached_at[level + 1 + (level || user == own)] <
			    transfer->end - ns)
				learn(&user->at[kind][level], (float)ns);
		}
		estimate(device, crowding, kind, (float)ns);
	}
	if (!crowding->ns && bio->is_layer)
		estimate(device, crowding, 0, 0);
	crowding->user = 0;
}

static void on_issued(void *neighbours, const struct open_request *open)
{
	if (open->bios.count)
		enter(neighbours, open->bios.items[0], &open->result.transfer);
}

static void on_request_ended(void *neighbours, const struct open_request *open)
{
	const struct request *request = &open->result;

	if (!open->bios.count)
		return;
	leave(neighbours, open->bios.items[0], &request->transfer,
	      request->transfer.end > request->last_issue
		      ? request->transfer.end - request->last_issue
		      : 0);
	for (size_t i = 1; i < open->bios.count; i++)
		open->bios.items[i]->crowding = open->bios.items[0]->crowding;
}

static void on_queued(void *neighbours, const struct bio_change *change)
{
	if (change->bio->is_layer)
		enter(neighbours, change->bio, &change->bio->transfer);
}

/* A layer's time is mostly that of the device below, or of its threads. */
static void on_layer_ended(void *neighbours, const struct bio_change *change)
{
	struct bio *bio = change->bio;

	leave(neighbours, bio, &bio->transfer,
	      bio->transfer.end > bio->queued ? bio->transfer.end - bio->queued : 0);
	if (bio->has_children || bio->finished_by) {
		bio->crowding.slowed_layer = bio->crowding.ns != 0;
		bio->crowding.ns = 0;
	}
}

struct neighbours *neighbours_create(struct bios *bios, struct requests *requests)
{
	struct neighbours *neighbours = NEW(struct neighbours);

	neighbours->feed = bios->feed;
	hook_add(&requests->issued, on_issued, neighbours);
	hook_add(&requests->ended, on_request_ended, neighbours);
	hook_add(&bios->queued, on_queued, neighbours);
	hook_add(&bios->layer_ended, on_layer_ended, neighbours);
	return neighbours;
}

void neighbours_destroy(struct neighbours *neighbours)
{
	map_for_each(slot, &neighbours->devices) {
		struct shared_device *device = slot->value;

		for (size_t i = 0; i < device->count; i++)
			free(device->users[i]);
	}
	map_free(&neighbours->devices, free);
	free(neighbours);
}
