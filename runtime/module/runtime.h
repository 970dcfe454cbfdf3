/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The C that every module of the tapset has. The compiler that stap runs cannot see our headers, so
 * `make generate` embeds them in tapset/lket_embedded.stpm, with a macro for each that a tapset
 * file names.
 */
#ifndef LKET_MODULE_RUNTIME_H
#define LKET_MODULE_RUNTIME_H

#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#pragma GCC diagnostic ignored "-Wunused-function"

#include "module/ascii.h"
#include "module/blocked.h"
#include "module/delivery.h"
#include "module/function_probes.h"
#include "module/variables.h"

#endif
