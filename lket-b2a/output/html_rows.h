/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Single operations and transfers for the HTML report. There are tens of thousands, so each is a
 * short list of numbers, which refer to tables of names. report/rows.js reads them.
 */
#ifndef LKET_HTML_ROWS_H
#define LKET_HTML_ROWS_H

#include "output/json_writer.h"
#include "report/summary.h"

/* Writes the keys `stuck`, `slowest`, `spans`, `sample` and `names`. */
void html_put_rows(struct json *json, const struct summary *summary);

#endif
