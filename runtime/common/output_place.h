/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds where an output goes, and creates it. Every output of lket and lket-b2a is made here.
 *
 * The kernel follows the user's path, so that its rules for other users' links, FIFOs and files in
 * shared folders hold (fs.protected_symlinks and its like). All later steps go through a descriptor
 * of the folder, so that nobody can redirect them.
 */
#ifndef LKET_OUTPUT_PLACE_H
#define LKET_OUTPUT_PLACE_H

#include <dirent.h>
#include <sys/stat.h>

#include "common/message.h"

/* A zeroed one may be freed. */
struct output_place {
	char *given;	   /* the path as the user typed it */
	char *path;	   /* the same with no link in it; NULL for a pipe, a device or a socket */
	const char *name;  /* the last part of that */
	int folder;	   /* a descriptor, if `path` is set */
	struct stat found; /* what has that name now; zeroed if nothing does */
	bool is_link;	   /* `given` is a symbolic link */
};

bool output_place_find(struct output_place *place, const char *path, struct error *error);
void output_place_free(struct output_place *place);

/* These leave the cause of a failure in errno. The first three return a descriptor, or -1. */

/* Opens what was found there, if the shell's > would be allowed to. */
int output_open_found(const struct output_place *place, int flags);
/* A new file of the folder, which only its owner can use. */
int output_create(const struct output_place *place, const char *name);
/* The same, or a folder, under a free name that begins with the place's. The caller frees that. */
int output_create_temporary(const struct output_place *place, bool is_folder, char **name);
/* The folder's entries, or NULL. */
DIR *output_list_folder(const struct output_place *place);
/* Within the folder. It fails with EEXIST if the new name is taken. */
bool output_rename(const struct output_place *place, const char *from, const char *to);

static inline bool is_same_file(const struct stat *first, const struct stat *second)
{
	return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

/* Whether that name in the folder is the file, and no link to it. */
bool output_has_file(const struct output_place *place, const char *name, const struct stat *file);

#endif
