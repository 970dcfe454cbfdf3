/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/results.h"

#include <stdio.h>

const char *const cause_names[CAUSE_COUNT] = {
	"running", "runqueue", "throttle", "tag",   "queue",   "stacked",
	"device",  "retry",    "journal",  "sleep", "unknown",
};

const char *const operation_kind_names[] = { "syscall", "fault", "async", "span" };

struct value share_blame(const struct share *share, char buffer[BLAME_SIZE])
{
	if (!share->blame || !share->requests)
		return text_as_value(share->blame);
	snprintf(buffer, BLAME_SIZE, "behind %u request%s of %s", share->requests,
		 PLURAL(share->requests), share->blame->bytes);
	return string_value(buffer);
}

const char *op_name(uint8_t op)
{
	static const char *const names[] = { "read",	    "write",	    "flush",
					     "discard",	    "secure_erase", "write_zeroes",
					     "zone_append", "zone",	    "passthrough" };

	return op < ARRAY_SIZE(names) ? names[op] : NULL;
}
