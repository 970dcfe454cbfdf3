/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scsi group. */
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/tasks.h"
#include "bpf/transfers.h"
#include "format/generated/events.h"
#include "kernel/scsi.h"
#include "kernel/values.h"

/*
 * A command follows its request in memory. The verifier allows no step from one to the other, so
 * both are read as plain addresses.
 */
__noinline int read_command(struct lket_scsi_ioentry *fields, u64 address)
{
	struct scsi_cmnd *command = (void *)address;
	struct request *rq = lket_request_of(command);
	struct block_device *disk = LKET_PEEK(rq, q, disk, part0);
	struct io io = { .id = lket_id_of_address((u64)rq),
			 .sector = LKET_PEEK(rq, __sector),
			 .bytes = LKET_PEEK(rq, __data_len),
			 .flags = is_flush_step(LKET_PEEK(rq, rq_flags)) * LKET_IO_SEQUENCED };
	struct lket_scsi_ioentry *event = fields;

	io.device = disk ? name_device((u64)disk) : 0;
	classify(&io, LKET_PEEK(rq, cmd_flags));
	if (!event || !IS_WANTED(io))
		return false;
	FILL_IO(request);
	lket_read_command(event, command);
	return true;
}

/* Every SCSI event begins with the fields of scsi.ioentry. */
#define EMIT_COMMAND(NAME, name, address, ...)                                                     \
	do {                                                                                       \
		struct lket_scsi_ioentry fields __attribute__((aligned(8))) = { 0 };               \
                                                                                                   \
		if (read_command(&fields, address))                                                \
			EMIT(NAME, name, in_any_context(),                                         \
			     bpf_probe_read_kernel(&event->present,                                \
						   sizeof(fields) - sizeof(fields.header),         \
						   &fields.present),                               \
			     __VA_ARGS__);                                                         \
	} while (0)

LKET_INLINE u64 command_of(struct request *typed)
{
	return (u64)lket_command_of((void *)lket_address_of(typed));
}

PROGRAM("tp_btf/block_rq_issue", scsi_ioentry)
{
	u64 command = command_of((void *)arguments[0]);

	if (command)
		EMIT_COMMAND(SCSI_IOENTRY, scsi_ioentry, command, (void)0);
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_start", scsi_iodispatching)
{
	struct scsi_cmnd *command = (void *)arguments[0];

	/* Some verifiers take every argument of a module's tracepoint for one that may be NULL. */
	if (!command)
		return 0;
	EMIT_COMMAND(SCSI_IODISPATCHING, scsi_iodispatching, lket_address_of(command),
		     LKET_UNPACKED(event->buffer) = id_of(command->sdb.table.sgl),
		     event->present |=
		     command->sdb.length ? LKET_SCSI_IODISPATCHING_HAS_BUFFER : 0);
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_done", scsi_iodone)
{
	struct scsi_cmnd *command = (void *)arguments[0];
	u8 sense[LKET_SENSE_PREFIX] = { 0 };

	if (!command)
		return 0;
	if (command->result)
		bpf_probe_read_kernel(sense, sizeof(sense), command->sense_buffer);
	EMIT_COMMAND(SCSI_IODONE, scsi_iodone, lket_address_of(command),
		     lket_fill_outcome(event, command->result, sense));
	return 0;
}

PROGRAM("tp_btf/block_rq_complete", scsi_iocompleted)
{
	struct request *rq = (void *)arguments[0];
	u64 command = command_of(rq);
	u32 bytes = arguments[2] < rq->__data_len ? arguments[2] : rq->__data_len;
	u8 status = arguments[1];

	if (command && lket_was_dispatched(rq))
		EMIT_COMMAND(SCSI_IOCOMPLETED, scsi_iocompleted, command,
			     LKET_UNPACKED(event->bytes) = bytes,
			     LKET_UNPACKED(event->error) = block_error(status));
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_timeout", scsi_timeout)
{
	EMIT_COMMAND(SCSI_TIMEOUT, scsi_timeout, as_number(arguments[0]), (void)0);
	return 0;
}

PROGRAM("tp_btf/scsi_dispatch_cmd_error", scsi_refused)
{
	EMIT_COMMAND(SCSI_REFUSED, scsi_refused, as_number(arguments[0]), (void)0);
	return 0;
}
