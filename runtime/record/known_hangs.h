/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Faults of the kernel that can hang the machine. No feature shows them, so they go by version. */
#ifndef LKET_KNOWN_HANGS_H
#define LKET_KNOWN_HANGS_H

#include "record/kernel.h"

#define USER_COPIES_HANG                                                                           \
	"this kernel can hang when BPF copies a program's memory; Linux 6.1.36 and 6.3.10 have "   \
	"the fix"

/* Whether a program must not copy user memory into a map. Its own stack is safe to copy to. */
bool user_copies_can_hang(const struct kernel *kernel);

#endif
