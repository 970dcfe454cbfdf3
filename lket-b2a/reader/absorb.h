/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the records that only describe or name things into a trace's tables. */
#ifndef LKET_ABSORB_H
#define LKET_ABSORB_H

#include "reader/trace_tables.h"

/* Before any record: no trace describes the format's own. */
void absorb_control_types(struct trace *trace);
void absorb(struct trace *trace, uint16_t id, const struct value *values);

#endif
