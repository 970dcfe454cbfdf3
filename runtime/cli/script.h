/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a script working that clashes with what the tapset gives bodies. A tapset cannot see a
 * script, so this reads it, and stap gets a copy of the tapset without the parts that clash.
 */
#ifndef LKET_SCRIPT_H
#define LKET_SCRIPT_H

#include "common/message.h"

/* Returns the tapset to use, to be freed, or NULL. It is `tapset` unless there is a clash. */
char *tapset_for_script(const char *tapset, const char *script, struct error *error);

#endif
