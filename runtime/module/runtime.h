/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The C that every module of the tapset has, and that the functions in tapset/ may use. The
 * compiler that stap runs cannot see our headers. So `make generate` embeds them in
 * tapset/lket_embedded.stpm, as a macro @lket_c_NAME for each header NAME.h that a tapset file asks
 * for.
 */
#ifndef LKET_MODULE_RUNTIME_H
#define LKET_MODULE_RUNTIME_H

#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#pragma GCC diagnostic ignored "-Wunused-function"

#include "module/blocked.h"
#include "module/delivery.h"
#include "module/function_probes.h"
#include "module/open_event.h"
#include "module/variables.h"

#endif
