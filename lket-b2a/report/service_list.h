/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The services of a trace with their critical paths, and all that the report says of them. */
#ifndef LKET_REPORT_SERVICE_LIST_H
#define LKET_REPORT_SERVICE_LIST_H

#include "report/critical_path.h"

struct listed_service {
	const struct service *service;
	struct critical_path *all;
	struct critical_path *slow; /* NULL unless some requests differ from the rest */
};

/* From the busiest on. A zeroed one is empty. */
typedef VECTOR(struct listed_service) service_list;

/* As the listener is called. */
void service_list_add(service_list *services, const struct service *service,
		      const struct report_subject *requests, bool are_slow);
void service_list_free(service_list *services);

/* The path that says most: that of its slow requests, unless those are few and harmless. */
const struct critical_path *service_path(const struct listed_service *listed);

/* The one with the most time in a step that stands out, or else the busiest. NULL if none has a
 * path. */
const struct listed_service *service_list_first(const service_list *services);

/* These start afresh, and return NULL if there is nothing to say. */
struct value service_name(struct words *words, const struct service *service);

/* "nginx answered 120 requests on 127.0.0.1:80 ...", and what the slow ones did. */
struct value service_headline(struct words *words, const struct listed_service *listed);

/* What the usual requests spent on the slow ones' main step. */
struct value service_contrast(struct words *words, const struct listed_service *listed);

/* "The critical path of the 12 slow requests to 127.0.0.1:80" */
struct value service_path_title(struct words *words, const struct listed_service *listed);

/* Its phases, or its main cause if that stands out. */
struct value service_in_brief(struct words *words, const struct listed_service *listed);

/* "3 streams, 12 long polls (median 2.00 s)". `polls` may be NULL. */
struct value service_untimed(struct words *words, const uint64_t counts[TURN_KIND_COUNT],
			     const struct distribution *polls);

/* The table of services in a terminal: its heading, and one row. */
extern const char service_columns[];
struct value service_figures(struct words *words, const struct distribution *times);

#endif
