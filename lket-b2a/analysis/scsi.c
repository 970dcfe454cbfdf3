/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/scsi.h"

#include "analysis/requests.h"
#include "reader/present.h"

enum {
	HOST = IO_MORE,
	CHANNEL,
	TARGET,
	LUN,
	OPCODE,
	RESULT,
	STATUS,
	HOST_STATUS,
	SENSE_KEY,
	ASC,
	ASCQ
};

struct open_command {
	struct command result;
	struct text *opcode;
};

static struct value named(struct analysis *analysis, struct fields fields, int position,
			  struct scratch *scratch)
{
	if (!field_value(fields, position)->kind)
		return NULL_VALUE;
	return present(analysis->trace, fields.event, fields.indexes[position], scratch);
}

static struct open_request *note_request(struct analysis *analysis, struct fields fields)
{
	struct open_request *request = map_get(&analysis->requests, field_number(fields, IO_ID));

	if (request)
		note_owner(analysis, &request->result.is.submitter);
	return request;
}

static void report(struct analysis *analysis, struct open_command *open)
{
	if (!open)
		return;
	analysis->unpaired.scsi += !open->result.outcome;
	open->result.opcode = text_as_value(open->opcode);
	NOTIFY(&analysis->listener, command, &open->result);
	transfer_release(&open->result.is);
	text_release(open->opcode);
	free(open);
}

static void on_dispatch(struct analysis *analysis, struct fields fields)
{
	const struct open_request *request = note_request(analysis, fields);
	struct open_command *open = NEW(struct open_command);
	struct scratch scratch;

	open->result = (struct command){ .is = transfer_of(fields),
					 .request = field_number(fields, IO_ID),
					 .host = field_number(fields, HOST),
					 .channel = field_number(fields, CHANNEL),
					 .target = field_number(fields, TARGET),
					 .lun = field_number(fields, LUN) };
	open->opcode = blame_word(&analysis->blames, named(analysis, fields, OPCODE, &scratch));
	if (request) {
		transfer_inherit(&open->result.is, &request->result.is);
		open->result.is.partition = request->result.is.partition;
	}
	report(analysis, map_put(&analysis->commands, open->result.request, open));
}

/* `ending` has the outcome and what the device said. `trouble` is NULL if all went well. */
static void end(struct analysis *analysis, struct fields fields, struct command ending,
		struct value trouble)
{
	struct open_request *request = note_request(analysis, fields);
	struct open_command *open = map_remove(&analysis->commands, field_number(fields, IO_ID));
	bool after_timeout = request && request->carriage.timed_out;

	/* The driver may still answer a command that was given up. */
	if (request && trouble.kind && !after_timeout)
		text_replace(&request->carriage.trouble, blame_word(&analysis->blames, trouble));
	if (!open) {
		analysis->unpaired.scsi += !after_timeout;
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
	command->is.end = fields.event->ts;
	command->is.timed = command->is.end >= command->is.start &&
			    !losses_since(&analysis->losses, SUBJECT_BLOCK, command->is.start);
	analysis->notes.duration =
		number_if(command->is.timed, command->is.end - command->is.start);
	report(analysis, open);
}

static void on_done(struct analysis *analysis, struct fields fields)
{
	struct scratch scratch[3];
	struct command ending = { .outcome = "done",
				  .result = *field_value(fields, RESULT),
				  .status = named(analysis, fields, STATUS, &scratch[0]),
				  .host_status = named(analysis, fields, HOST_STATUS, &scratch[1]),
				  .sense_key = named(analysis, fields, SENSE_KEY, &scratch[2]),
				  .asc = *field_value(fields, ASC),
				  .ascq = *field_value(fields, ASCQ) };

	end(analysis, fields, ending,
	    !ending.result.number		? NULL_VALUE
	    : ending.sense_key.kind		? ending.sense_key
	    : field_number(fields, HOST_STATUS) ? ending.host_status
						: ending.status);
}

static void on_timeout(struct analysis *analysis, struct fields fields)
{
	end(analysis, fields, (struct command){ .outcome = "timeout" }, string_value("timeout"));
	struct open_request *request = note_request(analysis, fields);

	if (request)
		request->carriage.timed_out = true;
}

static void on_refused(struct analysis *analysis, struct fields fields)
{
	end(analysis, fields, (struct command){ .outcome = "refused" },
	    string_value("adapter busy"));
}

static void on_other(struct analysis *analysis, struct fields fields)
{
	if (!note_request(analysis, fields) &&
	    analysis->last_request == field_number(fields, IO_ID))
		note_owner(analysis, &analysis->last_submitter);
}

void scsi_finish(struct analysis *analysis)
{
	map_for_each(slot, &analysis->commands)
		report(analysis, slot->value);
	map_free(&analysis->commands, NULL);
}

#define COMMAND_FIELDS "request", TRANSFER_FIELDS, "host", "channel", "target", "lun", "opcode"

const struct handler scsi_handlers[] = {
	{ "scsi.iodispatching", on_dispatch, { COMMAND_FIELDS } },
	{ "scsi.iodone",
	  on_done,
	  { COMMAND_FIELDS, "result", "status", "host_status", "sense_key", "asc", "ascq" } },
	{ "scsi.timeout", on_timeout, { "request" } },
	{ "scsi.refused", on_refused, { "request" } },
	{ "scsi.ioentry", on_other, { "request" } },
	{ "scsi.iocompleted", on_other, { "request" } },
	{ 0 },
};
