/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generated from runtime/format/catalog by `make generate`. Do not edit. */
/* clang-format off */
#ifndef LKET_ORIGINAL_TABLE_H
#define LKET_ORIGINAL_TABLE_H

/* X(leaf, half, event, only these calls or procedures, nearest, caveat) */
#define LKET_ORIGINAL_HALVES(X) \
	X("iosyscall.open", "entry", "syscall.entry", "open,openat,openat2,creat", "", "") \
	X("iosyscall.open", "return", "syscall.return", "open,openat,openat2,creat", "", "") \
	X("iosyscall.close", "entry", "syscall.entry", "close", "", "") \
	X("iosyscall.close", "return", "syscall.return", "close", "", "") \
	X("iosyscall.read", "entry", "syscall.entry", "read", "", "") \
	X("iosyscall.read", "return", "syscall.return", "read", "", "") \
	X("iosyscall.write", "entry", "syscall.entry", "write", "", "") \
	X("iosyscall.write", "return", "syscall.return", "write", "", "") \
	X("iosyscall.readv", "entry", "syscall.entry", "readv", "", "") \
	X("iosyscall.readv", "return", "syscall.return", "readv", "", "") \
	X("iosyscall.writev", "entry", "syscall.entry", "writev", "", "") \
	X("iosyscall.writev", "return", "syscall.return", "writev", "", "") \
	X("iosyscall.pread64", "entry", "syscall.entry", "pread64", "", "") \
	X("iosyscall.pread64", "return", "syscall.return", "pread64", "", "") \
	X("iosyscall.pwrite64", "entry", "syscall.entry", "pwrite64", "", "") \
	X("iosyscall.pwrite64", "return", "syscall.return", "pwrite64", "", "") \
	X("iosyscall.readahead", "entry", "syscall.entry", "readahead", "", "") \
	X("iosyscall.readahead", "return", "syscall.return", "readahead", "", "") \
	X("iosyscall.sendfile", "entry", "syscall.entry", "sendfile,sendfile64", "", "") \
	X("iosyscall.sendfile", "return", "syscall.return", "sendfile,sendfile64", "", "") \
	X("iosyscall.lseek", "entry", "syscall.entry", "lseek", "", "") \
	X("iosyscall.lseek", "return", "syscall.return", "lseek", "", "") \
	X("iosyscall.llseek", "entry", "syscall.entry", "_llseek", "", "") \
	X("iosyscall.llseek", "return", "syscall.return", "_llseek", "", "") \
	X("iosyscall.sync", "entry", "syscall.entry", "sync", "", "") \
	X("iosyscall.sync", "return", "syscall.return", "sync", "", "") \
	X("iosyscall.fsync", "entry", "syscall.entry", "fsync", "", "") \
	X("iosyscall.fsync", "return", "syscall.return", "fsync", "", "") \
	X("iosyscall.fdatasync", "entry", "syscall.entry", "fdatasync", "", "") \
	X("iosyscall.fdatasync", "return", "syscall.return", "fdatasync", "", "") \
	X("iosyscall.flock", "entry", "syscall.entry", "flock", "", "") \
	X("iosyscall.flock", "return", "syscall.return", "flock", "", "") \
	X("aio.io_setup", "entry", "syscall.entry", "io_setup", "", "") \
	X("aio.io_setup", "return", "syscall.return", "io_setup", "", "") \
	X("aio.io_submit", "entry", "syscall.entry", "io_submit", "", "") \
	X("aio.io_submit", "return", "syscall.return", "io_submit", "", "") \
	X("aio.io_submit_one", "entry", "async.submit", "", "", "") \
	X("aio.io_submit_one", "return", "", "", "async.complete", "") \
	X("aio.io_getevents", "entry", "syscall.entry", "io_getevents,io_pgetevents,io_pgetevents_time64", "", "") \
	X("aio.io_getevents", "return", "syscall.return", "io_getevents,io_pgetevents,io_pgetevents_time64", "", "") \
	X("aio.io_destroy", "entry", "syscall.entry", "io_destroy", "", "") \
	X("aio.io_destroy", "return", "syscall.return", "io_destroy", "", "") \
	X("aio.io_cancel", "entry", "syscall.entry", "io_cancel", "", "") \
	X("aio.io_cancel", "return", "syscall.return", "io_cancel", "", "") \
	X("signal.send", "entry", "signal.send", "", "", "") \
	X("signal.send", "return", "", "", "signal.deliver", "") \
	X("signal.pending", "entry", "syscall.entry", "rt_sigpending,sigpending", "", "") \
	X("signal.pending", "return", "syscall.return", "rt_sigpending,sigpending", "", "") \
	X("signal.do_action", "entry", "syscall.entry", "rt_sigaction,sigaction,signal", "", "") \
	X("signal.do_action", "return", "syscall.return", "rt_sigaction,sigaction,signal", "", "") \
	X("signal.procmask", "entry", "syscall.entry", "rt_sigprocmask,sigprocmask", "", "") \
	X("signal.procmask", "return", "syscall.return", "rt_sigprocmask,sigprocmask", "", "") \
	X("signal.flush", "entry", "", "", "signal.deliver", "") \
	X("signal.flush", "return", "", "", "signal.deliver", "") \
	X("signal.syskill", "entry", "syscall.entry", "kill", "", "") \
	X("signal.syskill", "return", "syscall.return", "kill", "", "") \
	X("signal.systgkill", "entry", "syscall.entry", "tgkill", "", "") \
	X("signal.systgkill", "return", "syscall.return", "tgkill", "", "") \
	X("signal.systkill", "entry", "syscall.entry", "tkill", "", "") \
	X("signal.systkill", "return", "syscall.return", "tkill", "", "") \
	X("process.exit", "entry", "process.exit", "", "", "") \
	X("process.exit", "return", "", "", "process.exit", "") \
	X("ioscheduler.elv_next_request", "entry", "ioscheduler.elv_next_request", "", "", "") \
	X("ioscheduler.elv_next_request", "return", "ioscheduler.elv_next_request", "", "", "") \
	X("nfs.fop.llseek", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.llseek", "return", "", "", "iosyscall", "") \
	X("nfs.fop.read", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.read", "return", "", "", "iosyscall", "") \
	X("nfs.fop.write", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.write", "return", "", "", "iosyscall", "") \
	X("nfs.fop.aio_read", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.aio_read", "return", "", "", "iosyscall", "") \
	X("nfs.fop.aio_write", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.aio_write", "return", "", "", "iosyscall", "") \
	X("nfs.fop.mmap", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.mmap", "return", "", "", "iosyscall", "") \
	X("nfs.fop.open", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.open", "return", "", "", "iosyscall", "") \
	X("nfs.fop.flush", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.flush", "return", "", "", "iosyscall", "") \
	X("nfs.fop.release", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.release", "return", "", "", "iosyscall", "") \
	X("nfs.fop.fsync", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.fsync", "return", "", "", "iosyscall", "") \
	X("nfs.fop.lock", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.lock", "return", "", "", "iosyscall", "") \
	X("nfs.fop.sendfile", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.sendfile", "return", "", "", "iosyscall", "") \
	X("nfs.fop.check_flags", "entry", "", "", "iosyscall", "") \
	X("nfs.fop.check_flags", "return", "", "", "iosyscall", "") \
	X("nfs.aop.readpage", "entry", "nfs.read", "", "", "") \
	X("nfs.aop.readpage", "return", "", "", "sunrpc.end", "") \
	X("nfs.aop.readpages", "entry", "nfs.read", "", "", "") \
	X("nfs.aop.readpages", "return", "", "", "sunrpc.end", "") \
	X("nfs.aop.writepage", "entry", "nfs.write", "", "", "") \
	X("nfs.aop.writepage", "return", "", "", "sunrpc.end", "") \
	X("nfs.aop.writepages", "entry", "nfs.write", "", "", "") \
	X("nfs.aop.writepages", "return", "", "", "sunrpc.end", "") \
	X("nfs.aop.prepare_write", "entry", "", "", "writeback.dirty", "") \
	X("nfs.aop.prepare_write", "return", "", "", "writeback.dirty", "") \
	X("nfs.aop.commit_write", "entry", "", "", "writeback.dirty", "") \
	X("nfs.aop.commit_write", "return", "", "", "writeback.dirty", "") \
	X("nfs.aop.set_page_dirty", "entry", "", "", "writeback.dirty", "") \
	X("nfs.aop.set_page_dirty", "return", "", "", "writeback.dirty", "") \
	X("nfs.aop.release_page", "entry", "", "", "memory.reclaim", "") \
	X("nfs.aop.release_page", "return", "", "", "memory.reclaim", "") \
	X("nfs.proc.read", "entry", "nfs.read", "", "", "") \
	X("nfs.proc.read", "return", "sunrpc.end", "READ,READ_PLUS", "", "") \
	X("nfs.proc.read_setup", "entry", "nfs.read", "", "", "") \
	X("nfs.proc.read_setup", "return", "sunrpc.end", "READ,READ_PLUS", "", "") \
	X("nfs.proc.write", "entry", "nfs.write", "", "", "") \
	X("nfs.proc.write", "return", "sunrpc.end", "WRITE", "", "") \
	X("nfs.proc.write_setup", "entry", "nfs.write", "", "", "") \
	X("nfs.proc.write_setup", "return", "sunrpc.end", "WRITE", "", "") \
	X("nfs.proc.commit", "entry", "nfs.commit", "", "", "") \
	X("nfs.proc.commit", "return", "sunrpc.end", "COMMIT", "", "") \
	X("nfs.proc.commit_setup", "entry", "nfs.commit", "", "", "") \
	X("nfs.proc.commit_setup", "return", "sunrpc.end", "COMMIT", "", "") \
	X("nfs.proc.read_done", "entry", "", "", "sunrpc.end", "") \
	X("nfs.proc.read_done", "return", "", "", "sunrpc.end", "") \
	X("nfs.proc.write_done", "entry", "", "", "sunrpc.end", "") \
	X("nfs.proc.write_done", "return", "", "", "sunrpc.end", "") \
	X("nfs.proc.commit_done", "entry", "", "", "sunrpc.end", "") \
	X("nfs.proc.commit_done", "return", "", "", "sunrpc.end", "") \
	X("nfs.proc.handle_exception", "entry", "", "", "sunrpc.end", "") \
	X("nfs.proc.handle_exception", "return", "", "", "sunrpc.end", "") \
	X("nfs.proc.lookup", "entry", "sunrpc.begin", "LOOKUP", "", "") \
	X("nfs.proc.lookup", "return", "sunrpc.end", "LOOKUP", "", "") \
	X("nfs.proc.create", "entry", "sunrpc.begin", "CREATE", "", "") \
	X("nfs.proc.create", "return", "sunrpc.end", "CREATE", "", "") \
	X("nfs.proc.remove", "entry", "sunrpc.begin", "REMOVE", "", "") \
	X("nfs.proc.remove", "return", "sunrpc.end", "REMOVE", "", "") \
	X("nfs.proc.rename", "entry", "sunrpc.begin", "RENAME", "", "") \
	X("nfs.proc.rename", "return", "sunrpc.end", "RENAME", "", "") \
	X("nfs.proc.open", "entry", "sunrpc.begin", "OPEN,OPEN_NOATTR", "", "only NFS 4 tells the server of an open or a close") \
	X("nfs.proc.open", "return", "sunrpc.end", "OPEN,OPEN_NOATTR", "", "only NFS 4 tells the server of an open or a close") \
	X("nfs.proc.release", "entry", "sunrpc.begin", "CLOSE", "", "only NFS 4 tells the server of an open or a close") \
	X("nfs.proc.release", "return", "sunrpc.end", "CLOSE", "", "only NFS 4 tells the server of an open or a close") \
	X("nfsd.dispatch", "entry", "sunrpc.serve", "", "", "") \
	X("nfsd.dispatch", "return", "sunrpc.reply", "", "", "") \
	X("nfsd.proc.lookup", "entry", "sunrpc.serve", "LOOKUP", "", "") \
	X("nfsd.proc.lookup", "return", "sunrpc.reply", "LOOKUP", "", "") \
	X("nfsd.proc.read", "entry", "sunrpc.serve", "READ", "", "") \
	X("nfsd.proc.read", "return", "sunrpc.reply", "READ", "", "") \
	X("nfsd.proc.write", "entry", "sunrpc.serve", "WRITE", "", "") \
	X("nfsd.proc.write", "return", "sunrpc.reply", "WRITE", "", "") \
	X("nfsd.proc.commit", "entry", "sunrpc.serve", "COMMIT", "", "") \
	X("nfsd.proc.commit", "return", "sunrpc.reply", "COMMIT", "", "") \
	X("nfsd.proc.create", "entry", "sunrpc.serve", "CREATE", "", "") \
	X("nfsd.proc.create", "return", "sunrpc.reply", "CREATE", "", "") \
	X("nfsd.proc.remove", "entry", "sunrpc.serve", "REMOVE", "", "") \
	X("nfsd.proc.remove", "return", "sunrpc.reply", "REMOVE", "", "") \
	X("nfsd.proc.rename", "entry", "sunrpc.serve", "RENAME", "", "") \
	X("nfsd.proc.rename", "return", "sunrpc.reply", "RENAME", "", "") \
	X("nfsd.proc.compound", "entry", "sunrpc.serve", "COMPOUND", "", "") \
	X("nfsd.proc.compound", "return", "sunrpc.reply", "COMPOUND", "", "") \
	X("nfsd.op.read", "entry", "nfsd.read", "", "", "") \
	X("nfsd.op.read", "return", "", "", "sunrpc.reply", "") \
	X("nfsd.op.write", "entry", "nfsd.write", "", "", "") \
	X("nfsd.op.write", "return", "", "", "sunrpc.reply", "") \
	X("nfsd.op.commit", "entry", "sunrpc.serve", "COMMIT", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.commit", "return", "sunrpc.reply", "COMMIT", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.lookup", "entry", "sunrpc.serve", "LOOKUP", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.lookup", "return", "sunrpc.reply", "LOOKUP", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.create", "entry", "sunrpc.serve", "CREATE", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.create", "return", "sunrpc.reply", "CREATE", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.unlink", "entry", "sunrpc.serve", "REMOVE,RMDIR", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.unlink", "return", "sunrpc.reply", "REMOVE,RMDIR", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.rename", "entry", "sunrpc.serve", "RENAME", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.rename", "return", "sunrpc.reply", "RENAME", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.op.open", "entry", "", "", "nfsd.dispatch", "") \
	X("nfsd.op.open", "return", "", "", "nfsd.dispatch", "") \
	X("nfsd.op.close", "entry", "", "", "nfsd.dispatch", "") \
	X("nfsd.op.close", "return", "", "", "nfsd.dispatch", "") \
	X("nfsd.op.createv3", "entry", "", "", "nfsd.dispatch", "") \
	X("nfsd.op.createv3", "return", "", "", "nfsd.dispatch", "") \
	X("sunrpc.clnt.call", "entry", "sunrpc.begin", "", "", "") \
	X("sunrpc.clnt.call", "return", "sunrpc.end", "", "", "") \
	X("sunrpc.clnt.call_sync", "entry", "", "", "sunrpc.clnt.call", "") \
	X("sunrpc.clnt.call_sync", "return", "", "", "sunrpc.clnt.call", "") \
	X("sunrpc.clnt.call_async", "entry", "", "", "sunrpc.clnt.call", "") \
	X("sunrpc.clnt.call_async", "return", "", "", "sunrpc.clnt.call", "") \
	X("sunrpc.clnt.restart_call", "entry", "", "", "sunrpc.clnt.call", "") \
	X("sunrpc.clnt.restart_call", "return", "", "", "sunrpc.clnt.call", "") \
	X("sunrpc.clnt.create_client", "entry", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.create_client", "return", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.clone_client", "entry", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.clone_client", "return", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.shutdown_client", "entry", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.shutdown_client", "return", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.bind_new_program", "entry", "", "", "tcp.connect", "") \
	X("sunrpc.clnt.bind_new_program", "return", "", "", "tcp.connect", "") \
	X("sunrpc.sched.execute", "entry", "sunrpc.begin", "", "", "") \
	X("sunrpc.sched.execute", "return", "sunrpc.end", "", "", "") \
	X("sunrpc.sched.new_task", "entry", "sunrpc.begin", "", "", "") \
	X("sunrpc.sched.new_task", "return", "", "", "sunrpc.begin", "") \
	X("sunrpc.sched.release_task", "entry", "", "", "sunrpc.end", "") \
	X("sunrpc.sched.release_task", "return", "", "", "sunrpc.end", "") \
	X("sunrpc.sched.delay", "entry", "", "", "sunrpc.transmit", "") \
	X("sunrpc.sched.delay", "return", "", "", "sunrpc.transmit", "") \
	X("sunrpc.svc.process", "entry", "sunrpc.serve", "", "", "") \
	X("sunrpc.svc.process", "return", "sunrpc.reply", "", "", "") \
	X("sunrpc.svc.recv", "entry", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.recv", "return", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.authorise", "entry", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.authorise", "return", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.register", "entry", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.register", "return", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.create", "entry", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.create", "return", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.destroy", "entry", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.destroy", "return", "", "", "sunrpc.serve", "") \
	X("sunrpc.svc.send", "entry", "", "", "sunrpc.reply", "") \
	X("sunrpc.svc.send", "return", "", "", "sunrpc.reply", "") \
	X("sunrpc.svc.drop", "entry", "", "", "sunrpc.reply", "") \
	X("sunrpc.svc.drop", "return", "", "", "sunrpc.reply", "") \
	X("nfsd.read", "entry", "nfsd.read", "", "", "") \
	X("nfsd.read", "return", "", "", "sunrpc.reply", "") \
	X("nfsd.write", "entry", "nfsd.write", "", "", "") \
	X("nfsd.write", "return", "", "", "sunrpc.reply", "") \
	X("nfsd.commit", "entry", "sunrpc.serve", "COMMIT", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.commit", "return", "sunrpc.reply", "COMMIT", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.lookup", "entry", "sunrpc.serve", "LOOKUP", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.lookup", "return", "sunrpc.reply", "LOOKUP", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.create", "entry", "sunrpc.serve", "CREATE", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.create", "return", "sunrpc.reply", "CREATE", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.unlink", "entry", "sunrpc.serve", "REMOVE,RMDIR", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.unlink", "return", "sunrpc.reply", "REMOVE,RMDIR", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.rename", "entry", "sunrpc.serve", "RENAME", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.rename", "return", "sunrpc.reply", "RENAME", "", "in NFS 4 this is part of nfsd.proc.compound") \
	X("nfsd.open", "entry", "", "", "nfsd.dispatch", "") \
	X("nfsd.open", "return", "", "", "nfsd.dispatch", "") \
	X("nfsd.close", "entry", "", "", "nfsd.dispatch", "") \
	X("nfsd.close", "return", "", "", "nfsd.dispatch", "") \
	X("nfsd.createv3", "entry", "", "", "nfsd.dispatch", "") \
	X("nfsd.createv3", "return", "", "", "nfsd.dispatch", "")

#endif
