/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/linux_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "common/syscalls.h"
#include "format.h"

/* clang-format off */
static const char *const errno_names[] = {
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

const char *errno_name(int64_t result)
{
	return result < 0 && result > -(int64_t)ARRAY_SIZE(errno_names) ? errno_names[-result]
									: NULL;
}

/* Applies when the bits of `mask` equal `value`; a mask of 0 stands for `value` itself. */
struct flag {
	const char *name;
	uint32_t value, mask;
};

static const struct flag open_flags[] = {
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

static const struct flag x86_open_flags[] = {
	{ "O_DIRECT", 040000, 0 },
	{ "O_LARGEFILE", 0100000, 0 },
	{ "O_DIRECTORY", 0200000, 0 },
	{ "O_NOFOLLOW", 0400000, 0 },
	{ 0 },
};

static const struct flag arm_open_flags[] = {
	{ "O_DIRECTORY", 040000, 0 },
	{ "O_NOFOLLOW", 0100000, 0 },
	{ "O_DIRECT", 0200000, 0 },
	{ "O_LARGEFILE", 0400000, 0 },
	{ 0 },
};

static const struct flag map_flags[] = {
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

static const struct flag at_flags[] = {
	{ "AT_SYMLINK_NOFOLLOW", 0x100, 0 }, { "AT_REMOVEDIR", 0x200, 0 },
	{ "AT_SYMLINK_FOLLOW", 0x400, 0 },   { "AT_NO_AUTOMOUNT", 0x800, 0 },
	{ "AT_EMPTY_PATH", 0x1000, 0 },	     { 0 },
};

static const struct flag vector_flags[] = {
	{ "RWF_HIPRI", 1, 0 },	{ "RWF_DSYNC", 2, 0 },	   { "RWF_SYNC", 4, 0 },
	{ "RWF_NOWAIT", 8, 0 }, { "RWF_APPEND", 0x10, 0 }, { 0 },
};

static const struct flag message_flags[] = {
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
	const struct flag *flags;
} families[] = {
	{ " open openat ", open_flags },
	{ " mmap mmap2 ", map_flags },
	{ " newfstatat fstatat64 statx unlinkat linkat ", at_flags },
	{ " preadv2 pwritev2 ", vector_flags },
	{ " sendto recvfrom sendmsg recvmsg ", message_flags },
};

static char *spell(char *to, const struct flag *flag, uint64_t *flags)
{
	for (uint64_t given = *flags; flag->name; flag++) {
		if (flag->mask ? (given & flag->mask) == flag->value
			       : (*flags & flag->value) == flag->value) {
			to = stpcpy(stpcpy(to, flag->name), "|");
			*flags &= ~(uint64_t)flag->value;
		}
	}
	return to;
}

char *spell_syscall_flags(char *to, uint16_t syscall, uint64_t flags)
{
	const char *name = syscall_name(syscall);
	char *start = to, word[64];

	stpcpy(stpcpy(stpcpy(word, " "), name ? name : "?"), " ");
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (!strstr(families[i].calls, word))
			continue;
		to = spell(to, families[i].flags, &flags);
		if (families[i].flags == open_flags)
			to = spell(to,
				   LKET_SYSCALL_ABI(syscall) >= LKET_ABI_ARM64 ? arm_open_flags
									       : x86_open_flags,
				   &flags);
	}
	return flags || to == start ? to + sprintf(to, "%#" PRIx64, flags) : to - 1;
}
