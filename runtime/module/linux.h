/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's headers that most of the module needs. */
#ifndef LKET_MODULE_LINUX_H
#define LKET_MODULE_LINUX_H

#include <asm/syscall.h>
#include <linux/binfmts.h>
#include <linux/blk-cgroup.h>
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/btf.h>
#include <linux/cgroup.h>
#include <linux/compat.h>
#include <linux/cpu.h>
#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/fdtable.h>
#include <linux/ftrace.h>
#include <linux/magic.h>
#include <linux/random.h>
#include <linux/rtmutex.h>
#include <linux/sched/signal.h>
#include <linux/stacktrace.h>
#include <linux/utsname.h>
#include <net/af_unix.h>
#include <net/sock.h>

#if __has_include(<linux/filelock.h>)
#include <linux/filelock.h>
#endif

/* Calls a function that is not exported, by a pointer from kallsyms. */
#ifdef ibt_wrapper
#define LKET_CALL_UNEXPORTED(type, call) ibt_wrapper(type, call)
#else
#define LKET_CALL_UNEXPORTED(type, call) (call)
#endif

#endif
