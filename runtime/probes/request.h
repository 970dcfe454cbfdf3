/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --usdt, --uprobe and --tracepoint ask for, as typed. */
#ifndef LKET_REQUEST_H
#define LKET_REQUEST_H

#include <stdint.h>

#include "common/memory.h"
#include "common/message.h"

typedef VECTOR(int) number_list;

enum probe_kind {
	PROBE_MARKER,
	PROBE_FUNCTION,
	PROBE_TRACEPOINT,
};

/* A name and a type, either of which may be left to the default. */
struct argument {
	char *name;
	bool is_typed, is_signed, is_string, is_hex;
	uint8_t size; /* 0: as the marker has it */
};

typedef VECTOR(struct argument) argument_list;

struct probe_options {
	const char *weight;
	uint64_t sample_every;
	bool entry_only;
};

struct probe_request {
	enum probe_kind kind;
	const char *typed;
	char *file, *provider, *name; /* globs; a tracepoint's system is its provider */
	bool lists_arguments;
	argument_list arguments;
	struct argument result;
	struct probe_options options;
};

typedef VECTOR(struct probe_request) request_list;

bool probe_request_parse(struct probe_request *request, enum probe_kind kind, const char *typed,
			 struct error *error);
void probe_request_free(struct probe_request *request);

/* Adds those of a list such as "query:string, rows". */
bool arguments_add(argument_list *arguments, const char *list, struct error *error);
void arguments_free(argument_list *arguments);

#endif
