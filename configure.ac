AC_INIT([LKET], [2.0.0], [], [lket])
AC_CONFIG_SRCDIR([runtime/format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_LN_S
AC_PROG_RANLIB
AM_PROG_AR
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.25])

dnl Debian's pytest and linters belong to its own python3, whatever comes first on PATH.
AC_ARG_VAR([PYTHON], [Python 3.11 or later, for tests and `make generate`])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
