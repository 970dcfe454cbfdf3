/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps to a caller by call frame information (.eh_frame). That says how to compute the canonical
 * frame address, and from that the caller's registers. libdw finds those rules, and they are
 * evaluated here against the copy of the stack.
 */
#ifndef LKET_CALL_FRAMES_H
#define LKET_CALL_FRAMES_H

#include "symbols/binary.h"
#include "symbols/cursor.h"

/* Declines if the binary has no rules for the address. */
enum step call_frames_step(struct cursor *cursor, struct binary *binary, uint64_t address);

#endif
