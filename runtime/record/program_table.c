/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/program_table.h"

#include <string.h>

#include "common/memory.h"
#include "events.h"

/* For hooks of the block layer that read a SCSI command. */
#define SCSI_LAYER "tp_btf/scsi_dispatch_cmd_start"

static const struct program_row rows[] = {
	{ "follow_new_task", .role = KEEPS_TABLES },
	{ "follow_rename", .role = KEEPS_TABLES },
	{ "follow_exec", .role = KEEPS_TABLES },
	{ "list_tasks", .role = WALKS_TASKS },
	{ "note_thread_states", .role = WALKS_TASKS },
	{ "probe_in_user", .role = PROBES_USER_CODE },
	{ "probe_in_kernel", .role = PROBES_TRACEPOINTS },
	{ "syscall_entry", LKET_ID_SYSCALL_ENTRY },
	{ "syscall_return", LKET_ID_SYSCALL_RETURN },
	{ "process_execve", LKET_ID_PROCESS_EXECVE },
	{ "process_fork", LKET_ID_PROCESS_FORK },
	{ "process_exit", LKET_ID_PROCESS_EXIT },
	{ "process_rename", LKET_ID_PROCESS_RENAME },
	{ "tskdispatch_ctxswitch", LKET_ID_TSKDISPATCH_CTXSWITCH },
	{ "tskdispatch_cpuidle", LKET_ID_TSKDISPATCH_CPUIDLE },
	{ "tskdispatch_wakeup", LKET_ID_TSKDISPATCH_WAKEUP },
	{ "tskdispatch_wakeup_new", LKET_ID_TSKDISPATCH_WAKEUP },
	{ "pagefault", LKET_ID_PAGEFAULT },
	{ "pagefault_by_kernel", LKET_ID_PAGEFAULT },
	{ "pagefault_end", LKET_ID_PAGEFAULT_END },
	{ "signal_send", LKET_ID_SIGNAL_SEND },
	{ "signal_deliver", LKET_ID_SIGNAL_DELIVER },
	{ "ioscheduler_elv_next_request", LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST },
	{ "ioscheduler_elv_add_request", LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST },
	{ "ioscheduler_elv_completed_request", LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST },
	{ "block_member", LKET_ID_BLOCK_MEMBER },
	{ "block_absorb", LKET_ID_BLOCK_ABSORB },
	{ "block_requeue", LKET_ID_BLOCK_REQUEUE },
	{ "block_queue", LKET_ID_BLOCK_QUEUE },
	{ "block_throttle", LKET_ID_BLOCK_THROTTLE },
	{ "block_getrq", LKET_ID_BLOCK_GETRQ },
	{ "block_merge", LKET_ID_BLOCK_MERGE },
	{ "block_merge_in_front", LKET_ID_BLOCK_MERGE },
	{ "block_split", LKET_ID_BLOCK_SPLIT },
	{ "block_remap", LKET_ID_BLOCK_REMAP },
	{ "block_complete", LKET_ID_BLOCK_COMPLETE },
	{ "block_suspend", LKET_ID_BLOCK_SUSPEND },
	{ "block_resume", LKET_ID_BLOCK_RESUME },
	{ "scsi_ioentry", LKET_ID_SCSI_IOENTRY, .needs = SCSI_LAYER },
	{ "scsi_iocompleted", LKET_ID_SCSI_IOCOMPLETED, .needs = SCSI_LAYER },
	{ "scsi_iodispatching", LKET_ID_SCSI_IODISPATCHING },
	{ "scsi_iodone", LKET_ID_SCSI_IODONE },
	{ "scsi_timeout", LKET_ID_SCSI_TIMEOUT },
	{ "scsi_refused", LKET_ID_SCSI_REFUSED },
	{ "netdev_receive", LKET_ID_NETDEV_RECEIVE },
	{ "netdev_transmit", LKET_ID_NETDEV_TRANSMIT },
	{ "cpufreq_change", LKET_ID_CPUFREQ_CHANGE },
	{ "journal_start", LKET_ID_JOURNAL_START },
	{ "journal_end", LKET_ID_JOURNAL_END },
	{ "journal_flush", LKET_ID_JOURNAL_FLUSH },
	{ "writeback_dirty", LKET_ID_WRITEBACK_DIRTY },
	{ "async_submit", LKET_ID_ASYNC_SUBMIT },
	{ "async_submit_by_old_name", LKET_ID_ASYNC_SUBMIT, .stands_in_for = "async_submit" },
	{ "async_submit_aio_read", LKET_ID_ASYNC_SUBMIT },
	{ "async_submit_aio_write", LKET_ID_ASYNC_SUBMIT },
	{ "watch_aio_read", LKET_ID_ASYNC_SUBMIT, .is_for_trigger = true },
	{ "watch_aio_write", LKET_ID_ASYNC_SUBMIT, .is_for_trigger = true },
	{ "async_complete", LKET_ID_ASYNC_COMPLETE },
	{ "async_complete_aio", LKET_ID_ASYNC_COMPLETE },
};

const struct program_row *program_table_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(rows[i].name, name))
			return &rows[i];
	return NULL;
}
