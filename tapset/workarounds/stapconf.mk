# SPDX-License-Identifier: GPL-2.0-or-later
#
# To learn what the kernel has, stap compiles some 100 small tests. Here they share a precompiled
# header, of only such headers as every one of stap's modules includes anyway.

include $(KBUILD_EXTMOD)/Makefile

plain_check := $(CHECK_BUILD)
forced := $(filter %/compiler-version.h %/kconfig.h %/compiler_types.h,$(plain_check))
quick_check := $(filter-out -include $(forced),$(plain_check))
shared := $(KBUILD_EXTMOD)/stapconf-shared.h

$(shared):
	printf '#include <%s>\n' $(abspath $(forced)) $(foreach name,module kprobes proc_fs compat \
		sched mm,linux/$(name).h) >$@
	-$(filter-out -S -o /dev/null -xc,$(quick_check)) -x c-header -o $@.gch $@

$(shell grep -o '^/[^:]*/autoconf-[^:]*' $(KBUILD_EXTMOD)/Makefile): $(shared)

# A test is run as stap wrote it if it clashes with a header that it never asked for. So are those
# of the vDSO: they lack an include, and passing would switch on code that plain stap leaves out.
CHECK_BUILD = check() { \
	case "$$1" in *vdso*) ;; *) \
		said=$$(LC_ALL=C $(quick_check) -include $(shared) "$$1" 2>&1) && return; \
		echo "$$said" | grep -q 'redefin\|redeclar\|conflict\|follows\|shared.h:.*error' || return;; \
	esac; $(plain_check) "$$1"; }; check
