/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generated from runtime/format/catalog by `make generate`. Do not edit. */
/* clang-format off */
#ifndef LKET_SCRIPT_TABLES_H
#define LKET_SCRIPT_TABLES_H

#define LKET_FIRST_DISPATCH_PERIOD 900000

#define LKET_VARIABLES "name", "argstr", "retstr", "filename", "new_pid", "elevator_name", "disk_major", "disk_minor", "prev_pid", "next_pid", "prevtsk_state", "device_state", "host_no", "channel", "dev_id", "lun", "data_direction", "request_bufflen", "goodbytes", "address", "write_access", "dev_name", "length", "protocol", "truesize"

enum {
	LKET_HINT_NONE,
	LKET_HINT_HEX,
	LKET_HINT_ID,
	LKET_HINT_ERRNO,
	LKET_HINT_TIME,
	LKET_HINT_SYSCALL_FLAGS,
	LKET_HINT_SYSCALL_NUMBER,
	LKET_HINT_MAJOR,
	LKET_HINT_MINOR,
	LKET_HINT_PID,
	LKET_HINT_ENUM,
	LKET_HINT_FLAGS,
	LKET_HINT_SYSCALL,
	LKET_HINT_SYSCALL_ABI,
	LKET_HINT_DEVICE,
	LKET_HINT_SCHEDULER,
	LKET_HINT_COMM,
	LKET_HINT_FILE,
	LKET_HINT_STACK,
	LKET_HINT_CGROUP,
};

#define LKET_FIELD_ROWS \
	{ LKET_ID_SYSCALL_ENTRY, "name", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_SYSCALL, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "nr", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_SYSCALL_NUMBER, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "abi", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_SYSCALL_ABI, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "fd", 19, 0, 0, 4, 1, 18, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "file", 23, 0, 0, 8, 0, 18, 2, LKET_HINT_FILE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "size", 31, 0, 0, 8, 0, 18, 4, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "offset", 39, 0, 0, 8, 1, 18, 8, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "flags", 47, 0, 0, 4, 0, 18, 16, LKET_HINT_SYSCALL_FLAGS, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "path", 51, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "path2", 51, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "fd2", 51, 2, 0, 4, 1, 18, 32, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_ENTRY, "file2", 51, 2, 4, 8, 0, 18, 64, LKET_HINT_FILE, "" }, \
	{ LKET_ID_PROCESS_SNAPSHOT, "task_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_SNAPSHOT, "task_pid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_PID, "" }, \
	{ LKET_ID_PROCESS_SNAPSHOT, "name", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "elevator", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_SCHEDULER, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_NEXT_REQUEST, "bio", 43, 0, 0, 8, 0, 16, 2, LKET_HINT_ID, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "prev_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "prev_pid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_PID, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "prev_state", 20, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "0=runnable,1=sleeping,2=uninterruptible,3=stopped,4=dead,5=idle" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "iowait", 21, 0, 0, 1, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "prev_prio", 22, 0, 0, 2, 1, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "next_tid", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "next_pid", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_PID, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "next_comm", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_TSKDISPATCH_CTXSWITCH, "next_prio", 28, 0, 0, 2, 1, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_SCSI_IOENTRY, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_SCSI_IOENTRY, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "host", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "channel", 47, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "target", 51, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "lun", 55, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOENTRY, "device_state", 63, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked" }, \
	{ LKET_ID_SCSI_IOENTRY, "opcode", 64, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12" }, \
	{ LKET_ID_SCSI_IOENTRY, "direction", 65, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=bidirectional,1=to_device,2=from_device,3=none" }, \
	{ LKET_ID_PAGEFAULT, "address", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_PAGEFAULT, "write", 24, 0, 0, 1, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PAGEFAULT, "kernel", 25, 0, 0, 1, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NETDEV_RECEIVE, "length", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NETDEV_RECEIVE, "protocol", 20, 0, 0, 2, 0, 0, 0, LKET_HINT_ENUM, "2048=IPv4,2054=ARP,33024=VLAN,34525=IPv6,35020=LLDP" }, \
	{ LKET_ID_NETDEV_RECEIVE, "buffer_size", 22, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NETDEV_RECEIVE, "interface", 26, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SIGNAL_SEND, "signal", 16, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS" }, \
	{ LKET_ID_SIGNAL_SEND, "target_tid", 17, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SIGNAL_SEND, "target_comm", 17, 0, 0, 4, 0, 0, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_CPUFREQ_CHANGE, "target_cpu", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_CPUFREQ_CHANGE, "khz", 20, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_QUEUE, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_QUEUE, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "partition", 43, 0, 0, 4, 0, 16, 2, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "file", 47, 0, 0, 8, 0, 16, 4, LKET_HINT_FILE, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "cgroup", 55, 0, 0, 8, 0, 16, 8, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_BLOCK_QUEUE, "io", 63, 0, 0, 8, 0, 16, 16, LKET_HINT_ID, "" }, \
	{ LKET_ID_JOURNAL_START, "device", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_JOURNAL_START, "transaction", 20, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_WRITEBACK_DIRTY, "file", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_FILE, "" }, \
	{ LKET_ID_WRITEBACK_DIRTY, "earlier_bytes", 24, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_ASYNC_SUBMIT, "io", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_ASYNC_SUBMIT, "interface", 25, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=io_uring,1=aio" }, \
	{ LKET_ID_ASYNC_SUBMIT, "op", 26, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=other,1=read,2=write,3=fsync" }, \
	{ LKET_ID_ASYNC_SUBMIT, "file", 27, 0, 0, 8, 0, 16, 1, LKET_HINT_FILE, "" }, \
	{ LKET_ID_ASYNC_SUBMIT, "flags", 35, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=fixed_file,2=drain,4=link,8=hardlink,16=async,32=buffer_select,64=skip_success" }, \
	{ LKET_ID_LOCK_WAIT, "task_tid", 17, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_LOCK_WAIT, "lock_id", 21, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_LOCK_WAIT, "kind", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=mutex,1=rwsem_read,2=rwsem_write,3=semaphore,4=rt_mutex,5=percpu_rwsem,6=flock,7=posix,8=ofd,9=lease" }, \
	{ LKET_ID_LOCK_WAIT, "guards", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=other,1=inode,2=address_space,3=file_system" }, \
	{ LKET_ID_LOCK_WAIT, "holder_tid", 31, 0, 0, 4, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_LOCK_WAIT, "holder_comm", 31, 0, 0, 4, 0, 16, 1, LKET_HINT_COMM, "" }, \
	{ LKET_ID_LOCK_WAIT, "shared", 35, 0, 0, 1, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_LOCK_WAIT, "file", 36, 0, 0, 8, 0, 16, 2, LKET_HINT_FILE, "" }, \
	{ LKET_ID_LOCK_WAIT, "device", 44, 0, 0, 4, 0, 16, 4, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_MEMORY_RECLAIM, "kind", 17, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=direct,1=node,2=compaction,3=cgroup_max,4=cgroup_high,5=cgroup" }, \
	{ LKET_ID_MEMORY_RECLAIM, "cgroup", 18, 0, 0, 8, 0, 16, 1, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_MEMORY_RECLAIM, "limit_bytes", 26, 0, 0, 8, 0, 16, 2, LKET_HINT_NONE, "" }, \
	{ LKET_ID_QUOTA_THROTTLE, "task_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_QUOTA_THROTTLE, "cgroup", 20, 0, 0, 8, 0, 0, 0, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_QUOTA_THROTTLE, "quota_us", 28, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_QUOTA_THROTTLE, "period_us", 36, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_QUOTA_THROTTLE, "until", 40, 0, 0, 8, 0, 0, 0, LKET_HINT_TIME, "" }, \
	{ LKET_ID_INTERRUPT_TIME, "kind", 16, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "0=hard,1=soft,2=steal" }, \
	{ LKET_ID_INTERRUPT_TIME, "number", 18, 0, 0, 4, 0, 17, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_INTERRUPT_TIME, "ns", 22, 0, 0, 8, 0, 17, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TCP_CONNECT, "file", 17, 0, 0, 8, 0, 16, 1, LKET_HINT_FILE, "" }, \
	{ LKET_ID_TCP_CONNECT, "port", 25, 0, 0, 2, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TCP_CONNECT, "address", 27, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_BEGIN, "rpc", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SUNRPC_BEGIN, "version", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_BEGIN, "program", 28, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_BEGIN, "proc", 28, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_BEGIN, "server", 28, 2, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFS_READ, "rpc", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_NFS_READ, "file", 24, 0, 0, 8, 0, 0, 0, LKET_HINT_FILE, "" }, \
	{ LKET_ID_NFS_READ, "offset", 32, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFS_READ, "bytes", 40, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFSD_READ, "xid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_NFSD_READ, "offset", 20, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFSD_READ, "bytes", 28, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_SIGNAL, "signal", 16, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS" }, \
	{ LKET_ID_FAILURE_SIGNAL, "target_tid", 17, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_SIGNAL, "target_comm", 17, 0, 0, 4, 0, 0, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_FAILURE_SIGNAL, "by_kernel", 21, 0, 0, 1, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FREEZER_FREEZE, "cgroup", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_WORK_START, "owner_tid", 17, 0, 0, 4, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_WORK_START, "owner_comm", 17, 0, 0, 4, 0, 16, 1, LKET_HINT_COMM, "" }, \
	{ LKET_ID_UDP_SEND, "port", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_UDP_SEND, "address", 18, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_STATE, "flags", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_FLAGS, "1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken" }, \
	{ LKET_ID_SOCKET_STATE, "connection", 18, 0, 0, 8, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SOCKET_STATE, "received", 26, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_STATE, "sent", 30, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_STATE, "origin", 34, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SYSCALL_RETURN, "name", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_SYSCALL, "" }, \
	{ LKET_ID_SYSCALL_RETURN, "nr", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_SYSCALL_NUMBER, "" }, \
	{ LKET_ID_SYSCALL_RETURN, "abi", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_SYSCALL_ABI, "" }, \
	{ LKET_ID_SYSCALL_RETURN, "ret", 18, 0, 0, 8, 1, 0, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_SYSCALL_RETURN, "path", 26, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SYSCALL_RETURN, "path2", 26, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_EXECVE, "old_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_EXECVE, "path", 20, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "elevator", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_SCHEDULER, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_ADD_REQUEST, "bio", 43, 0, 0, 8, 0, 16, 2, LKET_HINT_ID, "" }, \
	{ LKET_ID_TSKDISPATCH_CPUIDLE, "prev_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "host", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "channel", 47, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "target", 51, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "lun", 55, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "device_state", 63, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "opcode", 64, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "direction", 65, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=bidirectional,1=to_device,2=from_device,3=none" }, \
	{ LKET_ID_SCSI_IODISPATCHING, "buffer", 66, 0, 0, 8, 0, 16, 2, LKET_HINT_ID, "" }, \
	{ LKET_ID_PAGEFAULT_END, "address", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_PAGEFAULT_END, "major", 25, 0, 0, 1, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PAGEFAULT_END, "retry", 26, 0, 0, 1, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PAGEFAULT_END, "file", 27, 0, 0, 8, 0, 16, 1, LKET_HINT_FILE, "" }, \
	{ LKET_ID_NETDEV_TRANSMIT, "length", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NETDEV_TRANSMIT, "protocol", 20, 0, 0, 2, 0, 0, 0, LKET_HINT_ENUM, "2048=IPv4,2054=ARP,33024=VLAN,34525=IPv6,35020=LLDP" }, \
	{ LKET_ID_NETDEV_TRANSMIT, "buffer_size", 22, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NETDEV_TRANSMIT, "interface", 26, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SIGNAL_DELIVER, "signal", 16, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS" }, \
	{ LKET_ID_SIGNAL_DELIVER, "code", 17, 0, 0, 4, 1, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SIGNAL_DELIVER, "disposition", 21, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "0=default,1=ignored,2=handled" }, \
	{ LKET_ID_BLOCK_THROTTLE, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_THROTTLE, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_THROTTLE, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "partition", 43, 0, 0, 4, 0, 16, 2, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "file", 47, 0, 0, 8, 0, 16, 4, LKET_HINT_FILE, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "cgroup", 55, 0, 0, 8, 0, 16, 8, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_BLOCK_THROTTLE, "io", 63, 0, 0, 8, 0, 16, 16, LKET_HINT_ID, "" }, \
	{ LKET_ID_JOURNAL_END, "device", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_JOURNAL_END, "transaction", 20, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_ASYNC_COMPLETE, "io", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_ASYNC_COMPLETE, "ret", 24, 0, 0, 8, 1, 0, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_LOCK_END, "lock_id", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_MEMORY_RECLAIM_END, "pages", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_INTERRUPT_DELIVERY, "target_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_INTERRUPT_DELIVERY, "target_comm", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_TCP_RETRANSMIT, "file", 17, 0, 0, 8, 0, 16, 1, LKET_HINT_FILE, "" }, \
	{ LKET_ID_TCP_RETRANSMIT, "port", 25, 0, 0, 2, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TCP_RETRANSMIT, "address", 27, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_TRANSMIT, "rpc", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SUNRPC_TRANSMIT, "xid", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SUNRPC_TRANSMIT, "attempt", 28, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFS_WRITE, "rpc", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_NFS_WRITE, "file", 24, 0, 0, 8, 0, 0, 0, LKET_HINT_FILE, "" }, \
	{ LKET_ID_NFS_WRITE, "offset", 32, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFS_WRITE, "bytes", 40, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFSD_WRITE, "xid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_NFSD_WRITE, "offset", 20, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFSD_WRITE, "bytes", 28, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_OOM, "cgroup", 17, 0, 0, 8, 0, 16, 1, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_FAILURE_OOM, "limit_bytes", 25, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_OOM, "user_tid", 33, 0, 0, 4, 0, 16, 2, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_OOM, "user_comm", 33, 0, 0, 4, 0, 16, 2, LKET_HINT_COMM, "" }, \
	{ LKET_ID_FAILURE_OOM, "user_bytes", 37, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_OOM, "target_tid", 45, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_OOM, "target_comm", 45, 0, 0, 4, 0, 16, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_SOCKET_ARRIVE, "flags", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_FLAGS, "1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken" }, \
	{ LKET_ID_SOCKET_ARRIVE, "connection", 18, 0, 0, 8, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SOCKET_ARRIVE, "received", 26, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_ARRIVE, "sent", 30, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_ARRIVE, "origin", 34, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_PROCESS_FORK, "child_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_FORK, "child_pid", 20, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "elevator", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_SCHEDULER, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "remaining", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "error", 47, 0, 0, 2, 1, 16, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_IOSCHEDULER_ELV_COMPLETED_REQUEST, "bio", 49, 0, 0, 8, 0, 16, 2, LKET_HINT_ID, "" }, \
	{ LKET_ID_TSKDISPATCH_WAKEUP, "target_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_WAKEUP, "target_comm", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_COMM, "" }, \
	{ LKET_ID_TSKDISPATCH_WAKEUP, "target_prio", 20, 0, 0, 2, 1, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_WAKEUP, "target_cpu", 22, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_TSKDISPATCH_WAKEUP, "slept_in", 25, 0, 0, 8, 0, 24, 1, LKET_HINT_STACK, "" }, \
	{ LKET_ID_TSKDISPATCH_WAKEUP, "woken_by", 33, 0, 0, 8, 0, 24, 2, LKET_HINT_STACK, "" }, \
	{ LKET_ID_SCSI_IODONE, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SCSI_IODONE, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_SCSI_IODONE, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_SCSI_IODONE, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_SCSI_IODONE, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_SCSI_IODONE, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_SCSI_IODONE, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODONE, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODONE, "host", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODONE, "channel", 47, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODONE, "target", 51, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODONE, "lun", 55, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IODONE, "device_state", 63, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked" }, \
	{ LKET_ID_SCSI_IODONE, "opcode", 64, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12" }, \
	{ LKET_ID_SCSI_IODONE, "direction", 65, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=bidirectional,1=to_device,2=from_device,3=none" }, \
	{ LKET_ID_SCSI_IODONE, "result", 66, 0, 0, 4, 0, 16, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SCSI_IODONE, "status", 70, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=good,2=check_condition,4=condition_met,8=busy,24=reservation_conflict,40=task_set_full,48=aca_active,64=task_aborted" }, \
	{ LKET_ID_SCSI_IODONE, "host_status", 71, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=ok,1=no_connect,2=bus_busy,3=time_out,4=bad_target,5=abort,6=parity,7=error,8=reset,11=soft_error,12=retry,13=requeue,14=transport_disrupted,15=transport_failfast,20=transport_marginal" }, \
	{ LKET_ID_SCSI_IODONE, "sense_key", 72, 0, 0, 1, 0, 16, 2, LKET_HINT_ENUM, "0=no_sense,1=recovered_error,2=not_ready,3=medium_error,4=hardware_error,5=illegal_request,6=unit_attention,7=data_protect,8=blank_check,9=vendor_specific,10=copy_aborted,11=aborted_command,13=volume_overflow,14=miscompare" }, \
	{ LKET_ID_SCSI_IODONE, "asc", 73, 0, 0, 1, 0, 16, 4, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SCSI_IODONE, "ascq", 74, 0, 0, 1, 0, 16, 8, LKET_HINT_HEX, "" }, \
	{ LKET_ID_BLOCK_GETRQ, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_GETRQ, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_GETRQ, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_GETRQ, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_GETRQ, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_GETRQ, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_GETRQ, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_GETRQ, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_JOURNAL_FLUSH, "file", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_FILE, "" }, \
	{ LKET_ID_MEMORY_REFAULT, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_MEMORY_REFAULT, "file", 25, 0, 0, 8, 0, 16, 0, LKET_HINT_FILE, "" }, \
	{ LKET_ID_MEMORY_REFAULT, "evictor_tid", 33, 0, 0, 4, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_MEMORY_REFAULT, "evictor_comm", 33, 0, 0, 4, 0, 16, 1, LKET_HINT_COMM, "" }, \
	{ LKET_ID_SUNRPC_END, "rpc", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SUNRPC_END, "round_trip_ns", 24, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_END, "status", 32, 0, 0, 4, 1, 0, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_NFS_COMMIT, "rpc", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_NFS_COMMIT, "file", 24, 0, 0, 8, 0, 0, 0, LKET_HINT_FILE, "" }, \
	{ LKET_ID_NFS_COMMIT, "offset", 32, 0, 0, 8, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_NFS_COMMIT, "bytes", 40, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_CONNECTION, "error", 16, 0, 0, 2, 1, 0, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_FAILURE_CONNECTION, "port", 18, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_CONNECTION, "address", 20, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_READ, "flags", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_FLAGS, "1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken" }, \
	{ LKET_ID_SOCKET_READ, "connection", 18, 0, 0, 8, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SOCKET_READ, "received", 26, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_READ, "sent", 30, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_READ, "origin", 34, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SOCKET_READ, "local_port", 42, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_READ, "port", 44, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_READ, "local_address", 46, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_READ, "address", 46, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_EXIT, "code", 17, 0, 0, 1, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_EXIT, "signal", 18, 0, 0, 1, 0, 16, 2, LKET_HINT_ENUM, "1=SIGHUP,2=SIGINT,3=SIGQUIT,4=SIGILL,5=SIGTRAP,6=SIGABRT,7=SIGBUS,8=SIGFPE,9=SIGKILL,10=SIGUSR1,11=SIGSEGV,12=SIGUSR2,13=SIGPIPE,14=SIGALRM,15=SIGTERM,16=SIGSTKFLT,17=SIGCHLD,18=SIGCONT,19=SIGSTOP,20=SIGTSTP,21=SIGTTIN,22=SIGTTOU,23=SIGURG,24=SIGXCPU,25=SIGXFSZ,26=SIGVTALRM,27=SIGPROF,28=SIGWINCH,29=SIGIO,30=SIGPWR,31=SIGSYS" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "host", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "channel", 47, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "target", 51, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "lun", 55, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "device_state", 63, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "opcode", 64, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "direction", 65, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=bidirectional,1=to_device,2=from_device,3=none" }, \
	{ LKET_ID_SCSI_IOCOMPLETED, "error", 66, 0, 0, 2, 1, 16, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_BLOCK_MERGE, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_MERGE, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_MERGE, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_MERGE, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_MERGE, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_MERGE, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_MERGE, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_MERGE, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_MEMORY_SHORTAGE, "cgroup", 17, 0, 0, 8, 0, 16, 1, LKET_HINT_CGROUP, "" }, \
	{ LKET_ID_MEMORY_SHORTAGE, "limit_bytes", 25, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_MEMORY_SHORTAGE, "user_tid", 33, 0, 0, 4, 0, 16, 2, LKET_HINT_NONE, "" }, \
	{ LKET_ID_MEMORY_SHORTAGE, "user_comm", 33, 0, 0, 4, 0, 16, 2, LKET_HINT_COMM, "" }, \
	{ LKET_ID_MEMORY_SHORTAGE, "user_bytes", 37, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_SERVE, "xid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SUNRPC_SERVE, "version", 20, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_SERVE, "program", 24, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SUNRPC_SERVE, "proc", 24, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_DROP, "reason", 16, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "1=netfilter,2=socket_buffer,3=socket_filter,4=rp_filter,5=no_route,6=neighbour,7=qdisc,8=tc_filter,9=cgroup_filter,10=cpu_backlog,11=ipsec_policy,12=too_big,13=checksum" }, \
	{ LKET_ID_FAILURE_DROP, "transport", 17, 0, 0, 1, 0, 0, 0, LKET_HINT_ENUM, "6=TCP,17=UDP" }, \
	{ LKET_ID_FAILURE_DROP, "source_port", 18, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_DROP, "port", 20, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_DROP, "source_address", 22, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_FAILURE_DROP, "address", 22, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_SEND, "flags", 16, 0, 0, 2, 0, 0, 0, LKET_HINT_FLAGS, "1=server,2=unix,4=unread,8=full,16=finished,32=connecting,64=opened,128=accepted,256=closed,512=unaccepted,1024=wildcard,2048=abstract,4096=taken" }, \
	{ LKET_ID_SOCKET_SEND, "connection", 18, 0, 0, 8, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SOCKET_SEND, "received", 26, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_SEND, "sent", 30, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_SEND, "origin", 34, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SOCKET_SEND, "local_port", 42, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_SEND, "port", 44, 0, 0, 2, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_SEND, "local_address", 46, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SOCKET_SEND, "address", 46, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_RENAME, "task_tid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_RENAME, "old_name", 20, 0, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_PROCESS_RENAME, "new_name", 20, 1, 0, 0, 0, 0, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_SCSI_TIMEOUT, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_SCSI_TIMEOUT, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "host", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "channel", 47, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "target", 51, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "lun", 55, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_TIMEOUT, "device_state", 63, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked" }, \
	{ LKET_ID_SCSI_TIMEOUT, "opcode", 64, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12" }, \
	{ LKET_ID_SCSI_TIMEOUT, "direction", 65, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=bidirectional,1=to_device,2=from_device,3=none" }, \
	{ LKET_ID_BLOCK_SPLIT, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_SPLIT, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_SPLIT, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_SPLIT, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_SPLIT, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_SPLIT, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_SPLIT, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_SPLIT, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_SPLIT, "parent", 43, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SUNRPC_REPLY, "xid", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_HEX, "" }, \
	{ LKET_ID_SCSI_REFUSED, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_SCSI_REFUSED, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_SCSI_REFUSED, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_SCSI_REFUSED, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_SCSI_REFUSED, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_SCSI_REFUSED, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "host", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "channel", 47, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "target", 51, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "lun", 55, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_SCSI_REFUSED, "device_state", 63, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "1=created,2=running,3=cancel,4=deleted,5=quiesce,6=offline,7=transport_offline,8=blocked,9=created_blocked" }, \
	{ LKET_ID_SCSI_REFUSED, "opcode", 64, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=TEST_UNIT_READY,3=REQUEST_SENSE,8=READ_6,10=WRITE_6,18=INQUIRY,21=MODE_SELECT,26=MODE_SENSE,27=START_STOP,37=READ_CAPACITY,40=READ_10,42=WRITE_10,47=VERIFY,53=SYNCHRONIZE_CACHE,65=WRITE_SAME,66=UNMAP,74=GET_EVENT_STATUS,90=MODE_SENSE_10,127=VARIABLE_LENGTH,133=ATA_16,136=READ_16,138=WRITE_16,145=SYNCHRONIZE_CACHE_16,147=WRITE_SAME_16,158=SERVICE_ACTION_IN_16,160=REPORT_LUNS,163=MAINTENANCE_IN,168=READ_12,170=WRITE_12" }, \
	{ LKET_ID_SCSI_REFUSED, "direction", 65, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=bidirectional,1=to_device,2=from_device,3=none" }, \
	{ LKET_ID_BLOCK_REMAP, "bio", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_REMAP, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_REMAP, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_REMAP, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_REMAP, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_REMAP, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_REMAP, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_REMAP, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_REMAP, "from_device", 43, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_REMAP, "from_sector", 47, 0, 0, 8, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_MEMBER, "request", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_MEMBER, "bio", 24, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "elevator", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_SCHEDULER, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_ABSORB, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_ABSORB, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_ABSORB, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "request", 17, 0, 0, 8, 0, 16, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "device", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "major", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "minor", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "elevator", 25, 0, 0, 4, 0, 16, 0, LKET_HINT_SCHEDULER, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "op", 29, 0, 0, 1, 0, 16, 0, LKET_HINT_ENUM, "0=read,1=write,2=flush,3=discard,4=secure_erase,5=write_zeroes,6=zone_append,7=zone,8=passthrough" }, \
	{ LKET_ID_BLOCK_REQUEUE, "flags", 30, 0, 0, 1, 0, 16, 0, LKET_HINT_FLAGS, "1=sync,2=meta,4=fua,8=preflush,16=readahead,32=sequenced" }, \
	{ LKET_ID_BLOCK_REQUEUE, "sector", 31, 0, 0, 8, 0, 16, 1, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_REQUEUE, "bytes", 39, 0, 0, 4, 0, 16, 0, LKET_HINT_NONE, "" }, \
	{ LKET_ID_BLOCK_COMPLETE, "bio", 16, 0, 0, 8, 0, 0, 0, LKET_HINT_ID, "" }, \
	{ LKET_ID_BLOCK_COMPLETE, "device", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_COMPLETE, "major", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_COMPLETE, "minor", 24, 0, 0, 4, 0, 0, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_COMPLETE, "error", 28, 0, 0, 2, 1, 0, 0, LKET_HINT_ERRNO, "" }, \
	{ LKET_ID_BLOCK_SUSPEND, "device", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_SUSPEND, "major", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_SUSPEND, "minor", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_MINOR, "" }, \
	{ LKET_ID_BLOCK_RESUME, "device", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_DEVICE, "" }, \
	{ LKET_ID_BLOCK_RESUME, "major", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_MAJOR, "" }, \
	{ LKET_ID_BLOCK_RESUME, "minor", 16, 0, 0, 4, 0, 0, 0, LKET_HINT_MINOR, "" },

#define LKET_X86_64_LEAVES \
	[0]=0x4, [1]=0x8, [2]=0x1, [3]=0x2, [8]=0x400, [13]=0x400000, [14]=0x800000, [17]=0x40, \
	[18]=0x80, [19]=0x10, [20]=0x20, [40]=0x200, [62]=0x1000000, [73]=0x8000, [74]=0x2000, \
	[75]=0x4000, [85]=0x1, [127]=0x200000, [162]=0x1000, [187]=0x100, [200]=0x4000000, \
	[206]=0x10000, [207]=0x80000, [208]=0x40000, [209]=0x20000, [210]=0x100000, \
	[234]=0x2000000, [257]=0x1, [333]=0x40000, [437]=0x1,

#define LKET_I386_LEAVES \
	[3]=0x4, [4]=0x8, [5]=0x1, [6]=0x2, [19]=0x400, [174]=0x400000, [175]=0x800000, \
	[180]=0x40, [181]=0x80, [145]=0x10, [146]=0x20, [187]=0x200, [37]=0x1000000, \
	[143]=0x8000, [118]=0x2000, [148]=0x4000, [8]=0x1, [176]=0x200000, [36]=0x1000, \
	[225]=0x100, [238]=0x4000000, [245]=0x10000, [246]=0x80000, [247]=0x40000, \
	[248]=0x20000, [249]=0x100000, [270]=0x2000000, [295]=0x1, [385]=0x40000, [437]=0x1, \
	[48]=0x400000, [67]=0x400000, [73]=0x200000, [126]=0x800000, [140]=0x800, [239]=0x200, \
	[416]=0x40000,

#define LKET_ARM64_LEAVES \
	[63]=0x4, [64]=0x8, [57]=0x2, [62]=0x400, [134]=0x400000, [135]=0x800000, [67]=0x40, \
	[68]=0x80, [65]=0x10, [66]=0x20, [71]=0x200, [129]=0x1000000, [32]=0x8000, [82]=0x2000, \
	[83]=0x4000, [136]=0x200000, [81]=0x1000, [213]=0x100, [130]=0x4000000, [0]=0x10000, \
	[1]=0x80000, [4]=0x40000, [2]=0x20000, [3]=0x100000, [131]=0x2000000, [56]=0x1, \
	[292]=0x40000, [437]=0x1,

#endif
