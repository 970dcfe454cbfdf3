/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/program_table.h"

#include <string.h>

#include "common/memory.h"
#include "format/generated/events.h"

/* For hooks of the block layer that read a SCSI command. */
#define SCSI_LAYER "tp_btf/scsi_dispatch_cmd_start"

#define WITH_KPROBE(name, ...)                                                                     \
	{ name, __VA_ARGS__ },                                                                     \
	{                                                                                          \
		name "_by_kprobe", __VA_ARGS__, .alternative_to = (name)                           \
	}

/* For a function that takes the place of a tracepoint which older kernels lack. */
#define AT_ENTRY(name, event)                                                                      \
	{ name "_at_entry", event, .alternative_to = (name) },                                     \
	{                                                                                          \
		name "_at_entry_by_kprobe", event, .alternative_to = (name),                       \
						   .yields_to = name "_at_entry"                   \
	}

static const struct program_row rows[] = {
	{ "follow_new_task", .role = KEEPS_TABLES },
	{ "follow_rename", .role = KEEPS_TABLES },
	{ "follow_exec", .role = KEEPS_TABLES },
	{ "follow_queue", .role = KEEPS_TABLES },
	{ "follow_remap", .role = KEEPS_TABLES },
	{ "follow_return", .role = KEEPS_TABLES },
	{ "list_tasks", .role = WALKS_TASKS },
	{ "note_thread_states", .role = WALKS_TASKS },
	{ "note_holders", .role = WALKS_TASKS },
	{ "stack_at_entry", .role = TAKES_STACKS, .is_for_stacks = true },
	{ "stack_at_return", .role = TAKES_STACKS, .is_for_stacks = true },
	{ "stack_at_switch", .role = TAKES_STACKS, .is_for_stacks = true, .is_atomic = true },
	{ "sample_cpu", .role = SAMPLES_CPUS, .is_for_stacks = true },
	{ "stack_of_sleepers", .role = WALKS_TASKS, .is_for_stacks = true },
	{ "probe_in_user", .role = PROBES_USER_CODE },
	{ "probe_in_kernel", .role = PROBES_TRACEPOINTS },
	{ "syscall_entry", LKET_ID_SYSCALL_ENTRY },
	{ "syscall_return", LKET_ID_SYSCALL_RETURN },
	{ "syscall_blocked", LKET_ID_SYSCALL_BLOCKED, .is_atomic = true },
	{ "process_execve", LKET_ID_PROCESS_EXECVE },
	{ "process_fork", LKET_ID_PROCESS_FORK },
	{ "process_exit", LKET_ID_PROCESS_EXIT },
	{ "process_rename", LKET_ID_PROCESS_RENAME },
	{ "tskdispatch_ctxswitch", LKET_ID_TSKDISPATCH_CTXSWITCH, .is_atomic = true },
	{ "follow_move", LKET_ID_TSKDISPATCH_CTXSWITCH, .is_relied_on = true, .is_optional = true,
	  .may_nest = true },
	{ "tskdispatch_cpuidle", LKET_ID_TSKDISPATCH_CPUIDLE, .is_atomic = true },
	{ "tskdispatch_wakeup", LKET_ID_TSKDISPATCH_WAKEUP, .is_atomic = true },
	{ "tskdispatch_wakeup_new", LKET_ID_TSKDISPATCH_WAKEUP, .is_atomic = true },
	{ "pagefault", LKET_ID_PAGEFAULT },
	{ "pagefault_by_kprobe", LKET_ID_PAGEFAULT, .alternative_to = "pagefault" },
	{ "pagefault_end_at_entry", LKET_ID_PAGEFAULT_END, .alternative_to = "pagefault_end" },
	{ "pagefault_by_kernel", LKET_ID_PAGEFAULT },
	WITH_KPROBE("pagefault_end", LKET_ID_PAGEFAULT_END),
	{ "signal_send", LKET_ID_SIGNAL_SEND },
	{ "signal_deliver", LKET_ID_SIGNAL_DELIVER },
	{ "ioscheduler_elv_next_request", LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST },
	{ "ioscheduler_elv_add_request", LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST },
	{ "ioscheduler_elv_completed_request", LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST },
	{ "block_member", LKET_ID_BLOCK_MEMBER },
	{ "block_absorb", LKET_ID_BLOCK_ABSORB },
	{ "block_requeue", LKET_ID_BLOCK_REQUEUE },
	{ "block_queue", LKET_ID_BLOCK_QUEUE },
	WITH_KPROBE("block_throttle", LKET_ID_BLOCK_THROTTLE),
	{ "block_getrq", LKET_ID_BLOCK_GETRQ },
	{ "block_merge", LKET_ID_BLOCK_MERGE },
	{ "block_merge_in_front", LKET_ID_BLOCK_MERGE },
	{ "block_split", LKET_ID_BLOCK_SPLIT },
	{ "block_remap", LKET_ID_BLOCK_REMAP },
	{ "block_complete", LKET_ID_BLOCK_COMPLETE },
	WITH_KPROBE("block_suspend", LKET_ID_BLOCK_SUSPEND),
	WITH_KPROBE("block_resume", LKET_ID_BLOCK_RESUME),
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
	{ "async_submit_by_old_name", LKET_ID_ASYNC_SUBMIT, .alternative_to = "async_submit" },
	WITH_KPROBE("async_submit_aio_read", LKET_ID_ASYNC_SUBMIT),
	WITH_KPROBE("async_submit_aio_write", LKET_ID_ASYNC_SUBMIT),
	WITH_KPROBE("watch_aio_read", LKET_ID_ASYNC_SUBMIT, .is_for_trigger = true),
	WITH_KPROBE("watch_aio_write", LKET_ID_ASYNC_SUBMIT, .is_for_trigger = true),
	{ "async_complete", LKET_ID_ASYNC_COMPLETE },
	WITH_KPROBE("async_complete_aio", LKET_ID_ASYNC_COMPLETE),
	{ "lock_wait", LKET_ID_LOCK_WAIT, .also_for = LKET_ID_LOCK_END, .may_nest = true,
	  .is_atomic = true },
	{ "lock_wait_flock", LKET_ID_LOCK_WAIT },
	{ "lock_wait_posix", LKET_ID_LOCK_WAIT },
	{ "lock_wait_lease", LKET_ID_LOCK_WAIT },
	{ "lock_end", LKET_ID_LOCK_END, .also_for = LKET_ID_LOCK_WAIT, .may_nest = true,
	  .is_atomic = true },
	{ "memory_reclaim_direct", LKET_ID_MEMORY_RECLAIM },
	{ "memory_reclaim_end_direct", LKET_ID_MEMORY_RECLAIM_END },
	{ "memory_reclaim_cgroup", LKET_ID_MEMORY_RECLAIM },
	{ "memory_reclaim_end_cgroup", LKET_ID_MEMORY_RECLAIM_END },
	{ "memory_reclaim_node", LKET_ID_MEMORY_RECLAIM, .is_optional = true },
	{ "memory_reclaim_end_node", LKET_ID_MEMORY_RECLAIM_END, .is_optional = true },
	{ "memory_reclaim_compaction", LKET_ID_MEMORY_RECLAIM, .is_optional = true },
	{ "memory_reclaim_end_compaction", LKET_ID_MEMORY_RECLAIM_END, .is_optional = true },
	{ "memory_refault", LKET_ID_MEMORY_REFAULT },
	{ "quota_throttle", LKET_ID_QUOTA_THROTTLE, .is_atomic = true },
	{ "interrupt_hard_entry", LKET_ID_INTERRUPT_TIME, .is_atomic = true },
	{ "interrupt_hard_exit", LKET_ID_INTERRUPT_TIME, .is_atomic = true },
	{ "interrupt_timer_entry", LKET_ID_INTERRUPT_TIME, .is_atomic = true },
	{ "interrupt_timer_exit", LKET_ID_INTERRUPT_TIME, .is_atomic = true },
	{ "interrupt_soft_entry", LKET_ID_INTERRUPT_TIME, .is_relied_on = true,
	  .also_for = LKET_ID_INTERRUPT_DELIVERY },
	{ "interrupt_soft_exit", LKET_ID_INTERRUPT_TIME, .is_relied_on = true,
	  .also_for = LKET_ID_INTERRUPT_DELIVERY },
	{ "interrupt_delivery", LKET_ID_INTERRUPT_DELIVERY, .may_nest = true, .is_atomic = true },
	{ "tcp_connect", LKET_ID_TCP_CONNECT, .may_nest = true },
	{ "tcp_retransmit", LKET_ID_TCP_RETRANSMIT },
	WITH_KPROBE("udp_send", LKET_ID_UDP_SEND),
	WITH_KPROBE("udp_send_v6", LKET_ID_UDP_SEND, .is_optional = true),
	{ "socket_state", LKET_ID_SOCKET_STATE, .may_nest = true },
	WITH_KPROBE("socket_accept", LKET_ID_SOCKET_STATE, .is_optional = true),
	{ "socket_arrive", LKET_ID_SOCKET_ARRIVE },
	AT_ENTRY("socket_arrive", LKET_ID_SOCKET_ARRIVE),
	{ "socket_read", LKET_ID_SOCKET_READ },
	{ "socket_read_unix", LKET_ID_SOCKET_READ, .may_nest = true },
	{ "socket_send", LKET_ID_SOCKET_SEND },
	AT_ENTRY("socket_send", LKET_ID_SOCKET_SEND),
	{ "failure_signal", LKET_ID_FAILURE_SIGNAL },
	{ "failure_oom", LKET_ID_FAILURE_OOM },
	{ "failure_connection", LKET_ID_FAILURE_CONNECTION, .may_nest = true },
	{ "failure_drop", LKET_ID_FAILURE_DROP, .may_nest = true },
	WITH_KPROBE("failure_conntrack", LKET_ID_FAILURE_CONNTRACK),
	{ "memory_shortage_direct", LKET_ID_MEMORY_SHORTAGE, .may_nest = true },
	{ "memory_shortage_background", LKET_ID_MEMORY_SHORTAGE, .may_nest = true },
	{ "memory_shortage_cgroup", LKET_ID_MEMORY_SHORTAGE, .may_nest = true },
	{ "freezer_freeze", LKET_ID_FREEZER_FREEZE },
	{ "work_queued", LKET_ID_WORK_START, .may_nest = true, .is_atomic = true },
	{ "work_start", LKET_ID_WORK_START, .may_nest = true },
	{ "sunrpc_begin", LKET_ID_SUNRPC_BEGIN },
	{ "sunrpc_transmit", LKET_ID_SUNRPC_TRANSMIT },
	{ "sunrpc_end", LKET_ID_SUNRPC_END },
	{ "sunrpc_serve", LKET_ID_SUNRPC_SERVE },
	{ "sunrpc_reply", LKET_ID_SUNRPC_REPLY },
	{ "nfs_read", LKET_ID_NFS_READ },
	{ "nfs_write", LKET_ID_NFS_WRITE },
	{ "nfs_commit", LKET_ID_NFS_COMMIT },
	{ "nfsd_read", LKET_ID_NFSD_READ },
	{ "nfsd_write", LKET_ID_NFSD_WRITE },
};

const struct program_row *program_table_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(rows[i].name, name))
			return &rows[i];
	return NULL;
}
