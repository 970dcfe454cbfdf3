/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cells as RFC 4180 has them. */
#ifndef LKET_CSV_H
#define LKET_CSV_H

#include "output/writer.h"

/* `is_last` ends the row. */
void csv_write_cell(struct writer *writer, struct value cell, enum escape_style style,
		    bool is_last);

#endif
