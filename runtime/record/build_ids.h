/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to the record of a binary what only its file can tell. */
#ifndef LKET_BUILD_IDS_H
#define LKET_BUILD_IDS_H

#include "events.h"

/* The id stays zero if the file is gone, or has been replaced. */
void fill_build_id(struct lket_binary *record);

#endif
