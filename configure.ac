AC_INIT([LKET], [2.2.0], [], [lket])
AC_CONFIG_SRCDIR([runtime/format/framing.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_PROG_LN_S
AC_PROG_RANLIB
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31])

PKG_CHECK_MODULES([ELFUTILS], [libdw libelf])
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([COMPRESSION], [libzstd zlib])
AC_CHECK_LIB([iberty], [cplus_demangle_v3], [:], [AC_MSG_ERROR([libiberty was not found])])

dnl An event passes through many small files, so the converter gains from inlining across them.
AC_MSG_CHECKING([for link-time optimization])
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -flto=auto"
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [AC_SUBST([LTO], [-flto=auto])])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([${LTO:-no}])

dnl GCC on x86 zeroes a structure with `rep stos`, which is slow to start.
AC_MSG_CHECKING([for a choice of string operations])
CFLAGS="$CFLAGS -mstringop-strategy=libcall"
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [AC_SUBST([STRINGOPS], [-mstringop-strategy=libcall])])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([${STRINGOPS:-no}])

AC_ARG_ENABLE([recorders], [AS_HELP_STRING([--disable-recorders], [build lket-b2a alone])])
AM_CONDITIONAL([RECORDERS], [test "$enable_recorders" != no])
AS_IF([test "$enable_recorders" = no], [enable_bpf=no])

dnl `lket record` needs clang and libbpf. Everything else builds without them.
AC_ARG_ENABLE([bpf], [AS_HELP_STRING([--disable-bpf], [build without lket record])])
AC_ARG_VAR([CLANG], [the compiler of the BPF programs])
AC_CHECK_PROGS([CLANG], [clang])
AS_CASE([$host_cpu], [x86_64], [BPF_ARCH=x86], [aarch64], [BPF_ARCH=arm64])
AC_SUBST([BPF_ARCH])
AC_SUBST([MULTIARCH], [`$CC -print-multiarch 2>/dev/null`])
PKG_CHECK_MODULES([BPF], [libbpf >= 1.1 libdw libzstd], [], [bpf_lack="libbpf 1.1 or later was not found"])
AS_IF([test -z "$CLANG" || ! $CLANG -target bpf -c -x c -o /dev/null /dev/null 2>/dev/null],
      [bpf_lack="no clang that compiles BPF was found"])
AS_IF([test -z "$BPF_ARCH"], [bpf_lack="$host_cpu is not supported"])
AS_IF([test "$enable_bpf" = no], [bpf_lack="it is disabled"])
AS_IF([test -n "$bpf_lack" && test "$enable_bpf" = yes], [AC_MSG_ERROR([$bpf_lack])])
AM_CONDITIONAL([HAVE_BPF], [test -z "$bpf_lack"])
AS_IF([test -z "$bpf_lack"], [
	AC_DEFINE([HAVE_BPF], [1], [Whether lket record is built])
	dnl Linked in where possible, so that the one binary can be copied to another machine.
	AC_MSG_CHECKING([whether libbpf and elfutils can be linked statically])
	saved_LIBS=$LIBS
	LIBS="-Wl,-Bstatic `$PKG_CONFIG --static --libs libbpf libdw libzstd | sed s/-lpthread//` -Wl,-Bdynamic"
	AC_LINK_IFELSE([AC_LANG_CALL([], [bpf_object__open_mem])],
		       [AC_MSG_RESULT([yes]); BPF_LIBS=$LIBS], [AC_MSG_RESULT([no])])
	LIBS=$saved_LIBS
])

dnl Debian's pytest and linters belong to its own python3, whatever comes first on PATH.
AC_ARG_VAR([PYTHON], [Python 3.11 or later, for tests and `make generate`])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_VAR([TESTED], [the files or folders under tests/ that `make check` runs; default: all])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$bpf_lack" && test "$enable_recorders" != no],
      [AC_MSG_WARN([building without lket record: $bpf_lack])])
