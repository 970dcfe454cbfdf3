/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file or a folder that appears under its name only when it is complete. */
#ifndef LKET_DESTINATION_H
#define LKET_DESTINATION_H

#include "common/message.h"

struct destination {
	char *path;
	char *temporary; /* NULL if `fd` is a pipe or a device, written as it is */
	int fd;
};

/* A NULL `path` is standard output. */
bool destination_open(struct destination *destination, const char *path, struct error *error);

/* `fd` is a new folder for plain files. It replaces only an empty one. */
bool destination_open_folder(struct destination *destination, const char *path,
			     struct error *error);

/* Gives the file its name, or removes it. It can follow a failed open. */
bool destination_close(struct destination *destination, bool keep, struct error *error);

/* For a signal handler. */
void destination_remove_unfinished(void);

#endif
