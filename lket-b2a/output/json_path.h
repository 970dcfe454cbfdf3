/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys `subject` and `critical_path` of the report as JSON. */
#ifndef LKET_OUTPUT_JSON_PATH_H
#define LKET_OUTPUT_JSON_PATH_H

#include "output/json_writer.h"
#include "report/critical_path.h"

void json_put_path(struct json *json, const struct critical_path *path);

#endif
