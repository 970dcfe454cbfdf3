/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sums up the requests of each listening address. Which of them are slow is known only at the end,
 * so they are listed in the spool, and their paths are walked then.
 */
#ifndef LKET_EXPLAIN_SERVICES_H
#define LKET_EXPLAIN_SERVICES_H

#include "explain/operations.h"

struct services *services_create(struct operations *operations);
void services_destroy(struct services *services);

/* The question is that for the request's path. */
void services_add(struct services *services, const struct service_request *request,
		  const struct question *question);

/*
 * Hands the services and their paths to the listener. If `subject` is not NULL and there are
 * requests, they become that, and the walker's tree has their time. Else it has no time.
 */
void services_report(struct services *services, struct report_subject *subject);

#endif
