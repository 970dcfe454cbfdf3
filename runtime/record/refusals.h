/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a kernel cannot take the programs. Its version says nothing: distributions backport. */
#ifndef LKET_REFUSALS_H
#define LKET_REFUSALS_H

#include "record/kernel.h"

/* Fails, and names them, if the kernel lacks features that no recording can do without. */
bool check_features(const struct kernel *kernel, struct error *error);

/* Explains the errno of a failed load, on a kernel that has those features. Returns false. */
bool explain_refusal(int number, struct error *error);

#endif
