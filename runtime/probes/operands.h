/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where values are on this architecture: a marker's operands, and a function's arguments. */
#ifndef LKET_OPERANDS_H
#define LKET_OPERANDS_H

#include "bpf/sites.h"
#include "symbols/binary.h"

/* `text` is as in "-4@8(%rsp)". One that cannot be read has the place PLACE_NOWHERE. */
struct operand operand_parse(const char *text, struct binary *binary, uint64_t site_address);

/* The integer or pointer argument at that position, from 0, as a function is entered. */
struct operand operand_of_argument(size_t position);
struct operand operand_of_result(void);

/* The stack pointer, which is the same at both ends of a call. */
struct operand operand_of_call(void);

#endif
