/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows each request by its id, through retries and partial completions, to its one end. */
#ifndef LKET_REQUESTS_H
#define LKET_REQUESTS_H

#include "analysis/bios.h"

struct open_request {
	struct request result;
	bool start_seen;
	bool at_driver;
	struct carriage carriage;
	VECTOR(struct bio *) bios;
};

extern const struct handler request_handlers[];

void requests_finish(struct analysis *analysis);

#endif
