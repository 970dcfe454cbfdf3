/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/causes.h"

#define CAUSE_ROW(constant, name, explainer, ...) { name, __VA_ARGS__ },

const struct cause_row causes[CAUSE_COUNT] = { CAUSES(CAUSE_ROW) };

const char *const activity_names[ACTIVITY_COUNT] = { "running", "waiting", "idle", "unknown" };
