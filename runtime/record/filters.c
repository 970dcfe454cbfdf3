/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/filters.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/parse.h"
#include "format/syscalls.h"
#include "record/devices.h"

#ifdef __x86_64__
#define NATIVE_ABI LKET_ABI_X86_64
static const __u32 known_roles[2][LKET_SYSCALL_TABLE_SIZE + 1] = { { LKET_X86_64_ROLES },
								   { LKET_I386_ROLES } };
#else
#define NATIVE_ABI LKET_ABI_ARM64
static const __u32 known_roles[2][LKET_SYSCALL_TABLE_SIZE + 1] = { { LKET_ARM64_ROLES } };
#endif

static bool want_matches(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1], const char *pattern,
			 struct error *error)
{
	struct suggestion suggestion = { .typed = pattern };
	bool found = false;

	for (int compat = 0; compat <= 1; compat++) {
		for (int number = 0; number < LKET_SYSCALL_TABLE_SIZE; number++) {
			const char *name = syscall_name(LKET_SYSCALL(NATIVE_ABI + compat, number));

			if (name)
				suggestion_offer(&suggestion, name);
			if (!name || fnmatch(pattern, name, FNM_CASEFOLD))
				continue;
			roles[compat][number] &= ~ROLES_UNWANTED;
			/* sigreturn returns with no number, so allow unknown calls too. */
			if (strstr(name, "sigreturn"))
				roles[compat][LKET_SYSCALL_TABLE_SIZE] = 0;
			found = true;
		}
	}
	return found || fail(error, "there is no syscall \"%s\"%s", pattern, suggestion.text);
}

bool filters_fill_roles(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1], const string_list *patterns,
			struct error *error)
{
	for (int compat = 0; compat <= 1; compat++)
		for (int number = 0; number <= LKET_SYSCALL_TABLE_SIZE; number++)
			roles[compat][number] = known_roles[compat][number] |
						(patterns->count ? ROLES_UNWANTED : 0);
	vector_for_each(pattern, patterns)
		if (!want_matches(roles, *pattern, error))
			return false;
	return true;
}

bool filters_keep_chosen_calls(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1],
			       const struct selection *selection)
{
	static const uint16_t events[] = { LKET_ID_SYSCALL_ENTRY, LKET_ID_SYSCALL_RETURN };
	bool is_chosen[2][LKET_SYSCALL_TABLE_SIZE + 1] = { 0 }, chooses = false;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const string_list *only = selection_only(selection, events[i]);

		if (selection->events[catalog_find(events[i]) - catalog] && !only->count)
			return false;
		chooses |= only->count > 0;
		for (int slot = 0; slot < 2 * LKET_SYSCALL_TABLE_SIZE; slot++) {
			const char *name =
				syscall_name(LKET_SYSCALL(NATIVE_ABI + slot % 2, slot / 2));

			vector_for_each(wanted, only)
				is_chosen[slot % 2][slot / 2] |= name && !strcmp(name, *wanted);
		}
	}
	for (int compat = 0; chooses && compat <= 1; compat++)
		for (int number = 0; number <= LKET_SYSCALL_TABLE_SIZE; number++)
			roles[compat][number] |= is_chosen[compat][number] ? 0 : ROLES_UNWANTED;
	return chooses;
}

void filters_keep_chosen_procedures(struct settings *settings, const struct selection *selection)
{
	static const uint16_t events[RPC_EVENTS] = { [RPC_BEGIN] = LKET_ID_SUNRPC_BEGIN,
						     [RPC_END] = LKET_ID_SUNRPC_END,
						     [RPC_SERVE] = LKET_ID_SUNRPC_SERVE,
						     [RPC_REPLY] = LKET_ID_SUNRPC_REPLY };

	for (size_t event = 0; event < RPC_EVENTS; event++) {
		const string_list *only = selection_only(selection, events[event]);

		for (size_t i = 0; i < MIN(only->count, MAX_PROCEDURES); i++)
			memcpy(&settings->procedures[event][i], only->items[i],
			       MIN(strlen(only->items[i]), sizeof(__u64)));
	}
}

static char *sysfs_folder(const char *name)
{
	struct stat status;

	if (strchr(name, '/') && !stat(name, &status) && S_ISBLK(status.st_mode))
		return xasprintf("/sys/dev/block/%u:%u", major(status.st_rdev),
				 minor(status.st_rdev));
	return xasprintf(strchr(name, ':') ? "/sys/dev/block/%s" : BLOCK_DEVICES "/%s", name);
}

bool filters_find_devices(struct settings *settings, const string_list *names, struct error *error)
{
	if (names->count > MAX_DEVICE_FILTERS)
		return fail(error, "--device takes at most %d devices", MAX_DEVICE_FILTERS);
	vector_for_each(name, names) {
		AUTO_FREE char *folder = sysfs_folder(*name);
		struct block_device device;

		if (!block_device_read(&device, folder))
			return fail(error, "there is no block device \"%s\"; lsblk lists them",
				    *name);
		settings->devices[settings->device_filter_count++] = (struct device_filter){
			.disk = device.disk,
			.nvme_key = device.depth ? 0 : lket_nvme_key(device.disk_name),
			.first_sector = device.first_sector,
			.end_sector = device.partition ? device.first_sector + device.sectors
						       : UINT64_MAX,
		};
	}
	return true;
}

void filters_mark_forks(__u32 roles[2][LKET_SYSCALL_TABLE_SIZE + 1])
{
	for (int compat = 0; compat <= 1; compat++) {
		for (int number = 0; number < LKET_SYSCALL_TABLE_SIZE; number++) {
			const char *name = syscall_name(LKET_SYSCALL(NATIVE_ABI + compat, number));

			if (name && (!strcmp(name, "vfork") || !strncmp(name, "clone", 5)))
				roles[compat][number] |= ROLES_AWAITS_CHILD;
		}
	}
}

/* Adds the outermost cgroups below `folder` that are that unit. */
static void find_unit(const char *folder, const char *unit,
		      string_list *found) /* NOLINT(misc-no-recursion) */
{
	DIR *listing = opendir(folder);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, entry->d_name);

		if (entry->d_type != DT_DIR || *entry->d_name == '.')
			continue;
		if (unit_matches(unit, entry->d_name))
			vector_push(found, xstrdup(path));
		else
			find_unit(path, unit, found);
	}
	if (listing)
		closedir(listing);
}

static bool is_cgroup(const char *folder)
{
	struct statfs system;

	return !statfs(folder, &system) && system.f_type == CGROUP2_SUPER_MAGIC;
}

int filters_open_cgroup(const char *path, struct error *error)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };
	string_list found = { 0 };

	for (size_t i = 0; !found.count && i < ARRAY_SIZE(roots); i++) {
		AUTO_FREE char *folder = xasprintf("%s%s", roots[i], path);

		if (is_cgroup(folder))
			vector_push(&found, xstrdup(folder));
	}
	for (size_t i = 1; !found.count && i < ARRAY_SIZE(roots); i++) {
		AUTO_FREE char *root = xstrndup(roots[i], strlen(roots[i]) - 1);

		if (is_cgroup(root))
			find_unit(root, path, &found);
	}
	int fd = found.count == 1 ? open(*found.items, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (found.count > 1)
		error_set(error, "--cgroup: \"%s\" is %zu units, such as %s and %s; give one path",
			  path, found.count, found.items[0], found.items[1]);
	else if (fd < 0)
		error_set(error, "there is no cgroup or unit \"%s\" in the cgroup2 file system",
			  path);
	string_list_free(&found);
	return fd;
}
