/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/disks.h"

#define MOST_ENDINGS 4096
#define USERS_COUNTED 16

struct disk *disk_of(struct analysis *analysis, uint32_t number)
{
	struct disk *disk = map_get(&analysis->disks, number);

	if (!disk) {
		disk = NEW(struct disk);
		map_put(&analysis->disks, number, disk);
	}
	return disk;
}

void disks_free(struct analysis *analysis)
{
	map_for_each(slot, &analysis->disks) {
		struct disk *disk = slot->value;

		for (uint64_t i = 0; i < MIN(disk->count, disk->capacity); i++)
			text_release(disk->endings[i].culprit);
		free(disk->endings);
	}
	map_free(&analysis->disks, free);
}

void disk_note_ending(struct analysis *analysis, uint32_t number, uint64_t time,
		      const struct identity *culprit)
{
	struct disk *disk = disk_of(analysis, number);

	if (!analysis->explains)
		return;
	if (disk->count == disk->capacity && disk->capacity < MOST_ENDINGS) {
		disk->capacity = MAX(16, 2 * disk->capacity);
		disk->endings = xrealloc(disk->endings, disk->capacity * sizeof(*disk->endings));
	}
	struct ending *ending = &disk->endings[disk->count % disk->capacity];

	if (disk->count++ >= disk->capacity)
		text_release(ending->culprit);
	ending->time = time;
	ending->culprit = culprit->has_tid ? blame_task(&analysis->blames, culprit)
					   : blame_word(&analysis->blames,
							string_value("an unseen submitter"));
}

struct share disk_main_user(struct analysis *analysis, uint32_t number, uint64_t since,
			    uint64_t until)
{
	const struct disk *disk = disk_of(analysis, number);
	struct share users[USERS_COUNTED + 1] = { 0 }, *most = users;
	size_t count = 0;

	for (uint64_t age = 1; age <= MIN(disk->count, disk->capacity); age++) {
		const struct ending *ending = &disk->endings[(disk->count - age) % disk->capacity];
		struct share *user = users;

		if (ending->time < since)
			break;
		if (ending->time > until)
			continue;
		while (user < users + count && text_key(user->blame) != text_key(ending->culprit))
			user++;
		if (user == users + USERS_COUNTED)
			continue;
		count += user == users + count;
		user->blame = ending->culprit;
		if (++user->requests > most->requests)
			most = user;
	}
	return share_hold(*most);
}

struct share disk_blame_wait(struct analysis *analysis, enum cause cause, uint32_t number,
			     uint64_t since, uint64_t until)
{
	const struct device *device = objects_device(&analysis->trace->objects, number);
	struct blames *blames = &analysis->blames;
	struct share why = disk_main_user(analysis, number, since, until);
	struct text *disk = blame_device(blames, analysis->trace, number);

	if (device && device->scheduler)
		disk = blame_join(blames, "% (%)", disk, text_hold(device->scheduler), NULL);
	why.cause = cause;
	why.blame = why.blame ? blame_join(blames, "% on %", why.blame, disk, NULL) : disk;
	return why;
}
