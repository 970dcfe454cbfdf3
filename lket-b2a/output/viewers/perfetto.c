/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Perfetto trace: what goes on which track. */
#include <inttypes.h>
#include <stdio.h>

#include "format/linux_names.h"
#include "output/viewers/ftrace_bundles.h"
#include "output/viewers/path_track.h"
#include "output/viewers/request_tracks.h"
#include "reader/present.h"

#define FLOWS_KEPT 256

/* Field numbers of Perfetto's messages. */
enum {
	PACKET_SYSTEM_INFO = 45
};
enum {
	SYSTEM_UTSNAME = 1
};
enum {
	UTS_SYSNAME = 1,
	UTS_RELEASE = 3,
	UTS_MACHINE
};

struct flow {
	uint64_t id, ts, track;
};

/* A thread's requests that have ended, until it is known which call made them. */
struct submitter {
	VECTOR(struct flow) flows;
};

struct queue {
	uint64_t track;
	struct map in_driver;
};

struct perfetto {
	struct tracks tracks;
	struct bundles bundles;
	struct missing_switches missing_switches;
	struct path_track path;
	struct map submitters; /* by tid */
	struct map queues;     /* by device */
	uint64_t flows;
	bool begun, has_system_info;
};

static struct output *create(const struct output_options *options)
{
	struct writer *writer = writer_create(sizeof(struct perfetto), options);

	if (writer->is_terminal)
		error_set_usage(&writer->output.error,
				"a Perfetto trace is binary: give -o FILE.pftrace");
	return &writer->output;
}

/* The viewer reads task states by the kernel's release, so this has to come first. */
static struct tracks *tracks_of(struct perfetto *perfetto)
{
	struct tracks *tracks = &perfetto->tracks;
	const struct trace *trace = tracks->writer.output.trace;

	if (perfetto->has_system_info)
		return tracks;
	struct buffer *packet = tracks_begin_packet(tracks, PACKET_SYSTEM_INFO, 0);
	size_t begun = proto_begin(packet, SYSTEM_UTSNAME);

	proto_text(packet, UTS_SYSNAME, string_value("Linux"));
	proto_text(packet, UTS_RELEASE, string_value(trace->kernel ? trace->kernel : "6.1"));
	proto_text(packet, UTS_MACHINE, string_value(trace->machine));
	proto_end(packet, begun);
	tracks_end_packet(tracks);
	perfetto->has_system_info = true;
	return tracks;
}

/*
 * What was not submitted between `start` and `end` starts from an instant of its own. The viewer
 * takes events of one time as they were written, and a flow's start is written after its end.
 */
static void write_stray_flows(struct tracks *tracks, struct submitter *submitter, uint64_t start,
			      uint64_t end)
{
	size_t kept = 0;

	vector_for_each(flow, &submitter->flows) {
		if (flow->ts > start && flow->ts <= end) {
			submitter->flows.items[kept++] = *flow;
			continue;
		}
		track_event(tracks, INSTANT, flow->track, flow->ts - 1, string_value("submit"));
		track_flow_out(tracks, flow->id);
		tracks_end_packet(tracks);
	}
	submitter->flows.count = kept;
}

static void add_call(void *context, const struct call *call)
{
	struct perfetto *perfetto = context;
	struct tracks *tracks = tracks_of(perfetto);
	struct submitter none = { 0 }, *submitter = map_get(&perfetto->submitters, call->task.tid);
	bool is_slice = duration_of(call->start, call->end).kind;
	struct scratch scratch;
	struct value name = present_syscall(call->syscall, &scratch);

	if (!call->task.tid)
		return;
	uint64_t track = track_of_thread(tracks, &call->task);

	submitter = submitter ? submitter : &none;
	write_stray_flows(tracks, submitter, call->start, is_slice ? call->end : 0);
	track_event(tracks, is_slice ? SLICE_BEGIN : INSTANT, track,
		    call->start ? call->start : call->end,
		    name.kind ? name : string_value("syscall"));
	track_annotate(tracks, "path", text_as_value(call_path(call)));
	track_annotate(tracks, "fd", call->fd);
	track_annotate(tracks, "size", call->size);
	track_annotate(tracks, "offset", call->offset);
	track_annotate(tracks, "ret", call->result);
	track_annotate(tracks, "error", string_value(errno_name((int64_t)call->result.number)));
	vector_for_each(flow, &submitter->flows)
		track_flow_out(tracks, flow->id);
	submitter->flows.count = 0;
	tracks_end_packet(tracks);
	if (is_slice)
		track_end_slice(tracks, track, call->end);
}

static void add_span(void *context, const struct span *span, const struct operation *operation)
{
	struct tracks *tracks = tracks_of(context);

	if (!span->task.tid || !duration_of(span->start, span->end).kind)
		return;
	uint64_t track = track_of_thread(tracks, &span->task);

	if (!span->nests)
		track = track_lane(tracks, track, "spans", span->start, span->end);
	track_event(tracks, SLICE_BEGIN, track, span->start, text_as_value(span->name));
	track_annotate(tracks, "text", text_as_value(span->text));
	track_annotate(tracks, "key", span->key);
	track_annotate(tracks, "ret", span->result);
	tracks_end_packet(tracks);
	track_end_slice(tracks, track, span->end);
}

static uint64_t device_track(struct tracks *tracks, uint32_t device)
{
	struct scratch scratch;
	struct value name = present_device(tracks->writer.output.trace, device, &scratch);

	return track_named(tracks, 0, name.kind ? name : string_value("no disk"));
}

static uint64_t start_flow(struct perfetto *perfetto, const struct transfer *transfer)
{
	struct submitter *submitter = map_get(&perfetto->submitters, transfer->submitter.tid);

	if (!submitter) {
		submitter = NEW(struct submitter);
		map_put(&perfetto->submitters, transfer->submitter.tid, submitter);
	}
	if (submitter->flows.count == FLOWS_KEPT)
		write_stray_flows(&perfetto->tracks, submitter, 1, 0);
	vector_push(&submitter->flows,
		    (struct flow){ ++perfetto->flows, transfer->start,
				   track_of_thread(&perfetto->tracks, &transfer->submitter) });
	return perfetto->flows;
}

/* Returns the lane, with the packet of the slice's beginning still open. */
static uint64_t begin_transfer(struct perfetto *perfetto, const struct transfer *transfer)
{
	struct tracks *tracks = tracks_of(perfetto);
	uint64_t lane = track_lane(tracks, device_track(tracks, transfer->device), "requests",
				   transfer->start, transfer->end);
	uint64_t flow = transfer->submitter.tid ? start_flow(perfetto, transfer) : 0;

	track_event(tracks, SLICE_BEGIN, lane, transfer->start,
		    string_value(op_name(transfer->op)));
	track_annotate(tracks, "sector", transfer->sector);
	track_annotate(tracks, "bytes", signed_value(transfer->bytes));
	track_annotate(tracks, "comm", identity_comm(&transfer->submitter));
	track_annotate(tracks, "path", text_as_value(transfer->path));
	track_annotate(tracks, "error", string_value(errno_name(transfer->error)));
	if (flow)
		track_flow_in(tracks, flow);
	return lane;
}

static void add_request(void *context, const struct request *request)
{
	struct tracks *tracks = &((struct perfetto *)context)->tracks;

	if (!request->transfer.timed)
		return;
	uint64_t lane = begin_transfer(context, &request->transfer);

	track_annotate(tracks, "queue_ns",
		       unsigned_value(request->first_issue - request->transfer.start));
	track_annotate(tracks, "device_ns",
		       unsigned_value(request->transfer.end - request->last_issue));
	track_annotate(tracks, "attempts", unsigned_value(request->attempts));
	tracks_end_packet(tracks);
	track_end_slice(tracks, lane, request->transfer.end);
}

static void add_layer(void *context, const struct layer *layer)
{
	struct tracks *tracks = &((struct perfetto *)context)->tracks;

	if (!layer->transfer.timed)
		return;
	uint64_t lane = begin_transfer(context, &layer->transfer);

	tracks_end_packet(tracks);
	track_end_slice(tracks, lane, layer->transfer.end);
}

static void count_in_driver(struct perfetto *perfetto, const struct event *event, bool enters)
{
	uint64_t device = event->values[event_type_number(event->type, "device")].number;
	uint64_t request = event->values[event_type_number(event->type, "request")].number;
	struct queue *queue = map_get(&perfetto->queues, device);

	if (event->values[event_type_number(event->type, "remaining")].number)
		return;
	if (!queue) {
		/* The viewer lists counters apart from their parents. */
		struct scratch scratch;
		struct value disk = present_device(perfetto->tracks.writer.output.trace,
						   (uint32_t)device, &scratch);
		AUTO_FREE char *name = xasprintf("queue depth of %.*s", (int)disk.size,
						 disk.kind ? disk.text : "");

		queue = NEW(struct queue);
		queue->track = track_counter(
			&perfetto->tracks, device_track(&perfetto->tracks, (uint32_t)device), name);
		map_put(&perfetto->queues, device, queue);
	}
	if (enters ? !map_put(&queue->in_driver, request, queue)
		   : !!map_remove(&queue->in_driver, request))
		track_count(&perfetto->tracks, queue->track, event->ts, queue->in_driver.count);
}

static void add_loss(struct perfetto *perfetto, const struct event *event)
{
	if (event->cpu != LKET_NO_CPU)
		bundles_add_loss(&perfetto->bundles, &perfetto->tracks, event->cpu);
	/* A request whose end is lost would be counted for ever. */
	map_for_each(slot, &perfetto->queues)
		map_free(&((struct queue *)slot->value)->in_driver, NULL);
}

static uint64_t track_for(struct tracks *tracks, const struct event *event)
{
	char name[32];

	if (event->loss)
		return track_named(tracks, 0, string_value("lost events"));
	if (event->task->is.tid && event->context != LKET_IN_SOFTIRQ &&
	    event->context != LKET_IN_HARDIRQ)
		return track_of_thread(tracks, &event->task->is);
	snprintf(name, sizeof(name),
		 event->cpu == LKET_NO_CPU ? "events" : "events on CPU %" PRIu32, event->cpu);
	return track_named(tracks, 0, string_value(name));
}

static void add_instant(struct tracks *tracks, const struct event *event)
{
	struct scratch scratch;

	track_event(tracks, INSTANT, track_for(tracks, event), event->ts,
		    string_value(event->type->name));
	for (size_t i = 0; i < event->type->fields.count; i++)
		if (field_is_shown(&event->type->fields.items[i]))
			track_annotate(tracks, event->type->fields.items[i].name,
				       present(tracks->writer.output.trace, event, i, &scratch));
	track_annotate(tracks, "undecoded", event->undecoded);
	tracks_end_packet(tracks);
}

/* Returns whether the event shows in some other form than an instant. */
static bool add_built_in(struct perfetto *perfetto, const struct event *event)
{
	switch (event->cpu == LKET_NO_CPU ? 0 : event->type->id) {
	case LKET_ID_TSKDISPATCH_CTXSWITCH:
		bundles_add_switch(&perfetto->bundles, &perfetto->tracks, event);
		return true;
	case LKET_ID_TSKDISPATCH_WAKEUP:
		bundles_add_wakeup(&perfetto->bundles, &perfetto->tracks, event);
		return true;
	case LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST:
		count_in_driver(perfetto, event, true);
		return true;
	case LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST:
	case LKET_ID_BLOCK_REQUEUE:
		count_in_driver(perfetto, event, false);
		return true;
	case LKET_ID_SYSCALL_ENTRY:
	case LKET_ID_SYSCALL_RETURN:
	case LKET_ID_TSKDISPATCH_CPUIDLE:
	case LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST:
		return true;
	default:
		return event->type->id == LKET_ID_PROCESS_SNAPSHOT ||
		       LKET_ID_GROUP(event->type->id) == LKET_ID_GROUP(LKET_ID_BLOCK_QUEUE);
	}
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct perfetto *perfetto = (struct perfetto *)output;
	struct tracks *tracks = tracks_of(perfetto);
	struct task_switch made_up[2];
	size_t count =
		missing_switches_find(&perfetto->missing_switches, output->trace, event, made_up);

	for (size_t i = 0; i < count; i++)
		bundles_add_made_up(&perfetto->bundles, tracks, event->cpu, &made_up[i]);
	if (event->loss)
		add_loss(perfetto, event);
	if (output->trace->is_original || !add_built_in(perfetto, event) ||
	    event->type->fields.count > event->type->own_fields)
		add_instant(tracks, event);
}

/* Waits are explained only for a listener that takes operations. */
static void skip_operation(void *context, const struct operation *operation)
{
}

static void add_path_part(void *context, const struct identity *thread,
			  const struct path_part *part)
{
	path_track_add(&((struct perfetto *)context)->path, tracks_of(context), thread, part);
}

static void add_service_request(void *context, const struct service_request *request)
{
	request_tracks_add(tracks_of(context), request);
}

static void begin_trace(struct output *output)
{
	struct perfetto *perfetto = (struct perfetto *)output;

	if (perfetto->begun)
		error_set_usage(&output->error,
				"a Perfetto file holds one trace; convert each by itself");
	perfetto->begun = true;
	output->results = (struct listener){ .context = perfetto,
					     .call = add_call,
					     .span = add_span,
					     .request = add_request,
					     .layer = add_layer,
					     .operation = skip_operation,
					     .service_request = add_service_request,
					     .path_part = add_path_part };
}

static void end_trace(struct output *output)
{
	struct perfetto *perfetto = (struct perfetto *)output;

	path_track_finish(&perfetto->path, tracks_of(perfetto));
	bundles_finish(&perfetto->bundles, tracks_of(perfetto));
	map_for_each(slot, &perfetto->submitters) {
		write_stray_flows(&perfetto->tracks, slot->value, 1, 0);
		free(((struct submitter *)slot->value)->flows.items);
	}
	map_for_each(slot, &perfetto->queues)
		map_free(&((struct queue *)slot->value)->in_driver, NULL);
	map_free(&perfetto->submitters, free);
	map_free(&perfetto->queues, free);
	missing_switches_free(&perfetto->missing_switches);
	tracks_finish(&perfetto->tracks);
}

const struct output_format perfetto_format = {
	.name = "perfetto",
	.extensions = " .pftrace .perfetto-trace ",
	.summary = "a timeline for the Perfetto viewer",
	.create = create,
	.close = writer_close,
	.destroy = writer_destroy,
	.begin_trace = begin_trace,
	.event = write_event,
	.end_trace = end_trace,
};
