/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A script cannot look into the database while it is written. So it begins with statements that
 * stop it, before it has changed a row, if the trace would repeat events or take some away.
 */
#ifndef LKET_GUARDS_H
#define LKET_GUARDS_H

#include "output/sql/script.h"

/* Once the trace has been read. Also takes the locks that keep the answers true. */
void script_write_guards(struct script *script);

#endif
