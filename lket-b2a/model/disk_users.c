/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/disk_users.h"

/* For each disk. With more users, the one that has been quiet longest is forgotten. */
#define MOST_USERS 32
#define MOST_ENDINGS (32 << 10)
#define FEWEST_ENDINGS 16 /* for each user, whatever the others take */

/* In a key, with the disk's number. */
#define ONLY_WRITES (1ull << 32)

/* The times are in order, so those of any period can be counted without going through them. */
struct user {
	struct identity process;
	uint64_t name_key;
	uint64_t *endings; /* a ring, whose size is a power of two */
	uint32_t capacity, count, next;
};

struct disk {
	VECTOR(struct user) users;
	size_t capacity; /* of all their rings */
	uint64_t refused_at;
};

struct disk_users {
	struct map disks;
};

/* `age` 0 is the newest. */
static uint64_t ending_at(const struct user *user, uint32_t age)
{
	return user->endings[(user->next - 1 - age) & (user->capacity - 1)];
}

static uint32_t endings_since(const struct user *user, uint64_t time)
{
	uint32_t low = 0, high = ending_at(user, 0) < time ? 0 : user->count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (ending_at(user, middle) >= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct user *user_of(struct disk *disk, const struct identity *process)
{
	uint64_t name_key = lket_mix_bytes(process->has_tid, process->comm, COMM_SIZE);
	struct user *quietest = disk->users.items;

	vector_for_each(user, &disk->users)
		if (user->name_key == name_key && user->process.pid == process->pid) {
			user->process = *process;
			return user;
		}
	if (disk->users.count < MOST_USERS) {
		vector_push(&disk->users, (struct user){ *process, name_key });
		return &disk->users.items[disk->users.count - 1];
	}
	vector_for_each(user, &disk->users)
		quietest = ending_at(user, 0) < ending_at(quietest, 0) ? user : quietest;
	disk->capacity -= quietest->capacity;
	free(quietest->endings);
	quietest->endings = NULL;
	quietest->capacity = quietest->count = quietest->next = 0;
	quietest->process = *process;
	quietest->name_key = name_key;
	return quietest;
}

static void grow(struct disk *disk, struct user *user)
{
	uint32_t capacity = MAX(FEWEST_ENDINGS, 2 * user->capacity);

	if (user->capacity &&
	    (capacity > MOST_ENDINGS / 4 || disk->capacity + user->capacity > MOST_ENDINGS))
		return;
	uint64_t *endings = xcalloc(capacity, sizeof(*endings));

	for (uint32_t age = 0; age < user->count; age++)
		endings[user->count - 1 - age] = ending_at(user, age);
	free(user->endings);
	disk->capacity += capacity - user->capacity;
	user->endings = endings;
	user->capacity = capacity;
	user->next = user->count;
}

static struct disk *disk_of(struct disk_users *users, uint64_t key)
{
	struct disk *disk = map_get(&users->disks, key);

	if (!disk)
		map_put(&users->disks, key, disk = NEW(struct disk));
	return disk;
}

static void add_ending(struct disk *disk, const struct transfer *transfer,
		       const struct identity *process)
{
	struct user *user = user_of(disk, process);

	if (user->count == user->capacity)
		grow(disk, user);
	user->endings[user->next++ & (user->capacity - 1)] = transfer->end;
	user->count += user->count < user->capacity;
}

static void add(struct disk_users *users, const struct transfer *transfer,
		const struct identity *process)
{
	add_ending(disk_of(users, transfer->device), transfer, process);
	if (transfer->op == LKET_OP_WRITE && transfer->path)
		add_ending(disk_of(users, transfer->device | ONLY_WRITES), transfer, process);
}

static void on_requeue(void *users, struct fields fields)
{
	disk_of(users, NUMBER32(fields, device))->refused_at = fields.event->ts;
}

static void on_request_ended(void *users, const struct open_request *open)
{
	const struct transfer *transfer = &open->result.transfer;

	if (transfer->end)
		add(users, transfer, &open->result.owner);
}

static void on_layer_ended(void *users, const struct bio_change *change)
{
	if (change->bio->transfer.end)
		add(users, &change->bio->transfer, &change->bio->culprit);
}

struct disk_users *disk_users_create(struct bios *bios, struct requests *requests)
{
	struct disk_users *users = NEW(struct disk_users);

	feed_subscribe(
		bios->feed,
		(const struct subscription[]){ { LKET_ID_BLOCK_REQUEUE, on_requeue }, { 0 } },
		users);
	hook_add(&bios->layer_ended, on_layer_ended, users);
	hook_add(&requests->ended, on_request_ended, users);
	return users;
}

void disk_users_destroy(struct disk_users *users)
{
	map_for_each(slot, &users->disks) {
		struct disk *disk = slot->value;

		vector_for_each(user, &disk->users)
			free(user->endings);
		free(disk->users.items);
	}
	map_free(&users->disks, free);
	free(users);
}

static struct disk_use main_user(const struct disk *disk, uint64_t since, uint64_t until)
{
	struct name {
		uint64_t key;
		uint32_t requests;
		struct disk_use main;
	} names[MOST_USERS], *end = names, *most = names;

	for (size_t i = 0; disk && i < disk->users.count; i++) {
		const struct user *user = &disk->users.items[i];
		uint32_t since_then = endings_since(user, since),
			 later = endings_since(user, until + 1);
		struct name *name = names;

		if (since_then <= later)
			continue;
		while (name < end && name->key != user->name_key)
			name++;
		if (name == end)
			*end++ = (struct name){ user->name_key };
		name->requests += since_then - later;
		if (since_then - later > name->main.requests)
			name->main = (struct disk_use){ &user->process, since_then - later };
		most = name->requests > most->requests ? name : most;
	}
	return end > names ? most->main : (struct disk_use){ 0 };
}

/* A disk that refuses requests while it serves none has a rate, which the last ones have used up.
 */
struct disk_use disk_main_user(const struct disk_users *users, uint32_t number, uint64_t since,
			       uint64_t until)
{
	const struct disk *disk = map_get(&users->disks, number);
	struct disk_use use = main_user(disk, since, until);
	uint64_t earlier = since - MIN(since, until - MIN(since, until));

	return !use.process && disk && disk->refused_at >= earlier ? main_user(disk, earlier, until)
								   : use;
}

struct disk_use disk_main_writer(const struct disk_users *users, uint32_t number, uint64_t since,
				 uint64_t until)
{
	return main_user(map_get(&users->disks, number | ONLY_WRITES), since, until);
}

const struct identity *disk_last_writer(const struct disk_users *users, uint32_t number,
					uint64_t since, uint64_t until)
{
	const struct disk *disk = map_get(&users->disks, number | ONLY_WRITES);
	const struct identity *last = NULL;

	for (size_t i = 0; disk && i < disk->users.count; i++) {
		const struct user *user = &disk->users.items[i];
		uint32_t later = endings_since(user, until + 1);

		if (later < user->count && ending_at(user, later) >= since) {
			since = ending_at(user, later);
			last = &user->process;
		}
	}
	return last;
}
