/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/objects.h"

#include <fnmatch.h>

#include "format/display.h"

static void text_destroy(void *text)
{
	text_release(text);
}

static void device_destroy(void *pointer)
{
	struct device *device = pointer;

	if (!device)
		return;
	text_release(device->name);
	text_release(device->scheduler);
	text_release(device->alias);
	free(device);
}

static void ends_release(struct socket_ends *ends)
{
	text_release(ends->address);
	text_release(ends->local_address);
}

static void file_release(struct file *file)
{
	text_release(file->path);
	ends_release(&file->socket);
}

void objects_free(struct objects *objects)
{
	map_free(&objects->devices, device_destroy);
	cgroup_names_free(&objects->cgroups);
	map_free(&objects->stacks, text_destroy);
	for (size_t slot = 0; objects->files && slot < LKET_FILE_SLOTS; slot++)
		for (size_t i = 0; i < FILES_IN_SLOT; i++)
			file_release(&objects->files[slot][i]);
	free(objects->files);
	free(objects->dirtiers);
}

/*
 * Btrfs has an anonymous device number, which is recorded with the name of one of its block
 * devices. Take the disk and the alias from that device.
 */
static void copy_from_same_name(const struct objects *objects, struct device *device)
{
	map_for_each(slot, &objects->devices) {
		const struct device *other = slot->value;

		if (!LKET_DEVICE_MAJOR(other->number) ||
		    text_key(other->name) != text_key(device->name))
			continue;
		device->disk = other->disk;
		text_replace(&device->alias, text_hold(other->alias));
	}
}

/* A multipath NVMe disk, nvme0n1, sends its requests to hidden ones such as nvme0c1n1. */
static struct text *disk_of_path(const struct text *name)
{
	AUTO_FREE char *disk = xstrdup(name->bytes);
	char *controller = strchr(disk, 'c'), *rest = controller ? strchr(controller, 'n') : NULL;

	if (!rest || fnmatch("nvme+([0-9])c+([0-9])n+([0-9])", disk, FNM_EXTMATCH))
		return NULL;
	memmove(controller, rest, strlen(rest) + 1);
	return text_create(string_value(disk));
}

void objects_name_device(struct objects *objects, struct device device)
{
	const struct device *old = objects_device(objects, device.number);
	struct device *named = NEW(struct device);

	*named = device;
	named->alias = old ? text_hold(old->alias) : NULL;
	if (!LKET_DEVICE_MAJOR(device.number) && device.name)
		copy_from_same_name(objects, named);
	else if (device.name && !named->alias)
		named->alias = disk_of_path(device.name);
	if (objects->devices.count >= MAX_DEVICES && !old) {
		objects->unnamed_devices++;
		device_destroy(named);
	} else {
		device_destroy(map_put(&objects->devices, device.number, named));
	}
}

/* The alias may come first. */
void objects_name_alias(struct objects *objects, uint32_t number, struct value alias)
{
	if (!objects_device(objects, number))
		objects_name_device(objects, (struct device){ .number = number, .disk = number });
	struct device *device = map_get(&objects->devices, number);

	if (device)
		text_replace(&device->alias, text_create(alias));
}

void objects_name_file(struct objects *objects, struct file file)
{
	if (!objects->files)
		objects->files = xcalloc(LKET_FILE_SLOTS, sizeof(*objects->files));
	struct file *slot = objects->files[file.id % LKET_FILE_SLOTS];
	const struct file *known = objects_file(objects, file.id);
	size_t at = 0;

	/* A recorder that met only the inode does not take away a path that is known. */
	if (known && !file.path) {
		file.path = text_hold(known->path);
		file.id = known->id;
	}
	while (at < FILES_IN_SLOT - 1 && slot[at].id != file.id)
		at++;
	file_release(&slot[at]);
	memmove(slot + 1, slot, at * sizeof(*slot));
	slot[0] = file;
}

void objects_name_socket(struct objects *objects, uint64_t id, struct socket_ends ends)
{
	struct file *file = (struct file *)objects_file(objects, id);

	ends_release(file ? &file->socket : &ends);
	if (file)
		file->socket = ends;
}

const struct file *objects_file(const struct objects *objects, uint64_t id)
{
	const struct file *slot =
		objects->files && id ? objects->files[id % LKET_FILE_SLOTS] : NULL;
	const struct file *latest = NULL;

	for (size_t i = 0; slot && i < FILES_IN_SLOT; i++) {
		if (!latest && lket_file_itself(slot[i].id) == lket_file_itself(id))
			latest = &slot[i];
		if (slot[i].id == id)
			return id == lket_file_itself(id) ? latest : &slot[i];
	}
	return latest;
}

void objects_note_dirtier(struct objects *objects, uint64_t file, const struct identity *task)
{
	if (!objects->dirtiers)
		objects->dirtiers = xcalloc(LKET_FILE_SLOTS, sizeof(*objects->dirtiers));
	objects->dirtiers[file % LKET_FILE_SLOTS] = (struct dirtier){ file, *task };
}

const struct identity *objects_dirtier(const struct objects *objects, uint64_t file)
{
	const struct dirtier *slot =
		objects->dirtiers ? &objects->dirtiers[file % LKET_FILE_SLOTS] : NULL;

	return file && slot && slot->file == file && slot->task.has_tid ? &slot->task : NULL;
}

void objects_name_stack(struct objects *objects, uint64_t id, struct value functions)
{
	AUTO_FREE char *all = xstrndup(functions.kind ? functions.text : "", functions.size);
	size_t size = lket_trim_stack(all, !!(id & LKET_WHOLE_STACK));

	if (!size || map_get(&objects->stacks, id))
		return;
	if (objects->stacks.count == MAX_STACKS)
		objects->unnamed_stacks++;
	else
		map_put(&objects->stacks, id, text_create(text_value(all, size)));
}
