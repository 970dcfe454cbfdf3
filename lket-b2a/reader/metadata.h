/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Applies metadata records to a trace's tables. These are the records that are not events: they
 * describe event types, or give names to the numbers by which events refer to tasks, files, devices
 * and stacks.
 */
#ifndef LKET_METADATA_H
#define LKET_METADATA_H

#include "reader/trace_tables.h"

/* Call it before the first record. The control types are built in: no trace describes them. */
void metadata_add_control_types(struct trace *trace);
void metadata_apply(struct trace *trace, uint16_t id, const struct value *values);

#endif
