/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CTF 1.8 folder. CTF has no NULL, so each set of fields that occurs is an event class. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "output/viewers/ctf_metadata.h"
#include "output/viewers/missing_switches.h"
#include "output/writer.h"

#define PACKET_SIZE (48 << 10)
#define MAX_CLASSES 65536

/* In the id of a CPU's second stream. A switch is found missing later than it happened. */
#define MADE_UP (1u << 30)

struct ctf_stream {
	struct ctf_packet packet;
	struct buffer events;
};

struct ctf {
	struct output output;
	struct destination destination;
	size_t traces;
	char folder[32]; /* of this trace, within the destination */

	struct map streams, classes, named_devices;
	VECTOR(struct ctf_naming) namings; /* by the type's index */
	struct buffer descriptions;
	struct ctf_event renamed;
	struct missing_switches missing_switches;
	uint64_t moved;
};

static struct output *create(const struct output_options *options)
{
	struct ctf *ctf = NEW(struct ctf);

	destination_open_folder(&ctf->destination, options, &ctf->output.error);
	return &ctf->output;
}

static void check(struct ctf *ctf, bool succeeded)
{
	if (!succeeded)
		error_set(&ctf->output.error, "cannot write %s: %m", ctf->destination.path);
}

/* Files are opened for each write, because there may be more CPUs than descriptors. */
static void append(struct ctf *ctf, const char *name, const void *head, size_t head_size,
		   struct buffer *body)
{
	AUTO_FREE char *path = xasprintf("%s/%s", ctf->folder, name);
	int fd = openat(ctf->destination.fd, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (fd >= 0 && !lseek(fd, 0, SEEK_END))
		privacy_apply(&ctf->destination.privacy, fd, NULL);
	check(ctf,
	      fd >= 0 && write_all(fd, head, head_size) && write_all(fd, body->bytes, body->size));
	check(ctf, fd < 0 || !close(fd));
	body->size = 0;
}

static void write_packet(struct ctf *ctf, struct ctf_stream *stream)
{
	struct ctf_packet *packet = &stream->packet;
	bool has_cpu = packet->stream_class == CTF_ON_CPU;
	size_t header_size = has_cpu ? sizeof(*packet) : offsetof(struct ctf_packet, cpu);
	AUTO_FREE char *name = has_cpu ? xasprintf("cpu%" PRIu32 "%s", packet->cpu,
						   packet->stream & MADE_UP ? "-made-up" : "")
				       : xstrdup("recorder");

	packet->content_bits = packet->packet_bits = 8 * (header_size + stream->events.size);
	append(ctf, name, packet, header_size, &stream->events);
	packet->begin = packet->end;
}

static struct ctf_stream *stream_at(struct ctf *ctf, uint32_t id, uint32_t cpu, uint64_t ts)
{
	struct ctf_stream *stream = map_get(&ctf->streams, id);

	if (!stream) {
		stream = NEW(struct ctf_stream);
		stream->packet =
			(struct ctf_packet){ .magic = CTF_MAGIC,
					     .stream_class = cpu == LKET_NO_CPU ? CTF_ON_NO_CPU
										: CTF_ON_CPU,
					     .stream = id,
					     .begin = ts,
					     .cpu = cpu };
		map_put(&ctf->streams, id, stream);
	}
	ctf->moved += ts < stream->packet.end;
	stream->packet.end = MAX(stream->packet.end, ts);
	return stream;
}

static uint64_t key_of(uint64_t key, const struct ctf_field fields[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		key = lket_mix(key, fields[i].value.kind + 1u);
	return key;
}

static void add_fields(struct buffer *events, const struct ctf_field fields[], size_t count,
		       size_t number_size)
{
	for (const struct ctf_field *field = fields; field < fields + count; field++) {
		char *at = buffer_reserve(events, ESCAPED_SIZE(field->value.size + 2));

		if (value_is_number(&field->value)) {
			at = mempcpy(at, &field->value.number, number_size);
		} else if (field->value.kind) {
			at = field->value.kind == VALUE_TEXT
				     ? put_escaped(at, field->value, ESCAPE_DATA)
				     : put_hex_bytes(at, field->value);
			*at++ = '\0';
		}
		buffer_commit(events, at);
	}
}

/* Writes `ctf->renamed`. `origin` tells apart the types that have one name. */
static void add_event(struct ctf *ctf, struct ctf_stream *stream, uint64_t origin,
		      const struct ctf_field context[], size_t context_count)
{
	const struct ctf_event *event = &ctf->renamed;
	uint64_t key = map_text_key(2 * origin + stream->packet.stream_class, event->name,
				    strlen(event->name));

	key = key_of(key_of(key, context, context_count), event->fields, event->count);
	uint32_t *id = map_get(&ctf->classes, key);

	if (!id) {
		id = NEW(uint32_t);
		*id = (uint32_t)ctf->classes.count;
		map_put(&ctf->classes, key, id);
		ctf_describe_event(&ctf->descriptions, *id, stream->packet.stream_class, context,
				   context_count, event);
		if (*id == MAX_CLASSES)
			error_set(&ctf->output.error,
				  "the trace needs more than %d CTF event classes", MAX_CLASSES);
	}
	buffer_add(&stream->events, &(struct ctf_event_header){ *id, stream->packet.end },
		   sizeof(struct ctf_event_header));
	add_fields(&stream->events, context, context_count, 4);
	add_fields(&stream->events, event->fields, event->count, 8);
}

static void name_device(struct ctf *ctf, struct ctf_stream *stream, uint32_t number)
{
	struct ctf_event *event = &ctf->renamed;

	if (!number || map_put(&ctf->named_devices, number, ctf))
		return;
	snprintf(event->name, sizeof(event->name), "lttng_statedump_block_device");
	event->fields[0] = (struct ctf_field){ "dev", signed_value(number) };
	event->fields[1] = (struct ctf_field){ "diskname", present_device(ctf->output.trace, number,
									  event->scratch) };
	event->count = 2;
	add_event(ctf, stream, MAX_EVENT_TYPES, event->fields, 0);
}

static void add_made_up(struct ctf *ctf, uint32_t cpu, const struct task_switch *made_up)
{
	struct ctf_stream *stream = stream_at(ctf, cpu | MADE_UP, cpu, made_up->ts);
	const struct identity *previous = &made_up->previous, *next = &made_up->next;
	const struct ctf_field fields[] = {
		{ "prev_comm", text_value(previous->comm, previous->comm_size) },
		{ "prev_tid", signed_value(previous->tid) },
		{ "prev_prio", signed_value((int64_t)(made_up->previous_priority - 100)) },
		{ "prev_state", signed_value(previous->tid != 0) },
		{ "next_comm", text_value(next->comm, next->comm_size) },
		{ "next_tid", signed_value(next->tid) },
		{ "next_prio", signed_value((int64_t)(made_up->next_priority - 100)) },
		{ "made_up", signed_value(1) },
	};

	snprintf(ctf->renamed.name, sizeof(ctf->renamed.name), "sched_switch");
	memcpy(ctf->renamed.fields, fields, sizeof(fields));
	ctf->renamed.count = ARRAY_SIZE(fields);
	add_event(ctf, stream, MAX_EVENT_TYPES, fields, 0);
	if (stream->events.size >= PACKET_SIZE)
		write_packet(ctf, stream);
}

static void write_event(struct output *output, const struct event *event, const struct notes *notes)
{
	struct ctf *ctf = (struct ctf *)output;
	struct ctf_stream *stream = stream_at(ctf, event->cpu, event->cpu, event->ts);
	const struct event_type *type = event->type;
	const struct identity *task = &event->task->is;
	const struct ctf_field context[] = { { "pid", identity_pid(task) },
					     { "tid", identity_tid(task) },
					     { "ppid", identity_ppid(task) },
					     { "procname", identity_comm(task) },
					     { "context", present_context(event->context) } };
	struct task_switch made_up[2];
	size_t count = missing_switches_find(&ctf->missing_switches, output->trace, event, made_up);

	for (size_t i = 0; i < count; i++)
		add_made_up(ctf, event->cpu, &made_up[i]);
	while (ctf->namings.count <= type->index)
		vector_push(&ctf->namings,
			    ctf_naming_of(output->trace,
					  output->trace->types.items[ctf->namings.count]));
	const struct ctf_naming *naming = &ctf->namings.items[type->index];

	/* A reader finds a loss as the difference between two packets. */
	if (event->loss && event->loss->count.kind) {
		write_packet(ctf, stream);
		stream->packet.discarded += event->loss->count.number;
	}
	if (naming->renaming &&
	    LKET_ID_GROUP(type->id) == LKET_ID_GROUP(LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST))
		name_device(ctf, stream,
			    (uint32_t)event->values[event_type_number(type, "device")].number);
	ctf_rename(output->trace, naming, event, &ctf->renamed);
	add_event(ctf, stream, type->index, context, ARRAY_SIZE(context));
	if (stream->events.size >= PACKET_SIZE)
		write_packet(ctf, stream);
}

/* A folder for each trace. A trace that stays alone moves up at the end. */
static void begin_trace(struct output *output)
{
	struct ctf *ctf = (struct ctf *)output;

	snprintf(ctf->folder, sizeof(ctf->folder), "trace%zu", ++ctf->traces);
	int fd = mkdirat(ctf->destination.fd, ctf->folder, 0700)
			 ? -1
			 : openat(ctf->destination.fd, ctf->folder,
				  O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	check(ctf, fd >= 0);
	if (fd >= 0) {
		privacy_apply(&ctf->destination.privacy, fd, NULL);
		close(fd);
	}
}

static void end_trace(struct output *output)
{
	struct ctf *ctf = (struct ctf *)output;
	struct buffer head = { 0 };

	map_for_each(slot, &ctf->streams) {
		struct ctf_stream *stream = slot->value;

		if (stream->events.size)
			write_packet(ctf, stream);
		buffer_free(&stream->events);
	}
	ctf_describe_trace(&head, output->trace);
	append(ctf, "metadata", head.bytes, head.size, &ctf->descriptions);
	if (ctf->moved)
		say("warning: CTF cannot go back in time, so %" PRIu64 " event%s a later time",
		    ctf->moved, ctf->moved == 1 ? " has" : "s have");
	buffer_free(&head);
	map_free(&ctf->streams, free);
	map_free(&ctf->classes, free);
	missing_switches_free(&ctf->missing_switches);
	map_free(&ctf->named_devices, NULL);
	ctf->namings.count = ctf->moved = 0;
}

static void close_folder(struct output *output)
{
	struct ctf *ctf = (struct ctf *)output;

	if (output_failed(output) || ctf->traces > 1) {
		destination_close(&ctf->destination, &output->error);
		return;
	}
	AUTO_FREE char *only = xasprintf("%s/%s", ctf->destination.temporary, ctf->folder);
	const struct output_place *place = &ctf->destination.place;

	check(ctf, !renameat(place->folder, only, place->folder, place->name));
	destination_discard(&ctf->destination);
}

static void destroy(struct output *output)
{
	struct ctf *ctf = (struct ctf *)output;

	buffer_free(&ctf->descriptions);
	free(ctf->namings.items);
	free(ctf);
}

const struct output_format ctf_format = {
	.name = "ctf",
	.extensions = " .ctf ",
	.summary = "a folder for babeltrace2 and Trace Compass",
	.shows_only_events = true,
	.create = create,
	.close = close_folder,
	.destroy = destroy,
	.begin_trace = begin_trace,
	.event = write_event,
	.end_trace = end_trace,
};
