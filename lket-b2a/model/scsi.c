/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/scsi.h"

#include "reader/present.h"

struct open_command {
	struct command result;
	struct text *opcode;
};

static struct value named(struct scsi *scsi, struct fields fields, enum field_name name,
			  struct scratch *scratch)
{
	size_t index = field_index(fields, name);

	return fields.event->values[index].kind
		       ? present(scsi->feed->trace, fields.event, index, scratch)
		       : NULL_VALUE;
}

static const struct open_request *note_request(struct scsi *scsi, struct fields fields)
{
	const struct open_request *request = requests_find(scsi->requests, NUMBER(fields, request));

	if (request)
		note_owner(scsi->feed, &request->result.transfer.submitter);
	return request;
}

static void report(struct scsi *scsi, struct open_command *open)
{
	if (!open)
		return;
	scsi->feed->unpaired.scsi += !open->result.outcome;
	open->result.opcode = text_as_value(open->opcode);
	hook_run(&scsi->ended, &open->result);
	transfer_release(&open->result.transfer);
	text_release(open->opcode);
	free(open);
}

static void on_dispatch(void *context, struct fields fields)
{
	struct scsi *scsi = context;
	const struct open_request *request = note_request(scsi, fields);
	struct open_command *open = NEW(struct open_command);
	struct scratch scratch;

	open->result = (struct command){ .transfer = transfer_of(fields),
					 .request = NUMBER(fields, request),
					 .host = NUMBER(fields, host),
					 .channel = NUMBER(fields, channel),
					 .target = NUMBER(fields, target),
					 .lun = NUMBER(fields, lun) };
	open->opcode = text_create(named(scsi, fields, NAMED_opcode, &scratch));
	if (request) {
		transfer_inherit(&open->result.transfer, &request->result.transfer);
		open->result.transfer.partition = request->result.transfer.partition;
	}
	report(scsi, map_put(&scsi->in_flight, open->result.request, open));
}

/* `ending` has the outcome and what the device said. `trouble` is NULL if all went well. */
static void end(struct scsi *scsi, struct fields fields, struct command ending,
		struct value trouble, bool is_timeout)
{
	const struct open_request *request = note_request(scsi, fields);
	struct open_command *open = map_remove(&scsi->in_flight, NUMBER(fields, request));
	bool after_timeout = request && request->service.timed_out;

	requests_note_trouble(scsi->requests, NUMBER(fields, request), trouble, is_timeout);
	/* The driver may still answer a command that was given up. */
	if (!open) {
		scsi->feed->unpaired.scsi += !after_timeout;
		return;
	}
	struct command *command = &open->result;

	command->outcome = ending.outcome;
	command->result = ending.result;
	command->status = ending.status;
	command->host_status = ending.host_status;
	command->sense_key = ending.sense_key;
	command->asc = ending.asc;
	command->ascq = ending.ascq;
	command->transfer.end = fields.event->ts;
	command->transfer.timed =
		command->transfer.end >= command->transfer.start &&
		!losses_since(scsi->losses, SUBJECT_BLOCK, command->transfer.start);
	scsi->feed->notes.duration =
		number_if(command->transfer.timed, command->transfer.end - command->transfer.start);
	report(scsi, open);
}

static void on_done(void *context, struct fields fields)
{
	struct scsi *scsi = context;
	struct scratch scratch[3];
	struct command ending = { .outcome = "done",
				  .result = VALUE(fields, result),
				  .status = named(scsi, fields, NAMED_status, &scratch[0]),
				  .host_status =
					  named(scsi, fields, NAMED_host_status, &scratch[1]),
				  .sense_key = named(scsi, fields, NAMED_sense_key, &scratch[2]),
				  .asc = VALUE(fields, asc),
				  .ascq = VALUE(fields, ascq) };

	end(scsi, fields, ending,
	    !ending.result.number	  ? NULL_VALUE
	    : ending.sense_key.kind	  ? ending.sense_key
	    : NUMBER(fields, host_status) ? ending.host_status
					  : ending.status,
	    false);
}

static void on_timeout(void *scsi, struct fields fields)
{
	end(scsi, fields, (struct command){ .outcome = "timeout" }, string_value("timeout"), true);
}

static void on_refused(void *scsi, struct fields fields)
{
	end(scsi, fields, (struct command){ .outcome = "refused" }, string_value("adapter busy"),
	    false);
}

static void on_other(void *context, struct fields fields)
{
	struct scsi *scsi = context;
	const struct identity *submitter =
		requests_submitter(scsi->requests, NUMBER(fields, request));

	if (submitter)
		note_owner(scsi->feed, submitter);
}

void scsi_finish(struct scsi *scsi)
{
	map_for_each(slot, &scsi->in_flight)
		report(scsi, slot->value);
	map_free(&scsi->in_flight, NULL);
}

struct scsi *scsi_create(struct feed *feed, const struct losses *losses, struct requests *requests)
{
	static const struct subscription events[] = {
		{ LKET_ID_SCSI_IODISPATCHING, on_dispatch },
		{ LKET_ID_SCSI_IODONE, on_done },
		{ LKET_ID_SCSI_TIMEOUT, on_timeout },
		{ LKET_ID_SCSI_REFUSED, on_refused },
		{ LKET_ID_SCSI_IOENTRY, on_other },
		{ LKET_ID_SCSI_IOCOMPLETED, on_other },
		{ 0 },
	};
	struct scsi *scsi = NEW(struct scsi);

	*scsi = (struct scsi){ .feed = feed, .losses = losses, .requests = requests };
	feed_subscribe(feed, events, scsi);
	return scsi;
}

void scsi_destroy(struct scsi *scsi)
{
	free(scsi->ended.items);
	free(scsi);
}
