/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/privacy.h"

#include <unistd.h>

#include "common/message.h"

#define READ_BITS (S_IRUSR | S_IRGRP | S_IROTH)

void privacy_restrict(struct privacy *privacy, const struct stat *input)
{
	if (privacy->is_chosen)
		return;
	if (!privacy->has_input)
		*privacy = (struct privacy){ .has_input = true,
					     .mode = ACCESSPERMS,
					     .owner = input->st_uid,
					     .group = input->st_gid };
	if (S_ISREG(input->st_mode))
		privacy->mode &= input->st_mode;
	else
		privacy->has_pipe = true;
	if (privacy->owner != input->st_uid)
		privacy->owner = (uid_t)-1;
	if (privacy->group != input->st_gid)
		privacy->group = (gid_t)-1;
}

/* The bits that a file of `group` may have: all for whoever can read the inputs, else none. */
static mode_t allowed(const struct privacy *privacy, gid_t group)
{
	mode_t by_group = privacy->mode & (group == privacy->group ? S_IRGRP : S_IROTH);

	return S_IRWXU | (by_group ? S_IRWXG : 0) | (privacy->mode & S_IROTH ? S_IRWXO : 0);
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return DEFFILEMODE & ~mask;
}

/* As gzip does, this gives up on what it may not do. The file was created private. */
void privacy_apply(const struct privacy *privacy, int fd, const struct stat *replaced)
{
	mode_t mode = privacy->mode;
	struct stat status;

	if (fstat(fd, &status))
		return;
	if (!privacy->is_chosen) {
		mode = replaced		   ? replaced->st_mode
		       : privacy->has_pipe ? S_IRUSR | S_IWUSR
					   : default_mode();
		/* What sudo makes of a user's private trace must be that user's to read. */
		if (!(mode & privacy->mode & S_IROTH) &&
		    (!fchown(fd, privacy->owner, privacy->group) ||
		     !fchown(fd, (uid_t)-1, privacy->group)))
			fstat(fd, &status);
		mode &= allowed(privacy, status.st_gid);
	}
	fchmod(fd, S_ISDIR(status.st_mode) ? mode | S_IRWXU | (mode & READ_BITS) >> 2 : mode);
}

struct mode_change privacy_tighten(const struct privacy *privacy, const char *path, int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return (struct mode_change){ 0 };
	mode_t old = status.st_mode & ACCESSPERMS;
	mode_t mode = privacy->is_chosen ? privacy->mode : old & allowed(privacy, status.st_gid);

	if (mode == old || !fchmod(fd, mode))
		return (struct mode_change){ old, mode };
	say("warning: %s keeps mode %03o, where the trace asks for %03o: %m", path, old, mode);
	return (struct mode_change){ 0 };
}

void privacy_conclude(const struct privacy *privacy, const char *path, int fd,
		      struct mode_change change, bool was_added_to)
{
	if (change.from == change.to || (!was_added_to && !fchmod(fd, change.from)))
		return;
	if (!privacy->is_chosen)
		say("%s now has mode %03o, to be as private as the trace; "
		    "--mode %03o would keep it shared",
		    path, change.to, change.from);
}
