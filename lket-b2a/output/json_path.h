/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys `subject`, `critical_path` and `services` of the report as JSON. */
#ifndef LKET_OUTPUT_JSON_PATH_H
#define LKET_OUTPUT_JSON_PATH_H

#include "output/json_writer.h"
#include "report/service_list.h"

void json_put_path(struct json *json, const struct critical_path *path);
void json_put_services(struct json *json, const service_list *services);

#endif
