/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/warnings.h"

#include <inttypes.h>

static void warn_of_added_fields(string_list *warnings, const struct event_type *type)
{
	if (type->mismatched && type->fields.count == type->own_fields)
		warn(warnings,
		     "warning: %" PRIu64 " %s event%s printed bytes, but no fields are registered "
		     "for it; the bytes are kept as `undecoded`",
		     type->mismatched, type->name, PLURAL(type->mismatched));
	else if (type->mismatched)
		warn(warnings,
		     "warning: %" PRIu64 " %s event%s printed bytes that disagree with the "
		     "registered fields; those are NULL, and the bytes are kept as `undecoded`",
		     type->mismatched, type->name, PLURAL(type->mismatched));
	if (type->bare)
		warn(warnings,
		     "warning: %" PRIu64 " %s event%s printed none of the registered fields, "
		     "which are NULL",
		     type->bare, type->name, PLURAL(type->bare));
}

static void warn_of_limit(string_list *warnings, uint64_t beyond, int limit, const char *what)
{
	if (beyond)
		warn(warnings,
		     "the trace names more than %d %s; %" PRIu64 " name%s skipped, and what "
		     "depends on them is unknown",
		     limit, what, beyond, beyond == 1 ? " was" : "s were");
}

static void warn_of_order(struct trace *trace)
{
	string_list *warnings = &trace->warnings;
	const struct merge_totals *totals = trace_totals(trace);
	const char *advice =
		!trace->outline->has_pipe
			? ""
			: "; a pipe is read only once, so give the files in order, or as arguments";

	if (totals->left_out_packets)
		warn(warnings, "%" PRIu64 " packet%s left out, for coming out of order%s",
		     totals->left_out_packets, totals->left_out_packets == 1 ? " was" : "s were",
		     advice);
	if (totals->late_packets)
		warn(warnings,
		     "%" PRIu64 " packet%s came out of order, so events are not in time order and "
		     "durations may be missing%s",
		     totals->late_packets, PLURAL(totals->late_packets), advice);
}

void trace_warn(struct trace *trace)
{
	string_list *warnings = &trace->warnings;
	const struct merge_totals *totals = trace_totals(trace);
	uint64_t counted = trace->dropped + trace->skipped;

	if (trace->stop.reason == LKET_STOP_REASON_ERROR)
		warn(warnings, "the script stopped on an error, after %.6f s",
		     trace_seconds(trace, trace->latest));
	if (trace->stop.reason == LKET_STOP_REASON_DISK)
		warn(warnings, "warning: the recording ended early, to leave room on its disk");
	if (trace->dropped)
		warn(warnings,
		     "warning: the recorder dropped %" PRIu64
		     " event%s because its buffer was full",
		     trace->dropped, PLURAL(trace->dropped));
	if (trace->skipped)
		warn(warnings,
		     "warning: the kernel skipped %" PRIu64 " probe%s, whose events are lost",
		     trace->skipped, PLURAL(trace->skipped));
	if (totals->dropped > counted)
		warn(warnings,
		     "warning: the recorder lost %" PRIu64 " more events where packets are missing",
		     totals->dropped - counted);
	if (totals->late_records)
		warn(warnings,
		     "warning: %" PRIu64 " record%s came too late to be put in time order",
		     totals->late_records, PLURAL(totals->late_records));
	vector_for_each(type, &trace->types)
		warn_of_added_fields(warnings, *type);
	code_warn(&trace->code, warnings);
	warn_of_order(trace);
	warn_of_limit(warnings, trace->objects.unnamed_stacks, MAX_STACKS, "kernel stacks");
	warn_of_limit(warnings, trace->call_stacks.unnamed, MAX_CALL_STACKS, "user stacks");
	warn_of_limit(warnings, trace->objects.cgroups.unnamed, MAX_CGROUPS, "cgroups");
	warn_of_limit(warnings, trace->objects.unnamed_devices, MAX_DEVICES, "devices");
	warn_of_limit(warnings, trace->code.unnamed_binaries, MAX_BINARIES,
		      "programs and libraries");
	if (trace->undescribed)
		warn(warnings,
		     "skipped %" PRIu64
		     " record%s with no description, the first of group %d, hook %d",
		     trace->undescribed, PLURAL(trace->undescribed),
		     LKET_ID_GROUP(trace->first_undescribed),
		     LKET_ID_HOOK(trace->first_undescribed));
	if (trace->undecodable)
		warn(warnings, "skipped %" PRIu64 " record%s too short for the fields described",
		     trace->undecodable, PLURAL(trace->undecodable));
	if (totals->damaged_places > 1 || trace->gaps > 1)
		warn(warnings,
		     "in all, %" PRIu64 " bytes are damaged and %" PRIu64 " packets are missing",
		     totals->damaged_bytes, trace->missing_packets);
}
