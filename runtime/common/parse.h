/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers, sizes, durations and names as people type them. */
#ifndef LKET_PARSE_H
#define LKET_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/message.h"

/* What lket top gives a row to. */
enum top_view {
	VIEW_OF_PROCESSES,
	VIEW_OF_CONTAINERS,
	VIEW_OF_SERVICES,
	TOP_VIEWS
};

extern const char *const top_view_names[TOP_VIEWS];

/* `option` names the value in the error. */
bool parse_number(const char *option, const char *text, uint64_t limit, uint64_t *number,
		  struct error *error);

/* 8M, 8MiB, 8 mb, 1.5G: all in powers of 1024. */
bool parse_size(const char *option, const char *text, uint64_t *bytes, struct error *error);

/* 200ms, 1.5s, 2 min. A bare number is seconds. */
bool parse_duration(const char *option, const char *text, uint64_t *ns, struct error *error);

/* --interval and --by, which lket top shares with lket-b2a. */
#define DEFAULT_INTERVAL_NS 1000000000
bool parse_interval(const char *text, uint64_t *ns, struct error *error);
bool parse_top_view(const char *text, enum top_view *view, struct error *error);

/* Whether an item of an -e list selects the event: by name, by group, or as a glob. */
bool event_pattern_matches(const char *pattern, const char *event);

/*
 * Whether a cgroup's folder is the systemd unit that the user named. "postgresql" also matches
 * postgresql@15.service.
 */
bool unit_matches(const char *wanted, const char *folder);

/* The size of x in an event's name such as x__start or x.return, or 0 if it has no such ending. */
size_t span_stem_size(const char *name, bool opens);

/* Finds the known word that a misspelt one is closest to. */
struct suggestion {
	const char *typed;
	size_t distance;
	char text[128]; /* "; did you mean X?", or empty */
};

void suggestion_offer(struct suggestion *suggestion, const char *known);

/* Offers an event's name and its group's. */
void suggestion_offer_event(struct suggestion *suggestion, const char *event);

#endif
