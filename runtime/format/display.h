/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Linux's error numbers, flags and stacks as LKET shows them, whatever system it runs on. The
 * converter and the tapset's lket_text() both compile this file.
 */
#ifndef LKET_FORMAT_DISPLAY_H
#define LKET_FORMAT_DISPLAY_H

#ifndef __KERNEL__
#include <stdio.h>
#include <string.h>
#endif

#include "format/framing.h"

#define LKET_COUNT(array) (sizeof(array) / sizeof(*(array)))

/* clang-format off */
static const char *const lket_errno_names[] = {
	[1]="EPERM", [2]="ENOENT", [3]="ESRCH", [4]="EINTR", [5]="EIO", [6]="ENXIO", [7]="E2BIG",
	[8]="ENOEXEC", [9]="EBADF", [10]="ECHILD", [11]="EAGAIN", [12]="ENOMEM", [13]="EACCES",
	[14]="EFAULT", [15]="ENOTBLK", [16]="EBUSY", [17]="EEXIST", [18]="EXDEV", [19]="ENODEV",
	[20]="ENOTDIR", [21]="EISDIR", [22]="EINVAL", [23]="ENFILE", [24]="EMFILE",
	[25]="ENOTTY", [26]="ETXTBSY", [27]="EFBIG", [28]="ENOSPC", [29]="ESPIPE", [30]="EROFS",
	[31]="EMLINK", [32]="EPIPE", [33]="EDOM", [34]="ERANGE", [35]="EDEADLK",
	[36]="ENAMETOOLONG", [37]="ENOLCK", [38]="ENOSYS", [39]="ENOTEMPTY", [40]="ELOOP",
	[42]="ENOMSG", [43]="EIDRM", [44]="ECHRNG", [45]="EL2NSYNC", [46]="EL3HLT",
	[47]="EL3RST", [48]="ELNRNG", [49]="EUNATCH", [50]="ENOCSI", [51]="EL2HLT", [52]="EBADE",
	[53]="EBADR", [54]="EXFULL", [55]="ENOANO", [56]="EBADRQC", [57]="EBADSLT",
	[59]="EBFONT", [60]="ENOSTR", [61]="ENODATA", [62]="ETIME", [63]="ENOSR", [64]="ENONET",
	[65]="ENOPKG", [66]="EREMOTE", [67]="ENOLINK", [68]="EADV", [69]="ESRMNT", [70]="ECOMM",
	[71]="EPROTO", [72]="EMULTIHOP", [73]="EDOTDOT", [74]="EBADMSG", [75]="EOVERFLOW",
	[76]="ENOTUNIQ", [77]="EBADFD", [78]="EREMCHG", [79]="ELIBACC", [80]="ELIBBAD",
	[81]="ELIBSCN", [82]="ELIBMAX", [83]="ELIBEXEC", [84]="EILSEQ", [85]="ERESTART",
	[86]="ESTRPIPE", [87]="EUSERS", [88]="ENOTSOCK", [89]="EDESTADDRREQ", [90]="EMSGSIZE",
	[91]="EPROTOTYPE", [92]="ENOPROTOOPT", [93]="EPROTONOSUPPORT", [94]="ESOCKTNOSUPPORT",
	[95]="EOPNOTSUPP", [96]="EPFNOSUPPORT", [97]="EAFNOSUPPORT", [98]="EADDRINUSE",
	[99]="EADDRNOTAVAIL", [100]="ENETDOWN", [101]="ENETUNREACH", [102]="ENETRESET",
	[103]="ECONNABORTED", [104]="ECONNRESET", [105]="ENOBUFS", [106]="EISCONN",
	[107]="ENOTCONN", [108]="ESHUTDOWN", [109]="ETOOMANYREFS", [110]="ETIMEDOUT",
	[111]="ECONNREFUSED", [112]="EHOSTDOWN", [113]="EHOSTUNREACH", [114]="EALREADY",
	[115]="EINPROGRESS", [116]="ESTALE", [117]="EUCLEAN", [118]="ENOTNAM", [119]="ENAVAIL",
	[120]="EISNAM", [121]="EREMOTEIO", [122]="EDQUOT", [123]="ENOMEDIUM",
	[124]="EMEDIUMTYPE", [125]="ECANCELED", [126]="ENOKEY", [127]="EKEYEXPIRED",
	[128]="EKEYREVOKED", [129]="EKEYREJECTED", [130]="EOWNERDEAD", [131]="ENOTRECOVERABLE",
	[132]="ERFKILL", [133]="EHWPOISON", [512]="ERESTARTSYS", [513]="ERESTARTNOINTR",
	[514]="ERESTARTNOHAND", [515]="ENOIOCTLCMD", [516]="ERESTART_RESTARTBLOCK",
	[517]="EPROBE_DEFER", [518]="EOPENSTALE", [519]="ENOPARAM", [521]="EBADHANDLE",
	[522]="ENOTSYNC", [523]="EBADCOOKIE", [524]="ENOTSUPP", [525]="ETOOSMALL",
	[526]="ESERVERFAULT", [527]="EBADTYPE", [528]="EJUKEBOX", [529]="EIOCBQUEUED",
	[530]="ERECALLCONFLICT", [531]="ENOGRACE",
};
/* clang-format on */

/* The name of a negative result, or NULL. */
static inline const char *lket_errno_name(__s64 result)
{
	return result < 0 && result > -(__s64)LKET_COUNT(lket_errno_names)
		       ? lket_errno_names[-result]
		       : NULL;
}

/* Results this large are addresses. */
#define LKET_FIRST_ADDRESS (1ll << 44)

/* Applies when the bits of `mask` equal `value`; a mask of 0 stands for `value` itself. */
struct lket_flag {
	const char *name;
	__u32 value, mask;
};

static const struct lket_flag lket_open_flags[] = {
	{ "O_RDONLY", 0, 3 },
	{ "O_WRONLY", 1, 3 },
	{ "O_RDWR", 2, 3 },
	{ "O_CREAT", 0100, 0 },
	{ "O_EXCL", 0200, 0 },
	{ "O_NOCTTY", 0400, 0 },
	{ "O_TRUNC", 01000, 0 },
	{ "O_APPEND", 02000, 0 },
	{ "O_NONBLOCK", 04000, 0 },
	{ "O_SYNC", 04010000, 0 },
	{ "O_DSYNC", 010000, 0 },
	{ "O_NOATIME", 01000000, 0 },
	{ "O_CLOEXEC", 02000000, 0 },
	{ "O_PATH", 010000000, 0 },
	{ "O_TMPFILE", 020000000, 0 },
	{ 0 },
};

static const struct lket_flag lket_x86_open_flags[] = {
	{ "O_DIRECT", 040000, 0 },
	{ "O_LARGEFILE", 0100000, 0 },
	{ "O_DIRECTORY", 0200000, 0 },
	{ "O_NOFOLLOW", 0400000, 0 },
	{ 0 },
};

static const struct lket_flag lket_arm_open_flags[] = {
	{ "O_DIRECTORY", 040000, 0 },
	{ "O_NOFOLLOW", 0100000, 0 },
	{ "O_DIRECT", 0200000, 0 },
	{ "O_LARGEFILE", 0400000, 0 },
	{ 0 },
};

static const struct lket_flag lket_map_flags[] = {
	{ "MAP_SHARED", 1, 0 },
	{ "MAP_PRIVATE", 2, 0 },
	{ "MAP_FIXED", 0x10, 0 },
	{ "MAP_ANONYMOUS", 0x20, 0 },
	{ "MAP_DENYWRITE", 0x800, 0 },
	{ "MAP_LOCKED", 0x2000, 0 },
	{ "MAP_NORESERVE", 0x4000, 0 },
	{ "MAP_POPULATE", 0x8000, 0 },
	{ "MAP_STACK", 0x20000, 0 },
	{ "MAP_HUGETLB", 0x40000, 0 },
	{ 0 },
};

static const struct lket_flag lket_at_flags[] = {
	{ "AT_SYMLINK_NOFOLLOW", 0x100, 0 }, { "AT_REMOVEDIR", 0x200, 0 },
	{ "AT_SYMLINK_FOLLOW", 0x400, 0 },   { "AT_NO_AUTOMOUNT", 0x800, 0 },
	{ "AT_EMPTY_PATH", 0x1000, 0 },	     { 0 },
};

static const struct lket_flag lket_vector_flags[] = {
	{ "RWF_HIPRI", 1, 0 },	{ "RWF_DSYNC", 2, 0 },	   { "RWF_SYNC", 4, 0 },
	{ "RWF_NOWAIT", 8, 0 }, { "RWF_APPEND", 0x10, 0 }, { 0 },
};

static const struct lket_flag lket_message_flags[] = {
	{ "MSG_OOB", 1, 0 },
	{ "MSG_PEEK", 2, 0 },
	{ "MSG_DONTWAIT", 0x40, 0 },
	{ "MSG_WAITALL", 0x100, 0 },
	{ "MSG_NOSIGNAL", 0x4000, 0 },
	{ "MSG_MORE", 0x8000, 0 },
	{ 0 },
};

static const struct {
	const char *calls;
	const struct lket_flag *flags;
} lket_flag_families[] = {
	{ " open openat ", lket_open_flags },
	{ " mmap mmap2 ", lket_map_flags },
	{ " newfstatat fstatat64 statx unlinkat linkat ", lket_at_flags },
	{ " preadv2 pwritev2 ", lket_vector_flags },
	{ " sendto recvfrom sendmsg recvmsg ", lket_message_flags },
};

/* Appends the names that apply, each after a |, and takes their bits out of `flags`. */
static inline size_t lket_take_flags(char *to, size_t used, size_t capacity,
				     const struct lket_flag *flag, __u64 *flags)
{
	for (__u64 given = *flags; flag->name; flag++) {
		size_t size = strlen(flag->name);

		if (used + size + 2 > capacity ||
		    (flag->mask ? (given & flag->mask) != flag->value
				: (*flags & flag->value) != flag->value))
			continue;
		if (used)
			to[used++] = '|';
		memcpy(to + used, flag->name, size + 1);
		used += size;
		*flags &= ~(__u64)flag->value;
	}
	return used;
}

/* Spells the flags of the call `name`, in hex where it knows no names. Returns the length. */
static inline size_t lket_format_flags(char *to, size_t capacity, const char *name, __u16 syscall,
				       __u64 flags)
{
	size_t used = 0, size = name ? strlen(name) : 0;

	for (size_t i = 0; size && i < LKET_COUNT(lket_flag_families); i++) {
		const char *at = strstr(lket_flag_families[i].calls, name);

		while (at && (at[-1] != ' ' || at[size] != ' '))
			at = strstr(at + 1, name);
		if (!at)
			continue;
		used = lket_take_flags(to, used, capacity, lket_flag_families[i].flags, &flags);
		if (lket_flag_families[i].flags == lket_open_flags)
			used = lket_take_flags(to, used, capacity,
					       LKET_SYSCALL_ABI(syscall) >= LKET_ABI_ARM64
						       ? lket_arm_open_flags
						       : lket_x86_open_flags,
					       &flags);
	}
	if (flags || !used)
		used += (size_t)snprintf(to + used, capacity - used, flags ? "%s0x%llx" : "%s%llx",
					 used ? "|" : "", (unsigned long long)flags);
	return used < capacity ? used : capacity - 1;
}

#define LKET_SHOWN_FRAMES 12

/*
 * Shortens the text of a lket.stack record in place, to plain names without the tracer's own.
 * Returns its new length. Only a stack that was asked for is kept whole.
 */
static inline size_t lket_trim_stack(char *all, int is_whole)
{
	char *from = is_whole ? NULL : strstr(all, "try_to_wake_up"), *to = all;

	from = from ? from + strcspn(from, ";") : all;
	while (is_whole && (!strncmp(from, "bpf_", 4) || !strncmp(from, "perf_", 5) ||
			    !strncmp(from, "trace_call_bpf", 14) ||
			    !strncmp(from, "__traceiter", 11) || *from == ';'))
		from += *from == ';' ? 1 : strcspn(from, ";");
	for (int frames = 0;
	     *(from += strspn(from, ";")) && (is_whole || frames < LKET_SHOWN_FRAMES); frames++) {
		/* What follows a name is its module, or the compiler's suffix. */
		size_t whole = strcspn(from, ";"), name = strcspn(from, "; .");

		if (to != all)
			*to++ = ';';
		to = (char *)memmove(to, from, name) + name;
		from += whole + (from[whole] == ';');
	}
	return (size_t)(to - all);
}

#endif
