/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a trace of the original LKET into one of today's format, in a temporary file. */
#ifndef LKET_UPGRADE_H
#define LKET_UPGRADE_H

#include "reader/source.h"

/* If one of the sources has the original header, replaces all that belong to it by one. */
bool upgrade_original(source_list *sources, struct error *error);

#endif
