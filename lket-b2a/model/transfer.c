/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/transfer.h"

void transfer_inherit(struct transfer *to, const struct transfer *from)
{
	to->submitter = from->submitter;
	to->cpu = from->cpu;
	text_replace(&to->path, text_hold(from->path));
	text_replace(&to->cgroup, text_hold(from->cgroup));
	to->is_cgroup_v1 = from->is_cgroup_v1;
}

const char *op_name(uint8_t op)
{
	static const char *const names[] = { "read",	    "write",	    "flush",
					     "discard",	    "secure_erase", "write_zeroes",
					     "zone_append", "zone",	    "passthrough" };

	return op < ARRAY_SIZE(names) ? names[op] : NULL;
}
