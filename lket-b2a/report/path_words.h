/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the critical path into words. */
#ifndef LKET_REPORT_PATH_WORDS_H
#define LKET_REPORT_PATH_WORDS_H

#include "report/critical_path.h"

/* All of these start afresh. Those that may have nothing to say then return NULL. */

struct value subject_name(struct words *words, const struct report_subject *subject);

/* "make took 2.11 s. For 2.00 s (95%) it waited for codegen, which was computing." */
struct value path_headline(struct words *words, const struct critical_path *path);

/* Appends only its sentences that begin with "For". */
struct value path_add_steps(struct words *words, const struct critical_path *path);

/* The most that removing the main step could save. */
struct value path_saving(struct words *words, const struct critical_path *path);

/* What the headline leaves out: the rest of its cause, if that is much. */
struct value path_remainder(struct words *words, const struct critical_path *path);

/* One line of the tree, such as "waited for its child sh[12]" or "was computing". */
struct value branch_words(struct words *words, const struct branch *branch);

/* The lines that go below that, such as "in save (db.c:12) < main". NULL after the last. */
struct value branch_code_words(struct words *words, const struct branch *branch, size_t index);

/* Those who waited for the thread of a leaf, such as "make > sh". */
struct value chain_names(struct words *words, const struct path_node *leaf);

/* How far to indent a line of the tree, or -1 to leave it out of a chain that is too long. */
int branch_indent(const struct branch *branch);

#endif
