/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which of the bodies' variables the script has as globals of its own. An alias would assign to the
 * global, so it leaves those alone. stap makes each such global a parameter of the module.
 */
#ifndef LKET_MODULE_VARIABLES_H
#define LKET_MODULE_VARIABLES_H

#include "format/generated/script_tables.h"
#include "module/linux.h"

static u32 lket_script_globals; /* a bit for each of LKET_VARIABLES */

static void lket_find_script_globals(void)
{
	static const char *const variables[] = { LKET_VARIABLES };

	BUILD_BUG_ON(ARRAY_SIZE(variables) > BITS_PER_TYPE(lket_script_globals));
	for (unsigned int i = 0; i < THIS_MODULE->num_kp; i++) {
		int index = match_string(variables, ARRAY_SIZE(variables), THIS_MODULE->kp[i].name);

		lket_script_globals |= index < 0 ? 0 : BIT(index);
	}
}

#endif
