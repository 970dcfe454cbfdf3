/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may read an output. It has a trace's paths and names, so no more people than the trace. */
#ifndef LKET_PRIVACY_H
#define LKET_PRIVACY_H

#include <stdbool.h>
#include <sys/stat.h>

struct privacy {
	bool has_input;
	bool has_pipe;	/* whose bytes may be anyone's, so a new file is private */
	bool is_chosen; /* the user gave `mode`, and the inputs have no say */
	mode_t mode;	/* what all the files allow */
	uid_t owner;	/* these are -1 if the inputs differ */
	gid_t group;
};

void privacy_restrict(struct privacy *privacy, const struct stat *input);

/* Gives a new file or folder its owner and mode. `replaced` had its name before, or is NULL. */
void privacy_apply(const struct privacy *privacy, int fd, const struct stat *replaced);

struct mode_change {
	mode_t from, to;
};

/* Before adding to an existing file: takes from it the permissions that the inputs lack. */
struct mode_change privacy_tighten(const struct privacy *privacy, const char *path, int fd);

/* Afterwards: says so, or gives them back if nothing went in. */
void privacy_conclude(const struct privacy *privacy, const char *path, int fd,
		      struct mode_change change, bool was_added_to);

#endif
