/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows each request by its id, through retries and partial completions, to its one end. */
#ifndef LKET_MODEL_REQUESTS_H
#define LKET_MODEL_REQUESTS_H

#include "model/bios.h"

struct request {
	struct transfer transfer;
	struct identity
		owner; /* its first bio's culprit, or else its submitter; set when it ends */
	uint64_t id;
	uint64_t allocated, inserted, first_issue, last_issue; /* 0 if the trace does not show it */
	uint32_t attempts, bios;
};

struct open_request {
	struct request result;
	bool start_seen;
	bool at_driver;
	bool has_several_files; /* so its bytes are no one file's */
	struct device_service service;
	VECTOR(struct bio *) bios;
};

struct requests {
	HOOK(const struct open_request) issued; /* for the first time */
	HOOK(const struct open_request) ended;	/* also, with no end, one that is given up */

	struct feed *feed;
	const struct losses *losses;
	struct bios *bios;
	struct map in_flight, flushes;

	/* The one that ended last, for events that the same completion fires later. */
	uint64_t last_id;
	struct identity last_submitter;
};

struct requests *requests_create(struct feed *feed, const struct losses *losses, struct bios *bios);
void requests_finish(struct requests *requests);
void requests_destroy(struct requests *requests);

/* Both return NULL if there is none. The latter also knows the one that has just ended. */
const struct open_request *requests_find(const struct requests *requests, uint64_t id);
const struct identity *requests_submitter(const struct requests *requests, uint64_t id);

/* The driver's word on why an attempt failed. What it says after a timeout does not count. */
void requests_note_trouble(struct requests *requests, uint64_t id, struct value trouble,
			   bool is_timeout);

/* Calls `visit` for each bio that has not ended, with how it has been served so far. */
void requests_list_bios(const struct requests *requests,
			void (*visit)(void *context, struct bio *bio,
				      const struct device_service *service),
			void *context);

#endif
