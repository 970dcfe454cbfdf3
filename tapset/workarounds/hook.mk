# SPDX-License-Identifier: GPL-2.0-or-later
#
# `lket stap` and `lket env` name this file in MAKEFILES, so every make reads it first. It acts only
# on the builds that stap starts while it has nothing cached for the kernel.

# The makes that this one starts inherit LKET_PROGRESS.
ifndef LKET_PROGRESS
ifneq ($(findstring /stap,$(M)),)

# stap hides what its make prints, so progress goes to stap's own standard error. A file that stap
# does not append to is left alone, for the two would write over each other.
export LKET_PROGRESS := $(shell cd /proc/$$(sed -n 's/^PPid:\s*//p' /proc/$$PPID/status) && \
	{ [ ! -f fd/2 ] || grep -q '^flags:.*[2367]...$$' fdinfo/2; } 2>/dev/null && \
	echo $$PWD/fd/2 || echo /dev/null)

# The kernel's build prefers a Kbuild to stap's Makefile.
lket_use_kbuild = $(file >$(M)/Kbuild,include $(dir $(lastword $(MAKEFILE_LIST)))$(1))

ifneq ($(findstring /tracequery_kmod_,$(M)),)
$(call lket_use_kbuild,tracequery.mk)
else ifneq ($(wildcard $(M)/stapconf_export.h),)
ifeq ($(wildcard $(M)/stapconf_*_*.h),)
$(call lket_use_kbuild,stapconf.mk)
$(shell { echo "lket: learning what this kernel has, then compiling the script" \
	>>$(LKET_PROGRESS); } 2>/dev/null)
endif
endif

endif
endif

# Other makefiles, stap's among them, expect to be the first in this list.
MAKEFILE_LIST :=
