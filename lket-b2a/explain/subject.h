/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a report is about, and the critical path that adds up to its clock. */
#ifndef LKET_EXPLAIN_SUBJECT_H
#define LKET_EXPLAIN_SUBJECT_H

#include "explain/services.h"

struct subjects *subjects_create(struct operations *operations, const struct scope *scope);
void subjects_destroy(struct subjects *subjects);

/* At the end of the trace: walks the path, and hands it to the listener. `services` may be NULL. */
void subjects_report(struct subjects *subjects, struct services *services, uint64_t end);

#endif
