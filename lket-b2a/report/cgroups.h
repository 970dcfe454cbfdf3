/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a cgroup's path says about whose it is. The values point into the path, and may be NULL. */
#ifndef LKET_REPORT_CGROUPS_H
#define LKET_REPORT_CGROUPS_H

#include "format/value.h"

/* The id that Docker, containerd, CRI-O or Podman gave it, or the name of an LXC container. */
struct value cgroup_container(struct value path);

/* The innermost systemd service or scope. */
struct value cgroup_unit(struct value path);

/*
 * Whether the cgroup is, or is within, what a user means by `wanted`: a path or a glob, with or
 * without /sys/fs/cgroup; a unit; or a container by its name or the start of its id.
 */
bool cgroup_matches(const char *path, const char *wanted);

#endif
