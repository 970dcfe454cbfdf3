/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The journal, writeback and async groups. */
#include "bpf/inodes.h"
#include "bpf/kernel.h"
#include "bpf/kernel_types.h"
#include "bpf/names.h"
#include "bpf/open_files.h"
#include "bpf/program.h"
#include "bpf/reading.h"
#include "bpf/returns.h"
#include "bpf/ring.h"
#include "bpf/tasks.h"
#include "bpf/trigger.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/io_uring.h"
#include "kernel/tables.h"
#include "kernel/values.h"

#define COMMIT_PROGRAM(hook, NAME, name)                                                           \
	PROGRAM("tp_btf/" hook, name)                                                              \
	{                                                                                          \
		struct journal_s *journal = (void *)arguments[0];                                  \
		struct transaction_s *transaction = (void *)arguments[1];                          \
                                                                                                   \
		if (!journal || !transaction)                                                      \
			return 0;                                                                  \
		u32 device = name_device(lket_address_of(journal->j_fs_dev));                      \
                                                                                                   \
		EMIT(NAME, name, in_task(current_task()), LKET_UNPACKED(event->device) = device,   \
		     LKET_UNPACKED(event->transaction) = transaction->t_tid);                      \
		return 0;                                                                          \
	}

COMMIT_PROGRAM("jbd2_start_commit", JOURNAL_START, journal_start)

COMMIT_PROGRAM("jbd2_end_commit", JOURNAL_END, journal_end)

PROGRAM("tp_btf/jbd2_submit_inode_data", journal_flush)
{
	u64 file = name_inode(as_number(arguments[0]));

	EMIT(JOURNAL_FLUSH, journal_flush, in_task(current_task()),
	     LKET_UNPACKED(event->file) = file);
	return 0;
}

/* The recorder's own writes are recorded too, since they may be what delays the others. */
PROGRAM("tp_btf/writeback_dirty_folio", writeback_dirty)
{
	struct address_space *mapping = (void *)arguments[1];

	if (!mapping)
		return 0;
	struct inode *inode = mapping->host;
	u64 id = unlikely(inode->i_sb->s_magic == BTRFS_SUPER_MAGIC)
			 ? id_of_inode(lket_address_of(inode))
			 : lket_file_id(inode->i_sb->s_dev, inode->i_generation, inode->i_ino, 0);
	struct lket_dirtying *last = &TABLE(dirtiers)[id % LKET_FILE_SLOTS];
	u64 pages = folio_pages((void *)lket_address_of((void *)arguments[0]));
	u64 dirtier = id + current_task()->tgid, earlier = 0;

	if (!lket_count_dirtied(last, id, dirtier, pages << settings.page_shift, &earlier) ||
	    !name_inode(lket_address_of(inode)))
		return 0;
	EMIT(WRITEBACK_DIRTY, writeback_dirty, in_any_context(), LKET_UNPACKED(event->file) = id,
	     LKET_UNPACKED(event->earlier_bytes) = earlier, last->key = dirtier);
	return 0;
}

LKET_INLINE int emit_async_submit(u64 io, u8 interface, u8 op, u64 file, u8 flags)
{
	bool will_complete = settings.sees_completions && !(flags & LKET_ASYNC_FLAG_SKIP_SUCCESS);

	WATCH(will_complete && file && FILE_SLOT(file).stored == file
		      ? begin_watch(io, LKET_TRIGGER_KIND_ASYNC, current_task()->pid)
		      : 0);
	EMIT_OFTEN(ASYNC_SUBMIT, async_submit, in_task(current_task()),
		   LKET_UNPACKED(event->io) = io, event->interface = interface, event->op = op,
		   LKET_UNPACKED(event->file) = file, event->flags = flags,
		   event->present = LKET_IS_FILE(file) * LKET_ASYNC_SUBMIT_HAS_FILE);
	return 0;
}

LKET_INLINE int submit_to_io_uring(struct io_kiocb *request)
{
	if (!is_traced(current_task()))
		return 0;
	u8 op = lket_async_op_of(request->opcode);
	u8 flags = BPF_CORE_READ_BITFIELD(request, flags) & LKET_SQE_FLAGS;
	u64 file = 0;

	if (!tables.has_seen_io_uring)
		tables.has_seen_io_uring = true;
	if (op && flags & LKET_ASYNC_FLAG_FIXED_FILE)
		file = name_file((u64)lket_fixed_file((void *)lket_address_of(request->ctx),
						      request->cqe.fd));
	else if (op)
		file = name_descriptor(current_task(), request->cqe.fd);
	return emit_async_submit(id_of(request), LKET_INTERFACE_IO_URING, op, file, flags);
}

PROGRAM("tp_btf/io_uring_submit_req", async_submit)
{
	return submit_to_io_uring((void *)arguments[0]);
}

PROGRAM("tp_btf/io_uring_submit_sqe", async_submit_by_old_name)
{
	return submit_to_io_uring((void *)arguments[0]);
}

LKET_INLINE int submit_to_aio(u64 address, u8 op, bool is_kprobe)
{
	if (!is_traced(current_task()))
		return 0;
	if (is_kprobe)
		WATCH(keep_for_return(OF_AIO, (struct kept_arguments){ address }));
	return emit_async_submit(lket_id_of_address(address), LKET_INTERFACE_AIO, op,
				 name_file((u64)LKET_PEEK((struct kiocb *)address, ki_filp)), 0);
}

FUNCTION_PROGRAM("aio_read", async_submit_aio_read)
{
	return submit_to_aio(as_number(arguments[0]), LKET_ASYNC_OP_READ, is_kprobe);
}

FUNCTION_PROGRAM("aio_write", async_submit_aio_write)
{
	return submit_to_aio(as_number(arguments[0]), LKET_ASYNC_OP_WRITE, is_kprobe);
}

/* An I/O that is refused at once never completes, and must not pass for hung. */
#define REFUSAL_PROGRAM(function)                                                                  \
	PROGRAM("fexit/" #function, watch_##function)                                              \
	{                                                                                          \
		return (int)arguments[4] ? drop_watch(id_of((void *)arguments[0])) : 0;            \
	}

REFUSAL_PROGRAM(aio_read)

REFUSAL_PROGRAM(aio_write)

#ifdef __TARGET_ARCH_arm64
#define REFUSAL_KPROBE(function)                                                                   \
	PROGRAM("kretprobe/" #function, watch_##function##_by_kprobe)                              \
	{                                                                                          \
		struct kept_arguments kept;                                                        \
                                                                                                   \
		return take_kept(OF_AIO, &kept) && (int)arguments[0]                               \
			       ? drop_watch(lket_id_of_address(kept.address))                      \
			       : 0;                                                                \
	}

REFUSAL_KPROBE(aio_read)

REFUSAL_KPROBE(aio_write)
#endif

LKET_INLINE int emit_async_complete(u64 address, s64 result)
{
	if (address)
		EMIT_OFTEN(ASYNC_COMPLETE, async_complete, in_any_context(),
			   LKET_UNPACKED(event->io) = lket_id_of_address(address),
			   LKET_UNPACKED(event->ret) = result);
	WATCH(end_watch(lket_id_of_address(address), false));
	return 0;
}

/* The hook's other arguments differ between kernels, but the request has its result too. */
PROGRAM("tp_btf/io_uring_complete", async_complete)
{
	u64 request = as_number(arguments[1]);

	return emit_async_complete(request, LKET_PEEK((struct io_kiocb *)request, cqe.res));
}

FUNCTION_PROGRAM("aio_complete_rw", async_complete_aio)
{
	return emit_async_complete(as_number(arguments[0]), arguments[1]);
}
