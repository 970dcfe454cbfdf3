/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `lket list` and `lket doctor` ask of the BPF recorder, which a build may be without. */
#ifndef LKET_BPF_SUPPORT_H
#define LKET_BPF_SUPPORT_H

#include "format/catalog.h"

/*
 * Sets, for each event, why this kernel cannot give it, or NULL. The caller frees those.
 * `with_modules` counts a module that is not loaded as a reason.
 */
bool bpf_find_lacks(char *lacks[CATALOG_SIZE], bool with_modules, struct error *error);

/* Loads the default programs, without attaching them. Marks the events of those that are refused.
 */
bool bpf_try_loading(bool refused[CATALOG_SIZE], struct error *error);

/* `pattern` is as for --usdt. */
bool bpf_list_markers(const char *pattern, struct error *error);

#endif
