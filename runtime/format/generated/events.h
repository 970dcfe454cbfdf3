/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generated from runtime/format/catalog by `make generate`. Do not edit. */
/* clang-format off */
#ifndef LKET_EVENTS_H
#define LKET_EVENTS_H

#include "format/framing.h"

enum lket_loss_reason {
	LKET_LOSS_REASON_BUFFER_FULL = 1,
	LKET_LOSS_REASON_SKIPPED = 2,
	LKET_LOSS_REASON_DAMAGED = 3,
	LKET_LOSS_REASON_CUT = 4,
	LKET_LOSS_REASON_UNATTACHED = 5,
};

enum lket_stop_reason {
	LKET_STOP_REASON_ENDED = 0,
	LKET_STOP_REASON_DURATION = 1,
	LKET_STOP_REASON_SIGNAL = 2,
	LKET_STOP_REASON_DISK = 3,
	LKET_STOP_REASON_ERROR = 4,
};

enum lket_task_state {
	LKET_TASK_STATE_RUNNABLE = 0,
	LKET_TASK_STATE_SLEEPING = 1,
	LKET_TASK_STATE_UNINTERRUPTIBLE = 2,
	LKET_TASK_STATE_STOPPED = 3,
	LKET_TASK_STATE_DEAD = 4,
	LKET_TASK_STATE_IDLE = 5,
};

enum lket_file_type {
	LKET_FILE_TYPE_OTHER = 0,
	LKET_FILE_TYPE_PIPE = 1,
	LKET_FILE_TYPE_CHARACTER_DEVICE = 2,
	LKET_FILE_TYPE_DIRECTORY = 4,
	LKET_FILE_TYPE_BLOCK_DEVICE = 6,
	LKET_FILE_TYPE_REGULAR = 8,
	LKET_FILE_TYPE_LINK = 10,
	LKET_FILE_TYPE_SOCKET = 12,
};

enum lket_op {
	LKET_OP_READ = 0,
	LKET_OP_WRITE = 1,
	LKET_OP_FLUSH = 2,
	LKET_OP_DISCARD = 3,
	LKET_OP_SECURE_ERASE = 4,
	LKET_OP_WRITE_ZEROES = 5,
	LKET_OP_ZONE_APPEND = 6,
	LKET_OP_ZONE = 7,
	LKET_OP_PASSTHROUGH = 8,
};

enum lket_scsi_state {
	LKET_SCSI_STATE_CREATED = 1,
	LKET_SCSI_STATE_RUNNING = 2,
	LKET_SCSI_STATE_CANCEL = 3,
	LKET_SCSI_STATE_DELETED = 4,
	LKET_SCSI_STATE_QUIESCE = 5,
	LKET_SCSI_STATE_OFFLINE = 6,
	LKET_SCSI_STATE_TRANSPORT_OFFLINE = 7,
	LKET_SCSI_STATE_BLOCKED = 8,
	LKET_SCSI_STATE_CREATED_BLOCKED = 9,
};

enum lket_direction {
	LKET_DIRECTION_BIDIRECTIONAL = 0,
	LKET_DIRECTION_TO_DEVICE = 1,
	LKET_DIRECTION_FROM_DEVICE = 2,
	LKET_DIRECTION_NONE = 3,
};

enum lket_scsi_opcode {
	LKET_SCSI_OPCODE_TEST_UNIT_READY = 0,
	LKET_SCSI_OPCODE_REQUEST_SENSE = 3,
	LKET_SCSI_OPCODE_READ_6 = 8,
	LKET_SCSI_OPCODE_WRITE_6 = 10,
	LKET_SCSI_OPCODE_INQUIRY = 18,
	LKET_SCSI_OPCODE_MODE_SELECT = 21,
	LKET_SCSI_OPCODE_MODE_SENSE = 26,
	LKET_SCSI_OPCODE_START_STOP = 27,
	LKET_SCSI_OPCODE_READ_CAPACITY = 37,
	LKET_SCSI_OPCODE_READ_10 = 40,
	LKET_SCSI_OPCODE_WRITE_10 = 42,
	LKET_SCSI_OPCODE_VERIFY = 47,
	LKET_SCSI_OPCODE_SYNCHRONIZE_CACHE = 53,
	LKET_SCSI_OPCODE_WRITE_SAME = 65,
	LKET_SCSI_OPCODE_UNMAP = 66,
	LKET_SCSI_OPCODE_GET_EVENT_STATUS = 74,
	LKET_SCSI_OPCODE_MODE_SENSE_10 = 90,
	LKET_SCSI_OPCODE_VARIABLE_LENGTH = 127,
	LKET_SCSI_OPCODE_ATA_16 = 133,
	LKET_SCSI_OPCODE_READ_16 = 136,
	LKET_SCSI_OPCODE_WRITE_16 = 138,
	LKET_SCSI_OPCODE_SYNCHRONIZE_CACHE_16 = 145,
	LKET_SCSI_OPCODE_WRITE_SAME_16 = 147,
	LKET_SCSI_OPCODE_SERVICE_ACTION_IN_16 = 158,
	LKET_SCSI_OPCODE_REPORT_LUNS = 160,
	LKET_SCSI_OPCODE_MAINTENANCE_IN = 163,
	LKET_SCSI_OPCODE_READ_12 = 168,
	LKET_SCSI_OPCODE_WRITE_12 = 170,
};

enum lket_scsi_status {
	LKET_SCSI_STATUS_GOOD = 0,
	LKET_SCSI_STATUS_CHECK_CONDITION = 2,
	LKET_SCSI_STATUS_CONDITION_MET = 4,
	LKET_SCSI_STATUS_BUSY = 8,
	LKET_SCSI_STATUS_RESERVATION_CONFLICT = 24,
	LKET_SCSI_STATUS_TASK_SET_FULL = 40,
	LKET_SCSI_STATUS_ACA_ACTIVE = 48,
	LKET_SCSI_STATUS_TASK_ABORTED = 64,
};

enum lket_host_status {
	LKET_HOST_STATUS_OK = 0,
	LKET_HOST_STATUS_NO_CONNECT = 1,
	LKET_HOST_STATUS_BUS_BUSY = 2,
	LKET_HOST_STATUS_TIME_OUT = 3,
	LKET_HOST_STATUS_BAD_TARGET = 4,
	LKET_HOST_STATUS_ABORT = 5,
	LKET_HOST_STATUS_PARITY = 6,
	LKET_HOST_STATUS_ERROR = 7,
	LKET_HOST_STATUS_RESET = 8,
	LKET_HOST_STATUS_SOFT_ERROR = 11,
	LKET_HOST_STATUS_RETRY = 12,
	LKET_HOST_STATUS_REQUEUE = 13,
	LKET_HOST_STATUS_TRANSPORT_DISRUPTED = 14,
	LKET_HOST_STATUS_TRANSPORT_FAILFAST = 15,
	LKET_HOST_STATUS_TRANSPORT_MARGINAL = 20,
};

enum lket_sense_key {
	LKET_SENSE_KEY_NO_SENSE = 0,
	LKET_SENSE_KEY_RECOVERED_ERROR = 1,
	LKET_SENSE_KEY_NOT_READY = 2,
	LKET_SENSE_KEY_MEDIUM_ERROR = 3,
	LKET_SENSE_KEY_HARDWARE_ERROR = 4,
	LKET_SENSE_KEY_ILLEGAL_REQUEST = 5,
	LKET_SENSE_KEY_UNIT_ATTENTION = 6,
	LKET_SENSE_KEY_DATA_PROTECT = 7,
	LKET_SENSE_KEY_BLANK_CHECK = 8,
	LKET_SENSE_KEY_VENDOR_SPECIFIC = 9,
	LKET_SENSE_KEY_COPY_ABORTED = 10,
	LKET_SENSE_KEY_ABORTED_COMMAND = 11,
	LKET_SENSE_KEY_VOLUME_OVERFLOW = 13,
	LKET_SENSE_KEY_MISCOMPARE = 14,
};

enum lket_protocol {
	LKET_PROTOCOL_IPV4 = 2048,
	LKET_PROTOCOL_ARP = 2054,
	LKET_PROTOCOL_VLAN = 33024,
	LKET_PROTOCOL_IPV6 = 34525,
	LKET_PROTOCOL_LLDP = 35020,
};

enum lket_signal {
	LKET_SIGNAL_SIGHUP = 1,
	LKET_SIGNAL_SIGINT = 2,
	LKET_SIGNAL_SIGQUIT = 3,
	LKET_SIGNAL_SIGILL = 4,
	LKET_SIGNAL_SIGTRAP = 5,
	LKET_SIGNAL_SIGABRT = 6,
	LKET_SIGNAL_SIGBUS = 7,
	LKET_SIGNAL_SIGFPE = 8,
	LKET_SIGNAL_SIGKILL = 9,
	LKET_SIGNAL_SIGUSR1 = 10,
	LKET_SIGNAL_SIGSEGV = 11,
	LKET_SIGNAL_SIGUSR2 = 12,
	LKET_SIGNAL_SIGPIPE = 13,
	LKET_SIGNAL_SIGALRM = 14,
	LKET_SIGNAL_SIGTERM = 15,
	LKET_SIGNAL_SIGSTKFLT = 16,
	LKET_SIGNAL_SIGCHLD = 17,
	LKET_SIGNAL_SIGCONT = 18,
	LKET_SIGNAL_SIGSTOP = 19,
	LKET_SIGNAL_SIGTSTP = 20,
	LKET_SIGNAL_SIGTTIN = 21,
	LKET_SIGNAL_SIGTTOU = 22,
	LKET_SIGNAL_SIGURG = 23,
	LKET_SIGNAL_SIGXCPU = 24,
	LKET_SIGNAL_SIGXFSZ = 25,
	LKET_SIGNAL_SIGVTALRM = 26,
	LKET_SIGNAL_SIGPROF = 27,
	LKET_SIGNAL_SIGWINCH = 28,
	LKET_SIGNAL_SIGIO = 29,
	LKET_SIGNAL_SIGPWR = 30,
	LKET_SIGNAL_SIGSYS = 31,
};

enum lket_disposition {
	LKET_DISPOSITION_DEFAULT = 0,
	LKET_DISPOSITION_IGNORED = 1,
	LKET_DISPOSITION_HANDLED = 2,
};

enum lket_trigger_kind {
	LKET_TRIGGER_KIND_REQUEST = 0,
	LKET_TRIGGER_KIND_SYSCALL = 1,
	LKET_TRIGGER_KIND_FAULT = 2,
	LKET_TRIGGER_KIND_ASYNC = 3,
	LKET_TRIGGER_KIND_SPAN = 4,
	LKET_TRIGGER_KIND_SERVICE_REQUEST = 5,
};

enum lket_interface {
	LKET_INTERFACE_IO_URING = 0,
	LKET_INTERFACE_AIO = 1,
};

enum lket_async_op {
	LKET_ASYNC_OP_OTHER = 0,
	LKET_ASYNC_OP_READ = 1,
	LKET_ASYNC_OP_WRITE = 2,
	LKET_ASYNC_OP_FSYNC = 3,
};

enum lket_lock_kind {
	LKET_LOCK_KIND_MUTEX = 0,
	LKET_LOCK_KIND_RWSEM_READ = 1,
	LKET_LOCK_KIND_RWSEM_WRITE = 2,
	LKET_LOCK_KIND_SEMAPHORE = 3,
	LKET_LOCK_KIND_RT_MUTEX = 4,
	LKET_LOCK_KIND_PERCPU_RWSEM = 5,
	LKET_LOCK_KIND_FLOCK = 6,
	LKET_LOCK_KIND_POSIX = 7,
	LKET_LOCK_KIND_OFD = 8,
	LKET_LOCK_KIND_LEASE = 9,
};

enum lket_guarded {
	LKET_GUARDED_OTHER = 0,
	LKET_GUARDED_INODE = 1,
	LKET_GUARDED_ADDRESS_SPACE = 2,
	LKET_GUARDED_FILE_SYSTEM = 3,
};

enum lket_reclaim_kind {
	LKET_RECLAIM_KIND_DIRECT = 0,
	LKET_RECLAIM_KIND_NODE = 1,
	LKET_RECLAIM_KIND_COMPACTION = 2,
	LKET_RECLAIM_KIND_CGROUP_MAX = 3,
	LKET_RECLAIM_KIND_CGROUP_HIGH = 4,
	LKET_RECLAIM_KIND_CGROUP = 5,
};

enum lket_interrupt_kind {
	LKET_INTERRUPT_KIND_HARD = 0,
	LKET_INTERRUPT_KIND_SOFT = 1,
	LKET_INTERRUPT_KIND_STEAL = 2,
};

enum lket_socket_role {
	LKET_SOCKET_ROLE_UNKNOWN = 0,
	LKET_SOCKET_ROLE_CLIENT = 1,
	LKET_SOCKET_ROLE_SERVER = 2,
};

enum lket_channel_kind {
	LKET_CHANNEL_KIND_PIPE = 0,
	LKET_CHANNEL_KIND_UNIX = 1,
	LKET_CHANNEL_KIND_TERMINAL = 2,
	LKET_CHANNEL_KIND_TCP = 3,
	LKET_CHANNEL_KIND_UDP = 4,
};

enum lket_stop_kind {
	LKET_STOP_KIND_SIGNAL = 0,
	LKET_STOP_KIND_DEBUGGER = 1,
	LKET_STOP_KIND_FREEZER = 2,
};

enum lket_code_kind {
	LKET_CODE_KIND_PROGRAM = 0,
	LKET_CODE_KIND_LIBRARY = 1,
	LKET_CODE_KIND_RUNTIME = 2,
	LKET_CODE_KIND_REMARK = 3,
};

enum lket_transport {
	LKET_TRANSPORT_TCP = 6,
	LKET_TRANSPORT_UDP = 17,
};

enum lket_drop_reason {
	LKET_DROP_REASON_NETFILTER = 1,
	LKET_DROP_REASON_SOCKET_BUFFER = 2,
	LKET_DROP_REASON_SOCKET_FILTER = 3,
	LKET_DROP_REASON_RP_FILTER = 4,
	LKET_DROP_REASON_NO_ROUTE = 5,
	LKET_DROP_REASON_NEIGHBOUR = 6,
	LKET_DROP_REASON_QDISC = 7,
	LKET_DROP_REASON_TC_FILTER = 8,
	LKET_DROP_REASON_CGROUP_FILTER = 9,
	LKET_DROP_REASON_CPU_BACKLOG = 10,
	LKET_DROP_REASON_IPSEC_POLICY = 11,
	LKET_DROP_REASON_TOO_BIG = 12,
	LKET_DROP_REASON_CHECKSUM = 13,
};

enum lket_io {
	LKET_IO_SYNC = 1,
	LKET_IO_META = 2,
	LKET_IO_FUA = 4,
	LKET_IO_PREFLUSH = 8,
	LKET_IO_READAHEAD = 16,
	LKET_IO_SEQUENCED = 32,
};

enum lket_async_flag {
	LKET_ASYNC_FLAG_FIXED_FILE = 1,
	LKET_ASYNC_FLAG_DRAIN = 2,
	LKET_ASYNC_FLAG_LINK = 4,
	LKET_ASYNC_FLAG_HARDLINK = 8,
	LKET_ASYNC_FLAG_ASYNC = 16,
	LKET_ASYNC_FLAG_BUFFER_SELECT = 32,
	LKET_ASYNC_FLAG_SKIP_SUCCESS = 64,
};

enum lket_channel_flag {
	LKET_CHANNEL_FLAG_CLIENT = 1,
	LKET_CHANNEL_FLAG_IN_EVENT_LOOP = 2,
	LKET_CHANNEL_FLAG_ONLY_SOCKET = 4,
	LKET_CHANNEL_FLAG_CONNECTING = 8,
	LKET_CHANNEL_FLAG_ASKED = 16,
	LKET_CHANNEL_FLAG_READABLE = 32,
	LKET_CHANNEL_FLAG_UNSENT = 64,
	LKET_CHANNEL_FLAG_RETRANSMITTING = 128,
	LKET_CHANNEL_FLAG_WINDOW_CLOSED = 256,
	LKET_CHANNEL_FLAG_IN_QDISC = 512,
	LKET_CHANNEL_FLAG_DOWNLOAD = 1024,
	LKET_CHANNEL_FLAG_STOPPED = 2048,
};

enum lket_end_flag {
	LKET_END_FLAG_SERVER = 1,
	LKET_END_FLAG_UNIX = 2,
	LKET_END_FLAG_UNREAD = 4,
	LKET_END_FLAG_FULL = 8,
	LKET_END_FLAG_FINISHED = 16,
	LKET_END_FLAG_CONNECTING = 32,
	LKET_END_FLAG_OPENED = 64,
	LKET_END_FLAG_ACCEPTED = 128,
	LKET_END_FLAG_CLOSED = 256,
	LKET_END_FLAG_UNACCEPTED = 512,
	LKET_END_FLAG_WILDCARD = 1024,
	LKET_END_FLAG_ABSTRACT = 2048,
	LKET_END_FLAG_TAKEN = 4096,
};

#define LKET_ID_DESCRIBE LKET_ID(1, 1)
struct lket_describe {
	struct lket_record header;
	__u16 event;
	/* then STRING name */
	/* then STRING types */
	/* then STRING names */
	/* then STRING hints */
} LKET_PACKED;

#define LKET_ID_EXTEND LKET_ID(1, 2)
struct lket_extend {
	struct lket_record header;
	__u16 event;
	/* then STRING name */
	/* then STRING types */
	/* then STRING names */
	/* then STRING hints */
} LKET_PACKED;

#define LKET_ID_BEGIN LKET_ID(1, 3)
struct lket_begin {
	struct lket_record header;
	__u64 started;
	__s64 realtime_offset;
	__u32 cpus;
	__u32 target;
	/* then STRING recorder */
	/* then STRING host */
	/* then STRING kernel */
	/* then STRING machine */
} LKET_PACKED;

#define LKET_ID_END LKET_ID(1, 4)
struct lket_end {
	struct lket_record header;
	__u32 streams;
} LKET_PACKED;

#define LKET_ID_STREAM_COUNT LKET_ID(1, 5)
struct lket_stream_count {
	struct lket_record header;
	__u32 cpu;
	__u64 packets;
} LKET_PACKED;

#define LKET_ID_LOSS LKET_ID(1, 6)
#define LKET_LOSS_HAS_COUNT 1
#define LKET_LOSS_HAS_UNTIL 2
#define LKET_LOSS_HAS_EVENT 4
struct lket_loss {
	struct lket_record header;
	__u8 present;
	__u8 reason;
	__u64 count;
	__u64 until;
	__u16 event;
} LKET_PACKED;

#define LKET_ID_TASK LKET_ID(1, 7)
struct lket_task {
	struct lket_record header;
	__u32 tid;
	__u32 pid;
	__u32 ppid;
	__u64 started;
	/* then TEXT comm */
} LKET_PACKED;

#define LKET_ID_DEVICE LKET_ID(1, 8)
struct lket_device {
	struct lket_record header;
	__u32 device;
	__u32 disk;
	__u32 depth;
	__u32 partition;
	/* then TEXT disk_name */
	/* then TEXT scheduler */
} LKET_PACKED;

#define LKET_ID_FILE LKET_ID(1, 9)
struct lket_file {
	struct lket_record header;
	__u64 file;
	__u32 device;
	__u64 inode;
	__u8 type;
	/* then TEXT path */
	/* then UINT32 file_system */
	/* then UINT32 special_device */
} LKET_PACKED;

#define LKET_ID_PRINT LKET_ID(1, 10)
struct lket_print {
	struct lket_record header;
	/* then TEXT text */
} LKET_PACKED;

#define LKET_ID_MISSING LKET_ID(1, 11)
struct lket_missing {
	struct lket_record header;
	/* then STRING name */
	/* then STRING reason */
} LKET_PACKED;

#define LKET_ID_STACK LKET_ID(1, 12)
struct lket_stack {
	struct lket_record header;
	__u64 stack;
	/* then TEXT functions */
} LKET_PACKED;

#define LKET_ID_CGROUP LKET_ID(1, 13)
struct lket_cgroup {
	struct lket_record header;
	__u64 cgroup;
	/* then TEXT path */
} LKET_PACKED;

#define LKET_ID_BINARY LKET_ID(1, 14)
struct lket_binary {
	struct lket_record header;
	__u32 binary;
	__u32 pid;
	__u64 inode;
	/* then BYTES build_id */
	/* then TEXT path */
} LKET_PACKED;

#define LKET_ID_STREAM_START LKET_ID(1, 15)
struct lket_stream_start {
	struct lket_record header;
	__u32 cpu;
	__u64 packets;
	__u64 dropped;
} LKET_PACKED;

#define LKET_ID_DUMP LKET_ID(1, 16)
struct lket_dump {
	struct lket_record header;
	__u64 recording;
} LKET_PACKED;

#define LKET_ID_DIRTIER LKET_ID(1, 17)
struct lket_dirtier {
	struct lket_record header;
	__u64 file;
	__u32 tid;
	__u32 pid;
	__u32 ppid;
	/* then TEXT comm */
} LKET_PACKED;

#define LKET_ID_THREAD_STATE LKET_ID(1, 18)
#define LKET_THREAD_STATE_HAS_SINCE 1
#define LKET_THREAD_STATE_HAS_SLEPT_IN 2
#define LKET_THREAD_STATE_HAS_SYSCALL 4
#define LKET_THREAD_STATE_HAS_ENTERED 8
#define LKET_THREAD_STATE_HAS_FILE 16
struct lket_thread_state {
	struct lket_record header;
	__u8 present;
	__u32 tid;
	__u8 traced;
	__u8 state;
	__u8 iowait;
	__u64 since;
	__u64 slept_in;
	__u16 syscall;
	__u64 entered;
	__u64 file;
} LKET_PACKED;

#define LKET_ID_FUTEX LKET_ID(1, 19)
struct lket_futex {
	struct lket_record header;
	__u32 tid;
	__u32 operation;
	__u32 value;
	__u8 on_stack;
	__u64 lock_id;
	__u32 local_tid;
	__u32 holder_tid;
	__u8 has_timeout;
} LKET_PACKED;

#define LKET_ID_MEMBERSHIP LKET_ID(1, 20)
struct lket_membership {
	struct lket_record header;
	__u32 tid;
	__u64 cgroup;
} LKET_PACKED;

#define LKET_ID_ALIAS LKET_ID(1, 21)
struct lket_alias {
	struct lket_record header;
	__u32 device;
	/* then TEXT name */
} LKET_PACKED;

#define LKET_ID_SUSPENDED LKET_ID(1, 22)
struct lket_suspended {
	struct lket_record header;
	__u32 device;
	__u32 tid;
	__u32 pid;
	__u32 ppid;
	/* then TEXT comm */
} LKET_PACKED;

#define LKET_ID_TRIGGER LKET_ID(1, 23)
#define LKET_TRIGGER_HAS_TID 1
#define LKET_TRIGGER_HAS_SINCE 2
#define LKET_TRIGGER_HAS_UNTIL 4
struct lket_trigger {
	struct lket_record header;
	__u8 present;
	__u8 reason;
	__u32 tid;
	__u64 since;
	__u64 until;
} LKET_PACKED;

#define LKET_ID_LOCK LKET_ID(1, 24)
#define LKET_LOCK_HAS_HOLDER_TID 1
#define LKET_LOCK_HAS_FILE 2
#define LKET_LOCK_HAS_DEVICE 4
struct lket_lock {
	struct lket_record header;
	__u8 present;
	__u32 task_tid;
	__u64 lock_id;
	__u8 kind;
	__u8 guards;
	__u32 holder_tid;
	__u8 shared;
	__u64 file;
	__u32 device;
} LKET_PACKED;

#define LKET_ID_THROTTLED LKET_ID(1, 25)
struct lket_throttled {
	struct lket_record header;
	__u32 task_tid;
	__u64 cgroup;
	__u64 quota_us;
	__u32 period_us;
	__u64 until;
} LKET_PACKED;

#define LKET_ID_SOCKET LKET_ID(1, 26)
struct lket_socket {
	struct lket_record header;
	__u64 file;
	__u64 peer;
	__u8 role;
	__u16 local_port;
	__u16 port;
	/* then TEXT address */
	/* then TEXT local_address */
	/* then UINT32 network */
} LKET_PACKED;

#define LKET_ID_OMITTED LKET_ID(1, 27)
struct lket_omitted {
	struct lket_record header;
	__u16 event;
	__u32 tid;
} LKET_PACKED;

#define LKET_ID_PAUSED LKET_ID(1, 28)
struct lket_paused {
	struct lket_record header;
	__u8 stopped;
	__u64 at;
} LKET_PACKED;

#define LKET_ID_MARK LKET_ID(1, 29)
struct lket_mark {
	struct lket_record header;
	/* then TEXT label */
} LKET_PACKED;

#define LKET_ID_OPTIONS LKET_ID(1, 30)
struct lket_options {
	struct lket_record header;
	__u64 stacks_from;
	__u64 checkpoints_every;
} LKET_PACKED;

#define LKET_ID_CHECKPOINT LKET_ID(1, 31)
struct lket_checkpoint {
	struct lket_record header;
} LKET_PACKED;

#define LKET_ID_CALL_STACK LKET_ID(1, 32)
struct lket_call_stack {
	struct lket_record header;
	__u64 stack;
	/* then STACK frames */
} LKET_PACKED;

#define LKET_ID_THREAD_STACK LKET_ID(1, 33)
struct lket_thread_stack {
	struct lket_record header;
	__u32 tid;
	__u16 syscall;
	__u64 stack;
} LKET_PACKED;

#define LKET_ID_STOP LKET_ID(1, 34)
struct lket_stop {
	struct lket_record header;
	__u8 reason;
	__u8 command_runs;
	__u32 survivors;
	__u32 pid;
	/* then TEXT comm */
} LKET_PACKED;

#define LKET_ID_REFUSAL LKET_ID(1, 35)
#define LKET_REFUSAL_HAS_HOLDER_TID 1
#define LKET_REFUSAL_HAS_FILE 2
#define LKET_REFUSAL_HAS_DEVICE 4
struct lket_refusal {
	struct lket_record header;
	__u8 present;
	__u32 task_tid;
	__u64 lock_id;
	__u8 kind;
	__u8 guards;
	__u32 holder_tid;
	__u8 shared;
	__u64 file;
	__u32 device;
} LKET_PACKED;

#define LKET_ID_ARGUMENTS LKET_ID(1, 36)
struct lket_arguments {
	struct lket_record header;
	__u32 tid;
	/* then TEXT arguments */
} LKET_PACKED;

#define LKET_ID_CHANNEL LKET_ID(1, 37)
struct lket_channel {
	struct lket_record header;
	__u32 tid;
	__u8 kind;
	__u16 flags;
	__u64 file;
	__u32 reader_pid;
	__u16 local_port;
	__u16 port;
	__u64 address_start;
	__u64 address_end;
	__u32 segments;
	__u32 retransmissions;
	__u32 out_of_order;
	__u32 sending_ticks;
	__u32 closed_ticks;
	__u16 echo_ms;
	/* then TEXT interface */
	/* then TEXT qdisc */
} LKET_PACKED;

#define LKET_ID_STOPPED LKET_ID(1, 38)
struct lket_stopped {
	struct lket_record header;
	__u32 tid;
	__u8 kind;
	__u32 debugger_tid;
} LKET_PACKED;

#define LKET_ID_NFS_MOUNT LKET_ID(1, 39)
struct lket_nfs_mount {
	struct lket_record header;
	__u32 tid;
	/* then TEXT server */
	/* then TEXT path */
} LKET_PACKED;

#define LKET_ID_IN_CALL LKET_ID(1, 40)
struct lket_in_call {
	struct lket_record header;
	__u32 tid;
	__u16 syscall;
	__u64 ns;
} LKET_PACKED;

#define LKET_ID_SAMPLE LKET_ID(1, 41)
struct lket_sample {
	struct lket_record header;
	__u32 tid;
	__u8 on_cpu;
	__u64 stack;
	__u64 kernel_stack;
	__u64 at;
	__u64 period;
} LKET_PACKED;

#define LKET_ID_INTERPRETER_LOCK LKET_ID(1, 42)
struct lket_interpreter_lock {
	struct lket_record header;
	__u32 tid;
	__u32 holder_tid;
} LKET_PACKED;

#define LKET_ID_FRAME LKET_ID(1, 43)
struct lket_frame {
	struct lket_record header;
	__u64 frame;
	__u8 kind;
	__u32 line;
	/* then TEXT function */
	/* then TEXT file */
} LKET_PACKED;

#define LKET_ID_SYSCALL_ENTRY LKET_ID(2, 1)
#define LKET_SYSCALL_ENTRY_HAS_FD 1
#define LKET_SYSCALL_ENTRY_HAS_FILE 2
#define LKET_SYSCALL_ENTRY_HAS_SIZE 4
#define LKET_SYSCALL_ENTRY_HAS_OFFSET 8
#define LKET_SYSCALL_ENTRY_HAS_FLAGS 16
#define LKET_SYSCALL_ENTRY_HAS_FD2 32
#define LKET_SYSCALL_ENTRY_HAS_FILE2 64
struct lket_syscall_entry {
	struct lket_record header;
	__u16 name;
	__u8 present;
	__s32 fd;
	__u64 file;
	__u64 size;
	__s64 offset;
	__u32 flags;
	/* then TEXT path */
	/* then TEXT path2 */
	/* then INT32 fd2 */
	/* then UINT64 file2 */
} LKET_PACKED;

#define LKET_ID_SYSCALL_RETURN LKET_ID(2, 2)
struct lket_syscall_return {
	struct lket_record header;
	__u16 name;
	__s64 ret;
	/* then TEXT path */
	/* then TEXT path2 */
} LKET_PACKED;

#define LKET_ID_SYSCALL_BLOCKED LKET_ID(2, 3)
#define LKET_SYSCALL_BLOCKED_HAS_ASKED 1
#define LKET_SYSCALL_BLOCKED_HAS_FD 2
#define LKET_SYSCALL_BLOCKED_HAS_FILE 4
#define LKET_SYSCALL_BLOCKED_HAS_FILE2 8
struct lket_syscall_blocked {
	struct lket_record header;
	__u16 name;
	__u8 present;
	__u8 goes_on;
	__u8 asked;
	__s32 fd;
	__u64 file;
	__u64 file2;
	/* then TEXT path */
} LKET_PACKED;

#define LKET_ID_PROCESS_SNAPSHOT LKET_ID(3, 1)
struct lket_process_snapshot {
	struct lket_record header;
	__u32 task_tid;
} LKET_PACKED;

#define LKET_ID_PROCESS_EXECVE LKET_ID(3, 2)
struct lket_process_execve {
	struct lket_record header;
	__u32 old_tid;
	/* then TEXT path */
} LKET_PACKED;

#define LKET_ID_PROCESS_FORK LKET_ID(3, 3)
struct lket_process_fork {
	struct lket_record header;
	__u32 child_tid;
	__u32 child_pid;
} LKET_PACKED;

#define LKET_ID_PROCESS_EXIT LKET_ID(3, 4)
#define LKET_PROCESS_EXIT_HAS_CODE 1
#define LKET_PROCESS_EXIT_HAS_SIGNAL 2
struct lket_process_exit {
	struct lket_record header;
	__u8 present;
	__u8 code;
	__u8 signal;
} LKET_PACKED;

#define LKET_ID_PROCESS_RENAME LKET_ID(3, 5)
struct lket_process_rename {
	struct lket_record header;
	__u32 task_tid;
	/* then TEXT old_name */
	/* then TEXT new_name */
} LKET_PACKED;

#define LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST LKET_ID(4, 1)
#define LKET_IOSCHEDULER_ELV_NEXT_REQUEST_HAS_SECTOR 1
#define LKET_IOSCHEDULER_ELV_NEXT_REQUEST_HAS_BIO 2
struct lket_ioscheduler_elv_next_request {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u64 bio;
} LKET_PACKED;

#define LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST LKET_ID(4, 2)
#define LKET_IOSCHEDULER_ELV_ADD_REQUEST_HAS_SECTOR 1
#define LKET_IOSCHEDULER_ELV_ADD_REQUEST_HAS_BIO 2
struct lket_ioscheduler_elv_add_request {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u64 bio;
} LKET_PACKED;

#define LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST LKET_ID(4, 3)
#define LKET_IOSCHEDULER_ELV_COMPLETED_REQUEST_HAS_SECTOR 1
#define LKET_IOSCHEDULER_ELV_COMPLETED_REQUEST_HAS_BIO 2
struct lket_ioscheduler_elv_completed_request {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 remaining;
	__s16 error;
	__u64 bio;
} LKET_PACKED;

#define LKET_ID_TSKDISPATCH_CTXSWITCH LKET_ID(5, 1)
struct lket_tskdispatch_ctxswitch {
	struct lket_record header;
	__u32 prev_tid;
	__u8 prev_state;
	__u8 iowait;
	__s16 prev_prio;
	__u32 next_tid;
	__s16 next_prio;
} LKET_PACKED;

#define LKET_ID_TSKDISPATCH_CPUIDLE LKET_ID(5, 2)
struct lket_tskdispatch_cpuidle {
	struct lket_record header;
	__u32 prev_tid;
} LKET_PACKED;

#define LKET_ID_TSKDISPATCH_WAKEUP LKET_ID(5, 3)
#define LKET_TSKDISPATCH_WAKEUP_HAS_SLEPT_IN 1
#define LKET_TSKDISPATCH_WAKEUP_HAS_WOKEN_BY 2
struct lket_tskdispatch_wakeup {
	struct lket_record header;
	__u32 target_tid;
	__s16 target_prio;
	__u16 target_cpu;
	__u8 present;
	__u64 slept_in;
	__u64 woken_by;
} LKET_PACKED;

#define LKET_ID_SCSI_IOENTRY LKET_ID(6, 1)
#define LKET_SCSI_IOENTRY_HAS_SECTOR 1
struct lket_scsi_ioentry {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 host;
	__u32 channel;
	__u32 target;
	__u64 lun;
	__u8 device_state;
	__u8 opcode;
	__u8 direction;
} LKET_PACKED;

#define LKET_ID_SCSI_IODISPATCHING LKET_ID(6, 2)
#define LKET_SCSI_IODISPATCHING_HAS_SECTOR 1
#define LKET_SCSI_IODISPATCHING_HAS_BUFFER 2
struct lket_scsi_iodispatching {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 host;
	__u32 channel;
	__u32 target;
	__u64 lun;
	__u8 device_state;
	__u8 opcode;
	__u8 direction;
	__u64 buffer;
} LKET_PACKED;

#define LKET_ID_SCSI_IODONE LKET_ID(6, 3)
#define LKET_SCSI_IODONE_HAS_SECTOR 1
#define LKET_SCSI_IODONE_HAS_SENSE_KEY 2
#define LKET_SCSI_IODONE_HAS_ASC 4
#define LKET_SCSI_IODONE_HAS_ASCQ 8
struct lket_scsi_iodone {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 host;
	__u32 channel;
	__u32 target;
	__u64 lun;
	__u8 device_state;
	__u8 opcode;
	__u8 direction;
	__u32 result;
	__u8 status;
	__u8 host_status;
	__u8 sense_key;
	__u8 asc;
	__u8 ascq;
} LKET_PACKED;

#define LKET_ID_SCSI_IOCOMPLETED LKET_ID(6, 4)
#define LKET_SCSI_IOCOMPLETED_HAS_SECTOR 1
struct lket_scsi_iocompleted {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 host;
	__u32 channel;
	__u32 target;
	__u64 lun;
	__u8 device_state;
	__u8 opcode;
	__u8 direction;
	__s16 error;
} LKET_PACKED;

#define LKET_ID_SCSI_TIMEOUT LKET_ID(6, 5)
#define LKET_SCSI_TIMEOUT_HAS_SECTOR 1
struct lket_scsi_timeout {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 host;
	__u32 channel;
	__u32 target;
	__u64 lun;
	__u8 device_state;
	__u8 opcode;
	__u8 direction;
} LKET_PACKED;

#define LKET_ID_SCSI_REFUSED LKET_ID(6, 6)
#define LKET_SCSI_REFUSED_HAS_SECTOR 1
struct lket_scsi_refused {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 host;
	__u32 channel;
	__u32 target;
	__u64 lun;
	__u8 device_state;
	__u8 opcode;
	__u8 direction;
} LKET_PACKED;

#define LKET_ID_PAGEFAULT LKET_ID(7, 1)
struct lket_pagefault {
	struct lket_record header;
	__u64 address;
	__u8 write;
	__u8 kernel;
} LKET_PACKED;

#define LKET_ID_PAGEFAULT_END LKET_ID(7, 2)
#define LKET_PAGEFAULT_END_HAS_FILE 1
struct lket_pagefault_end {
	struct lket_record header;
	__u8 present;
	__u64 address;
	__u8 major;
	__u8 retry;
	__u64 file;
} LKET_PACKED;

#define LKET_ID_NETDEV_RECEIVE LKET_ID(8, 1)
struct lket_netdev_receive {
	struct lket_record header;
	__u32 length;
	__u16 protocol;
	__u32 buffer_size;
	/* then TEXT interface */
} LKET_PACKED;

#define LKET_ID_NETDEV_TRANSMIT LKET_ID(8, 2)
struct lket_netdev_transmit {
	struct lket_record header;
	__u32 length;
	__u16 protocol;
	__u32 buffer_size;
	/* then TEXT interface */
} LKET_PACKED;

#define LKET_ID_SIGNAL_SEND LKET_ID(9, 1)
struct lket_signal_send {
	struct lket_record header;
	__u8 signal;
	__u32 target_tid;
} LKET_PACKED;

#define LKET_ID_SIGNAL_DELIVER LKET_ID(9, 2)
struct lket_signal_deliver {
	struct lket_record header;
	__u8 signal;
	__s32 code;
	__u8 disposition;
} LKET_PACKED;

#define LKET_ID_CPUFREQ_CHANGE LKET_ID(10, 1)
struct lket_cpufreq_change {
	struct lket_record header;
	__u32 target_cpu;
	__u32 khz;
} LKET_PACKED;

#define LKET_ID_BLOCK_QUEUE LKET_ID(11, 1)
#define LKET_BLOCK_QUEUE_HAS_SECTOR 1
#define LKET_BLOCK_QUEUE_HAS_PARTITION 2
#define LKET_BLOCK_QUEUE_HAS_FILE 4
#define LKET_BLOCK_QUEUE_HAS_CGROUP 8
#define LKET_BLOCK_QUEUE_HAS_IO 16
struct lket_block_queue {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 partition;
	__u64 file;
	__u64 cgroup;
	__u64 io;
} LKET_PACKED;

#define LKET_ID_BLOCK_THROTTLE LKET_ID(11, 2)
#define LKET_BLOCK_THROTTLE_HAS_SECTOR 1
#define LKET_BLOCK_THROTTLE_HAS_PARTITION 2
#define LKET_BLOCK_THROTTLE_HAS_FILE 4
#define LKET_BLOCK_THROTTLE_HAS_CGROUP 8
#define LKET_BLOCK_THROTTLE_HAS_IO 16
struct lket_block_throttle {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 partition;
	__u64 file;
	__u64 cgroup;
	__u64 io;
} LKET_PACKED;

#define LKET_ID_BLOCK_GETRQ LKET_ID(11, 3)
#define LKET_BLOCK_GETRQ_HAS_SECTOR 1
struct lket_block_getrq {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_BLOCK_MERGE LKET_ID(11, 4)
#define LKET_BLOCK_MERGE_HAS_SECTOR 1
struct lket_block_merge {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_BLOCK_SPLIT LKET_ID(11, 5)
#define LKET_BLOCK_SPLIT_HAS_SECTOR 1
struct lket_block_split {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u64 parent;
} LKET_PACKED;

#define LKET_ID_BLOCK_REMAP LKET_ID(11, 6)
#define LKET_BLOCK_REMAP_HAS_SECTOR 1
struct lket_block_remap {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
	__u32 from_device;
	__u64 from_sector;
} LKET_PACKED;

#define LKET_ID_BLOCK_MEMBER LKET_ID(11, 7)
struct lket_block_member {
	struct lket_record header;
	__u64 request;
	__u64 bio;
} LKET_PACKED;

#define LKET_ID_BLOCK_ABSORB LKET_ID(11, 8)
#define LKET_BLOCK_ABSORB_HAS_SECTOR 1
struct lket_block_absorb {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_BLOCK_REQUEUE LKET_ID(11, 9)
#define LKET_BLOCK_REQUEUE_HAS_SECTOR 1
struct lket_block_requeue {
	struct lket_record header;
	__u8 present;
	__u64 request;
	__u32 device;
	__u8 op;
	__u8 flags;
	__u64 sector;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_BLOCK_COMPLETE LKET_ID(11, 10)
struct lket_block_complete {
	struct lket_record header;
	__u64 bio;
	__u32 device;
	__s16 error;
} LKET_PACKED;

#define LKET_ID_BLOCK_SUSPEND LKET_ID(11, 11)
struct lket_block_suspend {
	struct lket_record header;
	__u32 device;
} LKET_PACKED;

#define LKET_ID_BLOCK_RESUME LKET_ID(11, 12)
struct lket_block_resume {
	struct lket_record header;
	__u32 device;
} LKET_PACKED;

#define LKET_ID_JOURNAL_START LKET_ID(12, 1)
struct lket_journal_start {
	struct lket_record header;
	__u32 device;
	__u32 transaction;
} LKET_PACKED;

#define LKET_ID_JOURNAL_END LKET_ID(12, 2)
struct lket_journal_end {
	struct lket_record header;
	__u32 device;
	__u32 transaction;
} LKET_PACKED;

#define LKET_ID_JOURNAL_FLUSH LKET_ID(12, 3)
struct lket_journal_flush {
	struct lket_record header;
	__u64 file;
} LKET_PACKED;

#define LKET_ID_WRITEBACK_DIRTY LKET_ID(13, 1)
struct lket_writeback_dirty {
	struct lket_record header;
	__u64 file;
	__u64 earlier_bytes;
} LKET_PACKED;

#define LKET_ID_ASYNC_SUBMIT LKET_ID(14, 1)
#define LKET_ASYNC_SUBMIT_HAS_FILE 1
struct lket_async_submit {
	struct lket_record header;
	__u8 present;
	__u64 io;
	__u8 interface;
	__u8 op;
	__u64 file;
	__u8 flags;
} LKET_PACKED;

#define LKET_ID_ASYNC_COMPLETE LKET_ID(14, 2)
struct lket_async_complete {
	struct lket_record header;
	__u64 io;
	__s64 ret;
} LKET_PACKED;

#define LKET_ID_LOCK_WAIT LKET_ID(15, 1)
#define LKET_LOCK_WAIT_HAS_HOLDER_TID 1
#define LKET_LOCK_WAIT_HAS_FILE 2
#define LKET_LOCK_WAIT_HAS_DEVICE 4
struct lket_lock_wait {
	struct lket_record header;
	__u8 present;
	__u32 task_tid;
	__u64 lock_id;
	__u8 kind;
	__u8 guards;
	__u32 holder_tid;
	__u8 shared;
	__u64 file;
	__u32 device;
} LKET_PACKED;

#define LKET_ID_LOCK_END LKET_ID(15, 2)
struct lket_lock_end {
	struct lket_record header;
	__u64 lock_id;
} LKET_PACKED;

#define LKET_ID_MEMORY_RECLAIM LKET_ID(16, 1)
#define LKET_MEMORY_RECLAIM_HAS_CGROUP 1
#define LKET_MEMORY_RECLAIM_HAS_LIMIT_BYTES 2
struct lket_memory_reclaim {
	struct lket_record header;
	__u8 present;
	__u8 kind;
	__u64 cgroup;
	__u64 limit_bytes;
} LKET_PACKED;

#define LKET_ID_MEMORY_RECLAIM_END LKET_ID(16, 2)
struct lket_memory_reclaim_end {
	struct lket_record header;
	__u64 pages;
} LKET_PACKED;

#define LKET_ID_MEMORY_REFAULT LKET_ID(16, 3)
#define LKET_MEMORY_REFAULT_HAS_EVICTOR_TID 1
struct lket_memory_refault {
	struct lket_record header;
	__u8 present;
	__u64 bio;
	__u64 file;
	__u32 evictor_tid;
} LKET_PACKED;

#define LKET_ID_MEMORY_SHORTAGE LKET_ID(16, 4)
#define LKET_MEMORY_SHORTAGE_HAS_CGROUP 1
#define LKET_MEMORY_SHORTAGE_HAS_USER_TID 2
struct lket_memory_shortage {
	struct lket_record header;
	__u8 present;
	__u64 cgroup;
	__u64 limit_bytes;
	__u32 user_tid;
	__u64 user_bytes;
} LKET_PACKED;

#define LKET_ID_QUOTA_THROTTLE LKET_ID(17, 1)
struct lket_quota_throttle {
	struct lket_record header;
	__u32 task_tid;
	__u64 cgroup;
	__u64 quota_us;
	__u32 period_us;
	__u64 until;
} LKET_PACKED;

#define LKET_ID_INTERRUPT_TIME LKET_ID(18, 1)
#define LKET_INTERRUPT_TIME_HAS_NUMBER 1
struct lket_interrupt_time {
	struct lket_record header;
	__u8 kind;
	__u8 present;
	__u32 number;
	__u64 ns;
} LKET_PACKED;

#define LKET_ID_INTERRUPT_DELIVERY LKET_ID(18, 2)
struct lket_interrupt_delivery {
	struct lket_record header;
	__u32 target_tid;
} LKET_PACKED;

#define LKET_ID_TCP_CONNECT LKET_ID(19, 1)
#define LKET_TCP_CONNECT_HAS_FILE 1
struct lket_tcp_connect {
	struct lket_record header;
	__u8 present;
	__u64 file;
	__u16 port;
	/* then TEXT address */
} LKET_PACKED;

#define LKET_ID_TCP_RETRANSMIT LKET_ID(19, 2)
#define LKET_TCP_RETRANSMIT_HAS_FILE 1
struct lket_tcp_retransmit {
	struct lket_record header;
	__u8 present;
	__u64 file;
	__u16 port;
	/* then TEXT address */
} LKET_PACKED;

#define LKET_ID_SUNRPC_BEGIN LKET_ID(20, 1)
struct lket_sunrpc_begin {
	struct lket_record header;
	__u64 rpc;
	__u32 version;
	/* then TEXT program */
	/* then TEXT proc */
	/* then TEXT server */
} LKET_PACKED;

#define LKET_ID_SUNRPC_TRANSMIT LKET_ID(20, 2)
struct lket_sunrpc_transmit {
	struct lket_record header;
	__u64 rpc;
	__u32 xid;
	__u32 attempt;
} LKET_PACKED;

#define LKET_ID_SUNRPC_END LKET_ID(20, 3)
struct lket_sunrpc_end {
	struct lket_record header;
	__u64 rpc;
	__u64 round_trip_ns;
	__s32 status;
} LKET_PACKED;

#define LKET_ID_SUNRPC_SERVE LKET_ID(20, 4)
struct lket_sunrpc_serve {
	struct lket_record header;
	__u32 xid;
	__u32 version;
	/* then TEXT program */
	/* then TEXT proc */
} LKET_PACKED;

#define LKET_ID_SUNRPC_REPLY LKET_ID(20, 5)
struct lket_sunrpc_reply {
	struct lket_record header;
	__u32 xid;
} LKET_PACKED;

#define LKET_ID_NFS_READ LKET_ID(21, 1)
struct lket_nfs_read {
	struct lket_record header;
	__u64 rpc;
	__u64 file;
	__u64 offset;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_NFS_WRITE LKET_ID(21, 2)
struct lket_nfs_write {
	struct lket_record header;
	__u64 rpc;
	__u64 file;
	__u64 offset;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_NFS_COMMIT LKET_ID(21, 3)
struct lket_nfs_commit {
	struct lket_record header;
	__u64 rpc;
	__u64 file;
	__u64 offset;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_NFSD_READ LKET_ID(22, 1)
struct lket_nfsd_read {
	struct lket_record header;
	__u32 xid;
	__u64 offset;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_NFSD_WRITE LKET_ID(22, 2)
struct lket_nfsd_write {
	struct lket_record header;
	__u32 xid;
	__u64 offset;
	__u32 bytes;
} LKET_PACKED;

#define LKET_ID_FAILURE_SIGNAL LKET_ID(23, 1)
struct lket_failure_signal {
	struct lket_record header;
	__u8 signal;
	__u32 target_tid;
	__u8 by_kernel;
} LKET_PACKED;

#define LKET_ID_FAILURE_OOM LKET_ID(23, 2)
#define LKET_FAILURE_OOM_HAS_CGROUP 1
#define LKET_FAILURE_OOM_HAS_USER_TID 2
struct lket_failure_oom {
	struct lket_record header;
	__u8 present;
	__u64 cgroup;
	__u64 limit_bytes;
	__u32 user_tid;
	__u64 user_bytes;
	__u32 target_tid;
} LKET_PACKED;

#define LKET_ID_FAILURE_CONNECTION LKET_ID(23, 3)
struct lket_failure_connection {
	struct lket_record header;
	__s16 error;
	__u16 port;
	/* then TEXT address */
} LKET_PACKED;

#define LKET_ID_FAILURE_DROP LKET_ID(23, 4)
struct lket_failure_drop {
	struct lket_record header;
	__u8 reason;
	__u8 transport;
	__u16 source_port;
	__u16 port;
	/* then TEXT source_address */
	/* then TEXT address */
} LKET_PACKED;

#define LKET_ID_FAILURE_CONNTRACK LKET_ID(23, 5)
struct lket_failure_conntrack {
	struct lket_record header;
} LKET_PACKED;

#define LKET_ID_FREEZER_FREEZE LKET_ID(24, 1)
struct lket_freezer_freeze {
	struct lket_record header;
	__u64 cgroup;
} LKET_PACKED;

#define LKET_ID_WORK_START LKET_ID(25, 1)
#define LKET_WORK_START_HAS_OWNER_TID 1
struct lket_work_start {
	struct lket_record header;
	__u8 present;
	__u32 owner_tid;
} LKET_PACKED;

#define LKET_ID_UDP_SEND LKET_ID(26, 1)
struct lket_udp_send {
	struct lket_record header;
	__u16 port;
	/* then TEXT address */
} LKET_PACKED;

#define LKET_ID_SOCKET_STATE LKET_ID(27, 1)
struct lket_socket_state {
	struct lket_record header;
	__u16 flags;
	__u64 connection;
	__u32 received;
	__u32 sent;
	__u64 origin;
} LKET_PACKED;

#define LKET_ID_SOCKET_ARRIVE LKET_ID(27, 2)
struct lket_socket_arrive {
	struct lket_record header;
	__u16 flags;
	__u64 connection;
	__u32 received;
	__u32 sent;
	__u64 origin;
} LKET_PACKED;

#define LKET_ID_SOCKET_READ LKET_ID(27, 3)
struct lket_socket_read {
	struct lket_record header;
	__u16 flags;
	__u64 connection;
	__u32 received;
	__u32 sent;
	__u64 origin;
	__u16 local_port;
	__u16 port;
	/* then TEXT local_address */
	/* then TEXT address */
} LKET_PACKED;

#define LKET_ID_SOCKET_SEND LKET_ID(27, 4)
struct lket_socket_send {
	struct lket_record header;
	__u16 flags;
	__u64 connection;
	__u32 received;
	__u32 sent;
	__u64 origin;
	__u16 local_port;
	__u16 port;
	/* then TEXT local_address */
	/* then TEXT address */
} LKET_PACKED;

/* X(id, name, group, types, field names, hints, summary) */
#define LKET_CONTROL_EVENTS(X) \
	X(LKET_ID_DESCRIBE, "lket.describe", "lket", "UINT16:STRING:STRING:STRING:STRING", "event:name:types:names:hints", "::::", "") \
	X(LKET_ID_EXTEND, "lket.extend", "lket", "UINT16:STRING:STRING:STRING:STRING", "event:name:types:names:hints", "::::", "") \
	X(LKET_ID_BEGIN, "lket.begin", "lket", "UINT64:INT64:UINT32:UINT32:STRING:STRING:STRING:STRING", "started:realtime_offset:cpus:target:recorder:host:kernel:machine", ":::::::", "") \
	X(LKET_ID_END, "lket.end", "lket", "UINT32", "streams", "", "") \
	X(LKET_ID_STREAM_COUNT, "lket.stream_count", "lket", "UINT32:UINT64", "cpu:packets", ":", "") \
	X(LKET_ID_LOSS, "lket.loss", "lket", "PRESENT:UINT8:UINT64?:UINT64?:UINT16?", "present:reason:count:until:event", ":enum(1=buffer_full,2=skipped,3=damaged,4=cut,5=unattached)::time:event", "") \
	X(LKET_ID_TASK, "lket.task", "lket", "UINT32:UINT32:UINT32:UINT64:TEXT", "tid:pid:ppid:started:comm", "::::", "") \
	X(LKET_ID_DEVICE, "lket.device", "lket", "UINT32:UINT32:UINT32:UINT32:TEXT:TEXT", "device:disk:depth:partition:disk_name:scheduler", ":::::", "") \
	X(LKET_ID_FILE, "lket.file", "lket", "UINT64:UINT32:UINT64:UINT8:TEXT:UINT32:UINT32", "file:device:inode:type:path:file_system:special_device", ":::enum(0=other,1=pipe,2=character_device,4=directory,6=block_device,8=regular,10=link,12=socket):::", "") \
	X(LKET_ID_PRINT, "lket.print", "lket", "TEXT", "text", "", "") \
	X(LKET_ID_MISSING, "lket.missing", "lket", "STRING:STRING", "name:reason", ":", "") \
	X(LKET_ID_STACK, "lket.stack", "lket", "UINT64:TEXT", "stack:functions", ":", "") \
	X(LKET_ID_CGROUP, "lket.cgroup", "lket", "UINT64:TEXT", "cgroup:path", ":", "") \
	X(LKET_ID_BINARY, "lket.binary", "lket", "UINT32:UINT32:UINT64:BYTES:TEXT", "binary:pid:inode:build_id:path", "::::", "") \
	X(LKET_ID_STREAM_START, "lket.stream_start", "lket", "UINT32:UINT64:UINT64", "cpu:packets:dropped", "::", "") \
	X(LKET_ID_DUMP, "lket.dump", "lket", "UINT64", "recording", "", "") \
	X(LKET_ID_DIRTIER, "lket.dirtier", "lket", "UINT64:UINT32:UINT32:UINT32:TEXT", "file:tid:pid:ppid:comm", "::::", "") \
	X(LKET_ID_THREAD_STATE, "lket.thread_state", "lket", "PRESENT:UINT32:UINT8:UINT8:UINT8:UINT64?:UINT64?:UINT16?:UINT64?:UINT64?", "present:tid:traced:state:iowait:since:slept_in:syscall:entered:file", ":::enum(0=runnable,1=sleeping,2=uninterruptible,3=stopped,4=dead,5=idle)::time:stack:syscall:time:file", "") \
	X(LKET_ID_FUTEX, "lket.futex", "lket", "UINT32:UINT32:UINT32:UINT8:UINT64:UINT32:UINT32:UINT8", "tid:operation:value:on_stack:lock_id:local_tid:holder_tid:has_timeout", "::::id:::", "") \
	X(LKET_ID_MEMBERSHIP, "lket.membership", "lket", "UINT32:UINT64", "tid:cgroup", ":cgroup", "") \
	X(LKET_ID_ALIAS, "lket.alias", "lket", "UINT32:TEXT", "device:name", "device:", "") \
	X(LKET_ID_SUSPENDED, "lket.suspended", "lket", "UINT32:UINT32:UINT32:UINT32:TEXT", "device:tid:pid:ppid:comm", "device::::", "") \
	X(LKET_ID_TRIGGER, "lket.trigger", "lket", "PRESENT:UINT8:UINT32?:UINT64?:UINT64?", "present:reason:tid:since:until", ":enum(0=request,1=syscall,2=fault,3=async,4=span,5=service_request)::time:time", "") \
	X(LKET_ID_LOCK, "lket.lock", "lket", "PRESENT:UINT32:UINT64:UINT8:UINT8:UINT32?:SAME:UINT8:UINT64?:UINT32?", "present:task_tid:lock_id:kind:guards:holder_tid:holder_comm:shared:file:device", "::id:enum(0=mutex,1=rwsem_read,2=rwsem_write,3=semaphore,4=rt_mutex,5=percpu_rwsem,6=flock,7=posix,8=ofd,9=lease):enum(0=other,1=inode,2=address_space,3=file_system)::comm::file:device", "") \
	X(LKET_ID_THROTTLED, "lket.throttled", "lket", "UINT32:UINT64:UINT64:UINT32:UINT64", "task_tid:cgroup:quota_us:period_us:until", ":cgroup:::time", "") \
	X(LKET_ID_SOCKET, "lket.socket", "lket", "UINT64:UINT64:UINT8:UINT16:UINT16:TEXT:TEXT:UINT32", "file:peer:role:local_port:port:address:local_address:network", "::enum(0=unknown,1=client,2=server):::::", "") \
	X(LKET_ID_OMITTED, "lket.omitted", "lket", "UINT16:UINT32", "event:tid", "event:", "") \
	X(LKET_ID_PAUSED, "lket.paused", "lket", "UINT8:UINT64", "stopped:at", ":time", "") \
	X(LKET_ID_MARK, "lket.mark", "lket", "TEXT", "label", "", "") \
	X(LKET_ID_OPTIONS, "lket.options", "lket", "UINT64:UINT64", "stacks_from:checkpoints_every", ":", "") \
	X(LKET_ID_CHECKPOINT, "lket.checkpoint", "lket", "", "", "", "") \
	X(LKET_ID_CALL_STACK, "lket.call_stack", "lket", "UINT64:STACK", "stack:frames", ":", "") \
	X(LKET_ID_THREAD_STACK, "lket.thread_stack", "lket", "UINT32:UINT16:UINT64", "tid:syscall:stack", ":syscall:", "") \
	X(LKET_ID_STOP, "lket.stop", "lket", "UINT8:UINT8:UINT32:UINT32:TEXT", "reason:command_runs:survivors:pid:comm", "enum(0=ended,1=duration,2=signal,3=disk,4=error)::::", "") \
	X(LKET_ID_REFUSAL, "lket.refusal", "lket", "PRESENT:UINT32:UINT64:UINT8:UINT8:UINT32?:SAME:UINT8:UINT64?:UINT32?", "present:task_tid:lock_id:kind:guards:holder_tid:holder_comm:shared:file:device", "::id:enum(0=mutex,1=rwsem_read,2=rwsem_write,3=semaphore,4=rt_mutex,5=percpu_rwsem,6=flock,7=posix,8=ofd,9=lease):enum(0=other,1=inode,2=address_space,3=file_system)::comm::file:device", "") \
	X(LKET_ID_ARGUMENTS, "lket.arguments", "lket", "UINT32:TEXT", "tid:arguments", ":", "") \
	X(LKET_ID_CHANNEL, "lket.channel", "lket", "UINT32:UINT8:UINT16:UINT64:UINT32:UINT16:UINT16:UINT64:UINT64:UINT32:UINT32:UINT32:UINT32:UINT32:UINT16:TEXT:TEXT", "tid:kind:flags:file:reader_pid:local_port:port:address_start:address_end:segments:retransmissions:out_of_order:sending_ticks:closed_ticks:echo_ms:interface:qdisc", ":enum(0=pipe,1=unix,2=terminal,3=tcp,4=udp):flags(1=client,2=in_event_loop,4=only_socket,8=connecting,16=asked,32=readable,64=unsent,128=retransmitting,256=window_closed,512=in_qdisc,1024=download,2048=stopped)::::::::::::::", "") \
	X(LKET_ID_STOPPED, "lket.stopped", "lket", "UINT32:UINT8:UINT32", "tid:kind:debugger_tid", ":enum(0=signal,1=debugger,2=freezer):", "") \
	X(LKET_ID_NFS_MOUNT, "lket.nfs_mount", "lket", "UINT32:TEXT:TEXT", "tid:server:path", "::", "") \
	X(LKET_ID_IN_CALL, "lket.in_call", "lket", "UINT32:UINT16:UINT64", "tid:syscall:ns", ":syscall:", "") \
	X(LKET_ID_SAMPLE, "lket.sample", "lket", "UINT32:UINT8:UINT64:UINT64:UINT64:UINT64", "tid:on_cpu:stack:kernel_stack:at:period", "::::time:", "") \
	X(LKET_ID_INTERPRETER_LOCK, "lket.interpreter_lock", "lket", "UINT32:UINT32", "tid:holder_tid", ":", "") \
	X(LKET_ID_FRAME, "lket.frame", "lket", "UINT64:UINT8:UINT32:TEXT:TEXT", "frame:kind:line:function:file", ":enum(0=program,1=library,2=runtime,3=remark):::", "")

#define LKET_EVENTS(X) \
	X(LKET_ID_SYSCALL_ENTRY, "syscall.entry", "syscall", "UINT16:SAME:SAME:PRESENT:INT32?:UINT64?:UINT64?:INT64?:UINT32?:TEXT:TEXT:INT32?:UINT64?", "name:nr:abi:present:fd:file:size:offset:flags:path:path2:fd2:file2", "syscall:syscall_number:syscall_abi:::file:::syscall_flags::::file", "A task enters a system call.") \
	X(LKET_ID_SYSCALL_RETURN, "syscall.return", "syscall", "UINT16:SAME:SAME:INT64:TEXT:TEXT", "name:nr:abi:ret:path:path2", "syscall:syscall_number:syscall_abi:errno::", "A system call returns.") \
	X(LKET_ID_SYSCALL_BLOCKED, "syscall.blocked", "syscall", "UINT16:SAME:SAME:PRESENT:UINT8:UINT8?:INT32?:UINT64?:UINT64?:TEXT", "name:nr:abi:present:goes_on:asked:fd:file:file2:path", "syscall:syscall_number:syscall_abi:::::file:file:", "A task is about to leave its CPU in the middle of a system call.") \
	X(LKET_ID_PROCESS_SNAPSHOT, "process.snapshot", "process", "UINT32:SAME:SAME", "task_tid:task_pid:name", ":pid:comm", "A thread exists when the trace begins.") \
	X(LKET_ID_PROCESS_EXECVE, "process.execve", "process", "UINT32:TEXT", "old_tid:path", ":", "A process has loaded a new program.") \
	X(LKET_ID_PROCESS_FORK, "process.fork", "process", "UINT32:UINT32", "child_tid:child_pid", ":", "A task creates a process or a thread.") \
	X(LKET_ID_PROCESS_EXIT, "process.exit", "process", "PRESENT:UINT8?:UINT8?", "present:code:signal", "::enum(1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS)", "A thread ends.") \
	X(LKET_ID_PROCESS_RENAME, "process.rename", "process", "UINT32:TEXT:TEXT", "task_tid:old_name:new_name", "::", "A thread gets a new name.") \
	X(LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "ioscheduler.elv_next_request", "ioscheduler", "PRESENT:UINT64:UINT32:SAME:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT64?", "present:request:device:major:minor:elevator:op:flags:sector:bytes:bio", ":id:device:major:minor:scheduler:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::id", "A request is handed to the driver.") \
	X(LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "ioscheduler.elv_add_request", "ioscheduler", "PRESENT:UINT64:UINT32:SAME:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT64?", "present:request:device:major:minor:elevator:op:flags:sector:bytes:bio", ":id:device:major:minor:scheduler:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::id", "A request is queued in the I/O scheduler.") \
	X(LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "ioscheduler.elv_completed_request", "ioscheduler", "PRESENT:UINT64:UINT32:SAME:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:INT16:UINT64?", "present:request:device:major:minor:elevator:op:flags:sector:bytes:remaining:error:bio", ":id:device:major:minor:scheduler:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced)::::errno:id", "All or part of a request is complete.") \
	X(LKET_ID_TSKDISPATCH_CTXSWITCH, "tskdispatch.ctxswitch", "tskdispatch", "UINT32:SAME:UINT8:UINT8:INT16:UINT32:SAME:SAME:INT16", "prev_tid:prev_pid:prev_state:iowait:prev_prio:next_tid:next_pid:next_comm:next_prio", ":pid:enum(0=runnable,1=sleeping,2=uninterruptible,3=stopped,4=dead,5=idle)::::pid:comm:", "A CPU switches from one task to another.") \
	X(LKET_ID_TSKDISPATCH_CPUIDLE, "tskdispatch.cpuidle", "tskdispatch", "UINT32", "prev_tid", "", "A CPU has nothing left to run.") \
	X(LKET_ID_TSKDISPATCH_WAKEUP, "tskdispatch.wakeup", "tskdispatch", "UINT32:SAME:INT16:UINT16:PRESENT:UINT64?:UINT64?", "target_tid:target_comm:target_prio:target_cpu:present:slept_in:woken_by", ":comm::::stack:stack", "A task is woken, or a new one is started.") \
	X(LKET_ID_SCSI_IOENTRY, "scsi.ioentry", "scsi", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT32:UINT32:UINT64:UINT8:UINT8:UINT8", "present:request:device:major:minor:op:flags:sector:bytes:host:channel:target:lun:device_state:opcode:direction", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::::::enum(1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked):enum(0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12):enum(0=bidirectional,1=to_device,2=from_device,3=none)", "The SCSI layer has made a command of a request.") \
	X(LKET_ID_SCSI_IODISPATCHING, "scsi.iodispatching", "scsi", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT32:UINT32:UINT64:UINT8:UINT8:UINT8:UINT64?", "present:request:device:major:minor:op:flags:sector:bytes:host:channel:target:lun:device_state:opcode:direction:buffer", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::::::enum(1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked):enum(0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12):enum(0=bidirectional,1=to_device,2=from_device,3=none):id", "A command is handed to the host adapter's driver.") \
	X(LKET_ID_SCSI_IODONE, "scsi.iodone", "scsi", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT32:UINT32:UINT64:UINT8:UINT8:UINT8:UINT32:UINT8:UINT8:UINT8?:UINT8?:UINT8?", "present:request:device:major:minor:op:flags:sector:bytes:host:channel:target:lun:device_state:opcode:direction:result:status:host_status:sense_key:asc:ascq", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::::::enum(1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked):enum(0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12):enum(0=bidirectional,1=to_device,2=from_device,3=none):hex:enum(0=good,2=check_condition,4=condition_met,8=busy,24=reservation_conflict,40=task_set_full,48=aca_active,64=task_aborted):enum(0=ok,1=no_connect,2=bus_busy,3=time_out,4=bad_target,5=abort,6=parity,7=error,8=reset,11=soft_error,12=retry,13=requeue,14=transport_disrupted,15=transport_failfast,20=transport_marginal):enum(0=no_sense,1=recovered_error,2=not_ready,3=medium_error,4=hardware_error,5=illegal_request,6=unit_attention,7=data_protect,8=blank_check,9=vendor_specific,10=copy_aborted,11=aborted_command,13=volume_overflow,14=miscompare):hex:hex", "The host adapter's driver has finished a command.") \
	X(LKET_ID_SCSI_IOCOMPLETED, "scsi.iocompleted", "scsi", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT32:UINT32:UINT64:UINT8:UINT8:UINT8:INT16", "present:request:device:major:minor:op:flags:sector:bytes:host:channel:target:lun:device_state:opcode:direction:error", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::::::enum(1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked):enum(0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12):enum(0=bidirectional,1=to_device,2=from_device,3=none):errno", "The SCSI layer reports a command's outcome to the block layer.") \
	X(LKET_ID_SCSI_TIMEOUT, "scsi.timeout", "scsi", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT32:UINT32:UINT64:UINT8:UINT8:UINT8", "present:request:device:major:minor:op:flags:sector:bytes:host:channel:target:lun:device_state:opcode:direction", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::::::enum(1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked):enum(0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12):enum(0=bidirectional,1=to_device,2=from_device,3=none)", "A command has not been answered in time.") \
	X(LKET_ID_SCSI_REFUSED, "scsi.refused", "scsi", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT32:UINT32:UINT64:UINT8:UINT8:UINT8", "present:request:device:major:minor:op:flags:sector:bytes:host:channel:target:lun:device_state:opcode:direction", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::::::enum(1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked):enum(0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12):enum(0=bidirectional,1=to_device,2=from_device,3=none)", "The host adapter's driver is too busy to take a command.") \
	X(LKET_ID_PAGEFAULT, "pagefault", "pagefault", "UINT64:UINT8:UINT8", "address:write:kernel", "hex::", "A task faults on an address of its own.") \
	X(LKET_ID_PAGEFAULT_END, "pagefault_end", "pagefault", "PRESENT:UINT64:UINT8:UINT8:UINT64?", "present:address:major:retry:file", ":hex:::file", "The kernel has handled a fault.") \
	X(LKET_ID_NETDEV_RECEIVE, "netdev.receive", "netdev", "UINT32:UINT16:UINT32:TEXT", "length:protocol:buffer_size:interface", ":enum(2048=IPv4,2054=ARP,33024=VLAN,34525=IPv6,35020=LLDP)::", "A packet arrives from a network device.") \
	X(LKET_ID_NETDEV_TRANSMIT, "netdev.transmit", "netdev", "UINT32:UINT16:UINT32:TEXT", "length:protocol:buffer_size:interface", ":enum(2048=IPv4,2054=ARP,33024=VLAN,34525=IPv6,35020=LLDP)::", "A packet is queued on a network device.") \
	X(LKET_ID_SIGNAL_SEND, "signal.send", "signal", "UINT8:UINT32:SAME", "signal:target_tid:target_comm", "enum(1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS)::comm", "A signal is sent.") \
	X(LKET_ID_SIGNAL_DELIVER, "signal.deliver", "signal", "UINT8:INT32:UINT8", "signal:code:disposition", "enum(1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS)::enum(0=default,1=ignored,2=handled)", "A task takes a signal.") \
	X(LKET_ID_CPUFREQ_CHANGE, "cpufreq.change", "cpufreq", "UINT32:UINT32", "target_cpu:khz", ":", "A CPU changes its frequency.") \
	X(LKET_ID_BLOCK_QUEUE, "block.queue", "block", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32?:UINT64?:UINT64?:UINT64?", "present:bio:device:major:minor:op:flags:sector:bytes:partition:file:cgroup:io", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::device:file:cgroup:id", "A bio reaches a device's queue.") \
	X(LKET_ID_BLOCK_THROTTLE, "block.throttle", "block", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32?:UINT64?:UINT64?:UINT64?", "present:bio:device:major:minor:op:flags:sector:bytes:partition:file:cgroup:io", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::device:file:cgroup:id", "A bio is checked against its cgroup's limit, and may be held back.") \
	X(LKET_ID_BLOCK_GETRQ, "block.getrq", "block", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32", "present:bio:device:major:minor:op:flags:sector:bytes", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced)::", "A bio has been given a request.") \
	X(LKET_ID_BLOCK_MERGE, "block.merge", "block", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32", "present:bio:device:major:minor:op:flags:sector:bytes", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced)::", "A bio joins an existing request.") \
	X(LKET_ID_BLOCK_SPLIT, "block.split", "block", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT64", "present:bio:device:major:minor:op:flags:sector:bytes:parent", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::id", "The front of a bio becomes a bio of its own.") \
	X(LKET_ID_BLOCK_REMAP, "block.remap", "block", "PRESENT:UINT64:UINT32:SAME:SAME:UINT8:UINT8:UINT64?:UINT32:UINT32:UINT64", "present:bio:device:major:minor:op:flags:sector:bytes:from_device:from_sector", ":id:device:major:minor:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced):::device:", "A stacked device passes a bio to the one below.") \
	X(LKET_ID_BLOCK_MEMBER, "block.member", "block", "UINT64:UINT64", "request:bio", "id:id", "A request that is being issued holds a further bio, after its first.") \
	X(LKET_ID_BLOCK_ABSORB, "block.absorb", "block", "PRESENT:UINT64:UINT32:SAME:SAME:SAME:UINT8:UINT8:UINT64?:UINT32", "present:request:device:major:minor:elevator:op:flags:sector:bytes", ":id:device:major:minor:scheduler:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced)::", "A request ends by giving its bios to a neighbour.") \
	X(LKET_ID_BLOCK_REQUEUE, "block.requeue", "block", "PRESENT:UINT64:UINT32:SAME:SAME:SAME:UINT8:UINT8:UINT64?:UINT32", "present:request:device:major:minor:elevator:op:flags:sector:bytes", ":id:device:major:minor:scheduler:enum(0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough):flags(1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced)::", "The driver gives a request back, to be issued again.") \
	X(LKET_ID_BLOCK_COMPLETE, "block.complete", "block", "UINT64:UINT32:SAME:SAME:INT16", "bio:device:major:minor:error", "id:device:major:minor:errno", "A bio that no request carried is complete, as on a stacked device.") \
	X(LKET_ID_BLOCK_SUSPEND, "block.suspend", "block", "UINT32:SAME:SAME", "device:major:minor", "device:major:minor", "A device-mapper device is suspended, and holds back new I/O.") \
	X(LKET_ID_BLOCK_RESUME, "block.resume", "block", "UINT32:SAME:SAME", "device:major:minor", "device:major:minor", "A device-mapper device goes on, or starts.") \
	X(LKET_ID_JOURNAL_START, "journal.start", "journal", "UINT32:UINT32", "device:transaction", "device:", "An ext4 journal begins a commit.") \
	X(LKET_ID_JOURNAL_END, "journal.end", "journal", "UINT32:UINT32", "device:transaction", "device:", "The commit is complete.") \
	X(LKET_ID_JOURNAL_FLUSH, "journal.flush", "journal", "UINT64", "file", "file", "A commit writes out a file's data first.") \
	X(LKET_ID_WRITEBACK_DIRTY, "writeback.dirty", "writeback", "UINT64:UINT64", "file:earlier_bytes", "file:", "A process begins to dirty a file's cached pages.") \
	X(LKET_ID_ASYNC_SUBMIT, "async.submit", "async", "PRESENT:UINT64:UINT8:UINT8:UINT64?:UINT8", "present:io:interface:op:file:flags", ":id:enum(0=io_uring,1=aio):enum(0=other,1=read,2=write,3=fsync):file:flags(1=fixed_file,2=drain,4=link,8=hardlink,16=async,32=buffer_select,64=skip_success)", "A process submits an asynchronous I/O.") \
	X(LKET_ID_ASYNC_COMPLETE, "async.complete", "async", "UINT64:INT64", "io:ret", "id:errno", "An asynchronous I/O has its result.") \
	X(LKET_ID_LOCK_WAIT, "lock.wait", "lock", "PRESENT:UINT32:UINT64:UINT8:UINT8:UINT32?:SAME:UINT8:UINT64?:UINT32?", "present:task_tid:lock_id:kind:guards:holder_tid:holder_comm:shared:file:device", "::id:enum(0=mutex,1=rwsem_read,2=rwsem_write,3=semaphore,4=rt_mutex,5=percpu_rwsem,6=flock,7=posix,8=ofd,9=lease):enum(0=other,1=inode,2=address_space,3=file_system)::comm::file:device", "A task is about to sleep for a lock in the kernel or on a file.") \
	X(LKET_ID_LOCK_END, "lock.end", "lock", "UINT64", "lock_id", "id", "The wait for a lock in the kernel is over.") \
	X(LKET_ID_MEMORY_RECLAIM, "memory.reclaim", "memory", "PRESENT:UINT8:UINT64?:UINT64?", "present:kind:cgroup:limit_bytes", ":enum(0=direct,1=node,2=compaction,3=cgroup_max,4=cgroup_high,5=cgroup):cgroup:", "A task has to free or to compact memory.") \
	X(LKET_ID_MEMORY_RECLAIM_END, "memory.reclaim_end", "memory", "UINT64", "pages", "", "The task goes on with its own work.") \
	X(LKET_ID_MEMORY_REFAULT, "memory.refault", "memory", "PRESENT:UINT64:UINT64:UINT32?:SAME", "present:bio:file:evictor_tid:evictor_comm", ":id:file::comm", "A bio reads a page of a file that reclaim has evicted.") \
	X(LKET_ID_MEMORY_SHORTAGE, "memory.shortage", "memory", "PRESENT:UINT64?:UINT64:UINT32?:SAME:UINT64", "present:cgroup:limit_bytes:user_tid:user_comm:user_bytes", ":cgroup:::comm:", "Memory is being reclaimed, and this process has the most of it.") \
	X(LKET_ID_QUOTA_THROTTLE, "quota.throttle", "quota", "UINT32:UINT64:UINT64:UINT32:UINT64", "task_tid:cgroup:quota_us:period_us:until", ":cgroup:::time", "A cgroup has used up its `cpu.max`, and one of its tasks leaves the CPU.") \
	X(LKET_ID_INTERRUPT_TIME, "interrupt.time", "interrupt", "UINT8:PRESENT:UINT32?:UINT64", "kind:present:number:ns", "enum(0=hard,1=soft,2=steal):::", "Interrupts or the hypervisor have just kept a task from running.") \
	X(LKET_ID_INTERRUPT_DELIVERY, "interrupt.delivery", "interrupt", "UINT32:SAME", "target_tid:target_comm", ":comm", "A packet that this task has just sent to its own machine wakes the receiver.") \
	X(LKET_ID_TCP_CONNECT, "tcp.connect", "tcp", "PRESENT:UINT64?:UINT16:TEXT", "present:file:port:address", ":file::", "A traced task opens a TCP connection.") \
	X(LKET_ID_TCP_RETRANSMIT, "tcp.retransmit", "tcp", "PRESENT:UINT64?:UINT16:TEXT", "present:file:port:address", ":file::", "TCP sends a segment again.") \
	X(LKET_ID_SUNRPC_BEGIN, "sunrpc.begin", "sunrpc", "UINT64:UINT32:TEXT:TEXT:TEXT", "rpc:version:program:proc:server", "id::::", "A task begins a remote call.") \
	X(LKET_ID_SUNRPC_TRANSMIT, "sunrpc.transmit", "sunrpc", "UINT64:UINT32:UINT32", "rpc:xid:attempt", "id:hex:", "A call has been sent, for the first time or again.") \
	X(LKET_ID_SUNRPC_END, "sunrpc.end", "sunrpc", "UINT64:UINT64:INT32", "rpc:round_trip_ns:status", "id::errno", "A call is over.") \
	X(LKET_ID_SUNRPC_SERVE, "sunrpc.serve", "sunrpc", "UINT32:UINT32:TEXT:TEXT", "xid:version:program:proc", "hex:::", "A server in this kernel takes up a call.") \
	X(LKET_ID_SUNRPC_REPLY, "sunrpc.reply", "sunrpc", "UINT32", "xid", "hex", "The server is about to send its reply.") \
	X(LKET_ID_NFS_READ, "nfs.read", "nfs", "UINT64:UINT64:UINT64:UINT32", "rpc:file:offset:bytes", "id:file::", "The NFS client begins a read.") \
	X(LKET_ID_NFS_WRITE, "nfs.write", "nfs", "UINT64:UINT64:UINT64:UINT32", "rpc:file:offset:bytes", "id:file::", "The NFS client begins a write.") \
	X(LKET_ID_NFS_COMMIT, "nfs.commit", "nfs", "UINT64:UINT64:UINT64:UINT32", "rpc:file:offset:bytes", "id:file::", "The NFS client asks for its writes to be made stable.") \
	X(LKET_ID_NFSD_READ, "nfsd.read", "nfsd", "UINT32:UINT64:UINT32", "xid:offset:bytes", "hex::", "The NFS server begins a read.") \
	X(LKET_ID_NFSD_WRITE, "nfsd.write", "nfsd", "UINT32:UINT64:UINT32", "xid:offset:bytes", "hex::", "The NFS server begins a write.") \
	X(LKET_ID_FAILURE_SIGNAL, "failure.signal", "failure", "UINT8:UINT32:SAME:UINT8", "signal:target_tid:target_comm:by_kernel", "enum(1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS)::comm:", "A signal is sent that ends or stops its target, or asks it to.") \
	X(LKET_ID_FAILURE_OOM, "failure.oom", "failure", "PRESENT:UINT64?:UINT64:UINT32?:SAME:UINT64:UINT32:SAME", "present:cgroup:limit_bytes:user_tid:user_comm:user_bytes:target_tid:target_comm", ":cgroup:::comm:::comm", "The OOM killer has chosen a victim.") \
	X(LKET_ID_FAILURE_CONNECTION, "failure.connection", "failure", "INT16:UINT16:TEXT", "error:port:address", "errno::", "An attempt to connect fails, or TCP gives up on a connection.") \
	X(LKET_ID_FAILURE_DROP, "failure.drop", "failure", "UINT8:UINT8:UINT16:UINT16:TEXT:TEXT", "reason:transport:source_port:port:source_address:address", "enum(1=netfilter,2=socket_buffer,3=socket_filter,4=rp_filter,5=no_route,6=neighbour,7=qdisc,8=tc_filter,9=cgroup_filter,10=cpu_backlog,11=ipsec_policy,12=too_big,13=checksum):enum(6=TCP,17=UDP)::::", "This machine drops a packet of TCP or UDP.") \
	X(LKET_ID_FAILURE_CONNTRACK, "failure.conntrack", "failure", "", "", "", "The table of tracked connections is full.") \
	X(LKET_ID_FREEZER_FREEZE, "freezer.freeze", "freezer", "UINT64", "cgroup", "cgroup", "A task freezes a cgroup of version 2, as when a container is paused.") \
	X(LKET_ID_WORK_START, "work.start", "work", "PRESENT:UINT32?:SAME", "present:owner_tid:owner_comm", "::comm", "A kernel worker starts on work for another process than before.") \
	X(LKET_ID_UDP_SEND, "udp.send", "udp", "UINT16:TEXT", "port:address", ":", "A traced task sends from a UDP socket for the first time, or to another address than before.") \
	X(LKET_ID_SOCKET_STATE, "socket.state", "socket", "UINT16:UINT64:UINT32:UINT32:UINT64", "flags:connection:received:sent:origin", "flags(1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken):hex:::id", "One end of a connection is `connecting`, `opened`, `accepted` or `closed`.") \
	X(LKET_ID_SOCKET_ARRIVE, "socket.arrive", "socket", "UINT16:UINT64:UINT32:UINT32:UINT64", "flags:connection:received:sent:origin", "flags(1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken):hex:::id", "Data has arrived at one end of a connection.") \
	X(LKET_ID_SOCKET_READ, "socket.read", "socket", "UINT16:UINT64:UINT32:UINT32:UINT64:UINT16:UINT16:TEXT:TEXT", "flags:connection:received:sent:origin:local_port:port:local_address:address", "flags(1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken):hex:::id::::", "A task takes data from a connection.") \
	X(LKET_ID_SOCKET_SEND, "socket.send", "socket", "UINT16:UINT64:UINT32:UINT32:UINT64:UINT16:UINT16:TEXT:TEXT", "flags:connection:received:sent:origin:local_port:port:local_address:address", "flags(1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken):hex:::id::::", "A task gives data to a TCP connection.")

#endif
