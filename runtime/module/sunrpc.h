/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells RPC calls apart by their procedure. */
#ifndef LKET_MODULE_SUNRPC_H
#define LKET_MODULE_SUNRPC_H

#include "kernel/sunrpc.h"

/* `list` has spaces between its names. */
static bool lket_is_listed(const char *procedure, const char *list)
{
	for (size_t size; procedure && *list; list = skip_spaces(list + size)) {
		size = strcspn(list, " ");
		if (size == strlen(procedure) && !memcmp(list, procedure, size))
			return true;
	}
	return false;
}

#endif
