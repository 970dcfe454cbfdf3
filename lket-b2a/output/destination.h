/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file or a folder that appears under its name only when it is complete. Until then it has
 * another name, and nobody else can read it. A file that had the name is kept as NAME.old, unless
 * it was an output too.
 */
#ifndef LKET_DESTINATION_H
#define LKET_DESTINATION_H

#include "common/output_place.h"
#include "output/output.h"

struct destination {
	char *path; /* for messages */
	struct output_place place;
	char *temporary; /* a name in that folder; NULL if `fd` is written as it is */
	int fd;
	struct privacy privacy;
	bool must_be_read; /* to its end: a pipe that is closed sooner is a failure */
	bool is_checked;   /* the caller knows by its content that the file it replaces is ours */
};

/* Without a path in the options, it is standard output. */
bool destination_open(struct destination *destination, const struct output_options *options,
		      struct error *error);

/*
 * The same for a file that must not be replaced, though several processes may want to make it at
 * once. It waits for whoever is making it. Returns false, with no error, if the file exists and is
 * not empty; `fd` is then that file.
 */
bool destination_open_exclusive(struct destination *destination,
				const struct output_options *options, struct error *error);

/* Of the file that is being written, with no link in it. The caller frees it. */
char *destination_real_path(const struct destination *destination);

/* `fd` is a new folder for plain files. It replaces only an empty one. */
bool destination_open_folder(struct destination *destination, const struct output_options *options,
			     struct error *error);

/* Gives the file its name, or removes it if `*error` is set. It can follow a failed open. */
void destination_close(struct destination *destination, struct error *error);

/* Removes it in any case. */
void destination_discard(struct destination *destination);

/* For a signal handler. */
void destination_remove_unfinished(void);

#endif
