/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records the submission and completion of io_uring and aio. */
#ifndef LKET_MODULE_ASYNC_H
#define LKET_MODULE_ASYNC_H

#include "format/generated/events.h"
#include "kernel/io_uring.h"
#include "kernel/values.h"
#include "module/access.h"
#include "module/function_probes.h"
#include "module/names.h"
#include "module/open_event.h"
#include "module/scope.h"
#include "module/stream.h"

static void lket_open_async_submit(struct lket_stream *stream, void *io, u8 interface, u8 op,
				   u64 file, u8 flags)
{
	struct lket_async_submit *event = lket_open(stream, LKET_ID_ASYNC_SUBMIT, sizeof(*event));

	event->io = lket_id_of(io);
	event->interface = interface;
	event->op = op;
	event->file = file;
	event->flags = flags;
	event->present = !!file * LKET_ASYNC_SUBMIT_HAS_FILE;
}

static void lket_open_async_complete(void *io, s64 result)
{
	struct lket_async_complete *event =
		lket_open(lket_enter(), LKET_ID_ASYNC_COMPLETE, sizeof(*event));

	event->io = lket_id_of(io);
	event->ret = result;
}

static void lket_submit_aio(struct kiocb *io, u8 op)
{
	if (!lket_is_traced(current))
		return;
	struct lket_stream *stream = lket_enter();

	lket_open_async_submit(stream, io, LKET_INTERFACE_AIO, op,
			       lket_name_file(stream, io->ki_filp), 0);
}

static void lket_submit_io_uring(struct io_kiocb *request)
{
	struct lket_stream *stream = lket_enter();
	u8 op = lket_async_op_of(request->opcode);
	u8 flags = (__force u64)request->flags & LKET_SQE_FLAGS;
	u64 id = 0;

	if (op && flags & LKET_ASYNC_FLAG_FIXED_FILE) {
		struct file *file = lket_fixed_file(request->ctx, request->cqe.fd);

		id = file ? lket_name_file(stream, file) : 0;
	} else if (op) {
		id = lket_name_descriptor(stream, request->cqe.fd);
	}
	lket_open_async_submit(stream, request, LKET_INTERFACE_IO_URING, op, id, flags);
}

#define LKET_AIO_PROBE(name, id, statement)                                                        \
	static void lket_on_##name(unsigned long io, unsigned long result)                         \
	{                                                                                          \
		statement;                                                                         \
	}                                                                                          \
	static struct lket_function_probe lket_##name##_probe = { .event = id,                     \
								  .function = #name,               \
								  .on_entry = lket_on_##name }

LKET_AIO_PROBE(aio_read, LKET_ID_ASYNC_SUBMIT, lket_submit_aio((void *)io, LKET_ASYNC_OP_READ));
LKET_AIO_PROBE(aio_write, LKET_ID_ASYNC_SUBMIT, lket_submit_aio((void *)io, LKET_ASYNC_OP_WRITE));
LKET_AIO_PROBE(aio_complete_rw, LKET_ID_ASYNC_COMPLETE,
	       lket_open_async_complete((void *)io, result));

#endif
