/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/tracepoints.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/files.h"
#include "common/parse.h"
#include "probes/tracefs.h"

/*
 * These systems are recorded for all tasks, like the built-in events of the same kind, because the
 * cause of a delay is often another task.
 */
#define MACHINE_WIDE "@(sched|block|scsi|nvme|jbd2|writeback)"

static uint64_t number_after(const char *line, const char *label)
{
	const char *found = strstr(line, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static bool is_text(const char *type)
{
	return !fnmatch("?(__data_loc |__rel_loc )?(const )char?(\\[\\])", type, FNM_EXTMATCH);
}

static void choose_form(struct operand *operand, const char *system, const char *type,
			const char *name, bool is_array, uint64_t size)
{
	bool is_syscall = !strcmp(system, "syscalls");

	if (!strncmp(type, "__data_loc", 10) || !strncmp(type, "__rel_loc", 9)) {
		operand->place = type[2] == 'd' ? PLACE_LOCATED : PLACE_RELATIVE;
	} else if (is_array || size < 1 || size > 8 || (size & (size - 1))) {
		operand->place = PLACE_ARRAY;
		operand->displacement = (__s64)size;
	}
	if (operand->place != PLACE_CONTEXT)
		operand->form = is_text(type) ? FORM_KERNEL_STRING : FORM_BYTES;
	else if (!strcmp(type, "const char *") && !is_syscall)
		operand->form = FORM_KERNEL_STRING;
	else if (!strcmp(type, "const char *") && (strstr(name, "name") || strstr(name, "path")))
		operand->form = FORM_USER_STRING;
	else if (strchr(type, '*') && !is_syscall)
		operand->form = FORM_POINTER;
}

/* `line` is "field:unsigned int name[2];	offset:8;	size:8;	signed:0;". */
static bool add_field(struct draft *draft, const char *system, char *line)
{
	uint64_t size = number_after(line, "\tsize:");
	struct operand operand = { .place = PLACE_CONTEXT,
				   .base = (__u16)number_after(line, "\toffset:"),
				   .size = (__u8)MIN(size, 8),
				   .width = (__u8)MIN(size, 8),
				   .is_signed = number_after(line, "\tsigned:") };
	char *end = strchrnul(line, ';');
	bool is_array = end > line && end[-1] == ']';

	*end = '\0';
	if (is_array && strrchr(line, '['))
		*strrchr(line, '[') = '\0';
	char *name = strrchr(line, ' ');

	if (!name || !strncmp(name, " common_", 8))
		return true;
	*name++ = '\0';
	choose_form(&operand, system, line, name, is_array, size);
	struct planned_field *field = draft_add(draft, name, operand);

	if (field && operand.form <= FORM_POINTER)
		field->hint = !strcmp(line, "dev_t") ? "device" : strchr(line, '*') ? "hex" : "";
	return field;
}

static bool plan_tracepoint(struct plan *plan, const struct probe_request *request,
			    const char *folder, const char *system, const char *name,
			    struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/events/%s/%s/format", folder, system, name);
	AUTO_FREE char *format = read_file(path, NULL);
	struct draft draft = { .origin = draft.name, .weight = request->options.weight };

	if (!format)
		return fail(error, "cannot read the format of %s:%s: %m", system, name);
	struct planned_site site = { .offset = number_after(format, "\nID: "),
				     .is_machine_wide =
					     !fnmatch(MACHINE_WIDE, system, FNM_EXTMATCH) };

	snprintf(draft.name, sizeof(draft.name), "%s:%s", system, name);
	for (char *rest = format, *line; (line = strsep(&rest, "\n"));) {
		if (!strncmp(line, "\tfield:", 7) && !add_field(&draft, system, line + 7)) {
			say("warning: recording only the first %d fields of %s", MAX_OPERANDS,
			    draft.name);
			break;
		}
	}
	return plan_add(plan, request, &draft, site, error);
}

bool plan_tracepoints(struct plan *plan, const struct probe_request *request, struct error *error)
{
	const char *folder = tracefs_folder(error);
	struct suggestion suggestion = { .typed = request->typed };
	bool planned = true, found = false;
	glob_t paths = { 0 };

	if (!folder)
		return false;
	AUTO_FREE char *everything = xasprintf("%s/events/*/*/", folder);

	glob(everything, GLOB_ONLYDIR, NULL, &paths);
	for (size_t i = 0; planned && i < paths.gl_pathc; i++) {
		char *rest = paths.gl_pathv[i] + strlen(folder) + strlen("/events/");
		const char *system = strsep(&rest, "/"), *name = strsep(&rest, "/");
		AUTO_FREE char *known = xasprintf("%s:%s", system, name);

		suggestion_offer(&suggestion, known);
		/* The ftrace system holds that tracer's own records, which are no tracepoints. */
		if (fnmatch(request->provider, system, 0) || fnmatch(request->name, name, 0) ||
		    !strcmp(system, "ftrace"))
			continue;
		found = true;
		planned = plan_tracepoint(plan, request, folder, system, name, error);
	}
	globfree(&paths);
	return planned &&
	       (found || fail(error, "the kernel has no tracepoint %s%s", request->typed,
			      *suggestion.text ? suggestion.text : "; is its module loaded?"));
}
