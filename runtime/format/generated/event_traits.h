/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generated from runtime/format/catalog by `make generate`. Do not edit. */
/* clang-format off */
#ifndef LKET_EVENT_TRAITS_H
#define LKET_EVENT_TRAITS_H

/* In the order of LKET_EVENTS: X(module, default, subject, hides) */
#define LKET_EVENT_TRAITS(X) \
	X(NULL, 1, SUBJECT_SYSCALLS, NULL) /* syscall.entry */ \
	X(NULL, 1, SUBJECT_SYSCALLS, NULL) /* syscall.return */ \
	X(NULL, 0, SUBJECT_SYSCALLS, NULL) /* syscall.blocked */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* process.snapshot */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* process.execve */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* process.fork */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* process.exit */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* process.rename */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* ioscheduler.elv_next_request */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* ioscheduler.elv_add_request */ \
	X(NULL, 1, SUBJECT_BLOCK, "no time on a device can be seen") /* ioscheduler.elv_completed_request */ \
	X(NULL, 1, SUBJECT_SCHEDULING, "running cannot be told from waiting") /* tskdispatch.ctxswitch */ \
	X(NULL, 0, SUBJECT_SCHEDULING, NULL) /* tskdispatch.cpuidle */ \
	X(NULL, 1, SUBJECT_SCHEDULING, "no sleep can be explained") /* tskdispatch.wakeup */ \
	X("scsi_mod", 0, SUBJECT_BLOCK, NULL) /* scsi.ioentry */ \
	X("scsi_mod", 1, SUBJECT_BLOCK, NULL) /* scsi.iodispatching */ \
	X("scsi_mod", 1, SUBJECT_BLOCK, NULL) /* scsi.iodone */ \
	X("scsi_mod", 0, SUBJECT_BLOCK, NULL) /* scsi.iocompleted */ \
	X("scsi_mod", 1, SUBJECT_BLOCK, NULL) /* scsi.timeout */ \
	X("scsi_mod", 1, SUBJECT_BLOCK, NULL) /* scsi.refused */ \
	X(NULL, 1, SUBJECT_SYSCALLS, NULL) /* pagefault */ \
	X(NULL, 1, SUBJECT_SYSCALLS, "major faults cannot be told from other stalls") /* pagefault_end */ \
	X(NULL, 0, SUBJECT_NONE, NULL) /* netdev.receive */ \
	X(NULL, 0, SUBJECT_NONE, NULL) /* netdev.transmit */ \
	X(NULL, 0, SUBJECT_NONE, NULL) /* signal.send */ \
	X(NULL, 0, SUBJECT_NONE, NULL) /* signal.deliver */ \
	X(NULL, 0, SUBJECT_NONE, NULL) /* cpufreq.change */ \
	X(NULL, 1, SUBJECT_BLOCK, "submitters and stacked devices cannot be seen") /* block.queue */ \
	X(NULL, 1, SUBJECT_BLOCK, "time at a cgroup's limit cannot be seen") /* block.throttle */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.getrq */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.merge */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.split */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.remap */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.member */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.absorb */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.requeue */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* block.complete */ \
	X("dm_mod", 1, SUBJECT_BLOCK, NULL) /* block.suspend */ \
	X("dm_mod", 1, SUBJECT_BLOCK, NULL) /* block.resume */ \
	X("jbd2", 1, SUBJECT_BLOCK, NULL) /* journal.start */ \
	X("jbd2", 1, SUBJECT_BLOCK, NULL) /* journal.end */ \
	X("jbd2", 1, SUBJECT_BLOCK, NULL) /* journal.flush */ \
	X(NULL, 1, SUBJECT_BLOCK, NULL) /* writeback.dirty */ \
	X(NULL, 1, SUBJECT_SYSCALLS, "io_uring and aio cannot be seen") /* async.submit */ \
	X(NULL, 1, SUBJECT_SYSCALLS, NULL) /* async.complete */ \
	X(NULL, 1, SUBJECT_SCHEDULING, "a lock's holder is taken to be whoever woke the waiter") /* lock.wait */ \
	X(NULL, 1, SUBJECT_SCHEDULING, NULL) /* lock.end */ \
	X(NULL, 1, SUBJECT_SCHEDULING, "reclaim cannot be told from running") /* memory.reclaim */ \
	X(NULL, 1, SUBJECT_SCHEDULING, NULL) /* memory.reclaim_end */ \
	X(NULL, 1, SUBJECT_SCHEDULING, "reading again what was evicted looks like any read") /* memory.refault */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* memory.shortage */ \
	X(NULL, 1, SUBJECT_SCHEDULING, "time at a cgroup's cpu.max looks like any wait for a CPU") /* quota.throttle */ \
	X(NULL, 1, SUBJECT_NONE, "interrupts cannot be told from running") /* interrupt.time */ \
	X(NULL, 1, SUBJECT_NONE, "a TCP peer on this machine cannot be followed") /* interrupt.delivery */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* tcp.connect */ \
	X(NULL, 1, SUBJECT_NONE, "TCP's retransmissions cannot be seen") /* tcp.retransmit */ \
	X("sunrpc", 1, SUBJECT_BLOCK, NULL) /* sunrpc.begin */ \
	X("sunrpc", 1, SUBJECT_BLOCK, NULL) /* sunrpc.transmit */ \
	X("sunrpc", 1, SUBJECT_BLOCK, NULL) /* sunrpc.end */ \
	X("sunrpc", 1, SUBJECT_BLOCK, NULL) /* sunrpc.serve */ \
	X("sunrpc", 1, SUBJECT_BLOCK, NULL) /* sunrpc.reply */ \
	X("nfs", 1, SUBJECT_BLOCK, NULL) /* nfs.read */ \
	X("nfs", 1, SUBJECT_BLOCK, NULL) /* nfs.write */ \
	X("nfs", 1, SUBJECT_BLOCK, NULL) /* nfs.commit */ \
	X("nfsd", 1, SUBJECT_NONE, NULL) /* nfsd.read */ \
	X("nfsd", 1, SUBJECT_NONE, NULL) /* nfsd.write */ \
	X(NULL, 1, SUBJECT_NONE, "who killed or stopped a process cannot be seen") /* failure.signal */ \
	X(NULL, 1, SUBJECT_NONE, "the OOM killer looks like any SIGKILL from the kernel") /* failure.oom */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* failure.connection */ \
	X(NULL, 1, SUBJECT_NONE, "a packet that this machine drops looks lost on the way") /* failure.drop */ \
	X("nf_conntrack", 1, SUBJECT_NONE, NULL) /* failure.conntrack */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* freezer.freeze */ \
	X(NULL, 1, SUBJECT_NONE, "a kernel worker is blamed for the work that it was given") /* work.start */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* udp.send */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* socket.state */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* socket.arrive */ \
	X(NULL, 1, SUBJECT_NONE, "a server's requests cannot be seen") /* socket.read */ \
	X(NULL, 1, SUBJECT_NONE, NULL) /* socket.send */

/* Every name that a field has. */
#define LKET_FIELD_NAMES(X) \
	X(abi) X(address) X(address_end) X(address_start) X(arguments) X(asc) X(ascq) X(asked) \
	X(at) X(attempt) X(binary) X(bio) X(buffer) X(buffer_size) X(build_id) X(by_kernel) \
	X(bytes) X(cgroup) X(channel) X(checkpoints_every) X(child_pid) X(child_tid) \
	X(closed_ticks) X(code) X(comm) X(command_runs) X(connection) X(count) X(cpu) X(cpus) \
	X(debugger_tid) X(depth) X(device) X(device_state) X(direction) X(disk) X(disk_name) \
	X(disposition) X(dropped) X(earlier_bytes) X(echo_ms) X(elevator) X(entered) X(error) \
	X(event) X(evictor_comm) X(evictor_tid) X(fd) X(fd2) X(file) X(file2) X(file_system) \
	X(flags) X(frame) X(frames) X(from_device) X(from_sector) X(function) X(functions) \
	X(goes_on) X(guards) X(has_timeout) X(hints) X(holder_comm) X(holder_tid) X(host) \
	X(host_status) X(inode) X(interface) X(io) X(iowait) X(kernel) X(kernel_stack) X(khz) \
	X(kind) X(label) X(length) X(limit_bytes) X(line) X(local_address) X(local_port) \
	X(local_tid) X(lock_id) X(lun) X(machine) X(major) X(minor) X(name) X(names) X(network) \
	X(new_name) X(next_comm) X(next_pid) X(next_prio) X(next_tid) X(nr) X(ns) X(number) \
	X(offset) X(old_name) X(old_tid) X(on_cpu) X(on_stack) X(op) X(opcode) X(operation) \
	X(origin) X(out_of_order) X(owner_comm) X(owner_tid) X(packets) X(pages) X(parent) \
	X(partition) X(path) X(path2) X(peer) X(period) X(period_us) X(pid) X(port) X(ppid) \
	X(present) X(prev_pid) X(prev_prio) X(prev_state) X(prev_tid) X(proc) X(program) \
	X(protocol) X(qdisc) X(quota_us) X(reader_pid) X(realtime_offset) X(reason) X(received) \
	X(recorder) X(recording) X(remaining) X(request) X(result) X(ret) X(retransmissions) \
	X(retry) X(role) X(round_trip_ns) X(rpc) X(scheduler) X(sector) X(segments) \
	X(sending_ticks) X(sense_key) X(sent) X(server) X(shared) X(signal) X(since) X(size) \
	X(slept_in) X(source_address) X(source_port) X(special_device) X(stack) X(stacks_from) \
	X(started) X(state) X(status) X(stopped) X(streams) X(survivors) X(syscall) X(target) \
	X(target_comm) X(target_cpu) X(target_prio) X(target_tid) X(task_pid) X(task_tid) \
	X(text) X(tid) X(traced) X(transaction) X(transport) X(type) X(types) X(until) \
	X(user_bytes) X(user_comm) X(user_tid) X(value) X(version) X(woken_by) X(write) X(xid)

#endif
