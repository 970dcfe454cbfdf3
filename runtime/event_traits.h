/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generated from runtime/catalog by `make generate`. Do not edit. */
/* clang-format off */
#ifndef LKET_EVENT_TRAITS_H
#define LKET_EVENT_TRAITS_H

/* In the order of LKET_EVENTS: X(module, default, moot without it, subject, hides) */
#define LKET_EVENT_TRAITS(X) \
	X(NULL, 1, 0, SUBJECT_SYSCALLS, NULL) /* syscall.entry */ \
	X(NULL, 1, 0, SUBJECT_SYSCALLS, NULL) /* syscall.return */ \
	X(NULL, 1, 0, SUBJECT_NONE, NULL) /* process.snapshot */ \
	X(NULL, 1, 0, SUBJECT_NONE, NULL) /* process.execve */ \
	X(NULL, 1, 0, SUBJECT_NONE, NULL) /* process.fork */ \
	X(NULL, 1, 0, SUBJECT_NONE, NULL) /* process.exit */ \
	X(NULL, 1, 0, SUBJECT_NONE, NULL) /* process.rename */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* ioscheduler.elv_next_request */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* ioscheduler.elv_add_request */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, "no time on a device can be seen") /* ioscheduler.elv_completed_request */ \
	X(NULL, 1, 0, SUBJECT_SCHEDULING, "running cannot be told from waiting") /* tskdispatch.ctxswitch */ \
	X(NULL, 0, 0, SUBJECT_SCHEDULING, NULL) /* tskdispatch.cpuidle */ \
	X(NULL, 1, 0, SUBJECT_SCHEDULING, "no sleep can be explained") /* tskdispatch.wakeup */ \
	X("scsi_mod", 0, 0, SUBJECT_BLOCK, NULL) /* scsi.ioentry */ \
	X("scsi_mod", 1, 0, SUBJECT_BLOCK, NULL) /* scsi.iodispatching */ \
	X("scsi_mod", 1, 0, SUBJECT_BLOCK, NULL) /* scsi.iodone */ \
	X("scsi_mod", 0, 0, SUBJECT_BLOCK, NULL) /* scsi.iocompleted */ \
	X("scsi_mod", 1, 0, SUBJECT_BLOCK, NULL) /* scsi.timeout */ \
	X("scsi_mod", 1, 0, SUBJECT_BLOCK, NULL) /* scsi.refused */ \
	X(NULL, 1, 0, SUBJECT_SYSCALLS, NULL) /* pagefault */ \
	X(NULL, 1, 0, SUBJECT_SYSCALLS, "major faults cannot be told from other stalls") /* pagefault_end */ \
	X(NULL, 0, 0, SUBJECT_NONE, NULL) /* netdev.receive */ \
	X(NULL, 0, 0, SUBJECT_NONE, NULL) /* netdev.transmit */ \
	X(NULL, 0, 0, SUBJECT_NONE, NULL) /* signal.send */ \
	X(NULL, 0, 0, SUBJECT_NONE, NULL) /* signal.deliver */ \
	X(NULL, 0, 0, SUBJECT_NONE, NULL) /* cpufreq.change */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, "submitters and stacked devices cannot be seen") /* block.queue */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, "time at a cgroup's limit cannot be seen") /* block.throttle */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.getrq */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.merge */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.split */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.remap */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.member */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.absorb */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.requeue */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* block.complete */ \
	X("dm_mod", 1, 1, SUBJECT_BLOCK, NULL) /* block.suspend */ \
	X("dm_mod", 1, 1, SUBJECT_BLOCK, NULL) /* block.resume */ \
	X("jbd2", 1, 0, SUBJECT_BLOCK, NULL) /* journal.start */ \
	X("jbd2", 1, 0, SUBJECT_BLOCK, NULL) /* journal.end */ \
	X("jbd2", 1, 0, SUBJECT_BLOCK, NULL) /* journal.flush */ \
	X(NULL, 1, 0, SUBJECT_BLOCK, NULL) /* writeback.dirty */ \
	X(NULL, 1, 0, SUBJECT_SYSCALLS, "io_uring and aio cannot be seen") /* async.submit */ \
	X(NULL, 1, 0, SUBJECT_SYSCALLS, NULL) /* async.complete */

/* Every name that a field has. */
#define LKET_FIELD_NAMES(X) \
	X(abi) X(address) X(asc) X(ascq) X(binary) X(bio) X(buffer) X(buffer_size) X(build_id) \
	X(bytes) X(cgroup) X(channel) X(child_pid) X(child_tid) X(code) X(comm) X(count) X(cpu) \
	X(cpus) X(depth) X(device) X(device_state) X(direction) X(disk) X(disk_name) \
	X(disposition) X(dropped) X(elevator) X(entered) X(error) X(event) X(fd) X(file) \
	X(file_system) X(flags) X(from_device) X(from_sector) X(functions) X(hints) X(host) \
	X(host_status) X(inode) X(interface) X(io) X(iowait) X(kernel) X(khz) X(length) X(lun) \
	X(machine) X(major) X(minor) X(name) X(names) X(new_name) X(next_comm) X(next_pid) \
	X(next_prio) X(next_tid) X(nr) X(offset) X(old_name) X(old_tid) X(on_stack) X(op) \
	X(opcode) X(operation) X(packets) X(parent) X(partition) X(path) X(path2) X(pid) X(ppid) \
	X(present) X(prev_pid) X(prev_prio) X(prev_state) X(prev_tid) X(protocol) \
	X(realtime_offset) X(reason) X(recorder) X(recording) X(remaining) X(request) X(result) \
	X(ret) X(retry) X(scheduler) X(sector) X(sense_key) X(signal) X(since) X(size) \
	X(slept_in) X(special_device) X(stack) X(started) X(state) X(status) X(streams) \
	X(syscall) X(target) X(target_comm) X(target_cpu) X(target_prio) X(target_tid) \
	X(task_pid) X(task_tid) X(text) X(tid) X(traced) X(transaction) X(type) X(types) \
	X(until) X(value) X(woken_by) X(write)

#endif
