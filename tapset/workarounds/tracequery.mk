# SPDX-License-Identifier: GPL-2.0-or-later
#
# To learn the kernel's tracepoints, stap builds a module from each of some 170 headers. Nearly all
# of that time goes to the includes with which every one of its sources begins, and it reads only
# the objects. So this precompiles that beginning once, and links no modules.

include $(KBUILD_EXTMOD)/Makefile

queries := $(addprefix $(obj)/,$(obj-m))
always-y := $(obj-m)
obj-m :=

# A precompiled header must come before all other C, and needs the same flags wherever it is used.
forced = $(filter %/compiler-version.h %/kconfig.h %/compiler_types.h,$(c_flags))
query_flags = $(NOSTDINC_FLAGS) $(filter-out -include $(forced),$(LINUXINCLUDE)) $(_c_flags) \
	$(KBUILD_CFLAGS_MODULE) $(CFLAGS_MODULE) -DKBUILD_BASENAME='"query"' \
	-DKBUILD_MODNAME='"query"' -D__KBUILD_MODNAME=kmod_query

# Up to the last #include that all have in common. Their first line is an #ifdef around the rest.
shared_lines := $(shell awk 'NR == FNR { first[FNR] = $$0; same = FNR; next } \
	FNR <= same && $$0 != first[FNR] { same = FNR - 1 } \
	END { while (same > 1 && first[same] !~ /^.include/) same--; print same }' $(queries:.o=.c))

progress = { echo "lket: $(1)" >>$(LKET_PROGRESS); } 2>/dev/null || true

$(obj)/shared.h:
	@$(call progress,learning this kernel's tracepoints; that is done only once)
	{ printf '#include "%s"\n' $(abspath $(forced)); \
		head -n $(shared_lines) $(firstword $(queries:.o=.c)); echo '#endif'; } >$@
	-$(CC) $(query_flags) -x c-header -o $@.gch $@

# Some headers never compile, and stap caches that. So a failure of ours must not pass for one.
$(queries): %.o: %.c $(obj)/shared.h
	-if [ -e $(obj)/shared.h.gch ]; then \
		sed 2,$(shared_lines)d $< | $(CC) $(query_flags) -include $(obj)/shared.h -xc -c -o $@ -; \
	else $(CC) $(c_flags) $(KBUILD_CFLAGS_MODULE) -c -o $@ $<; fi
	@number=$(lastword $(subst _, ,$*)); [ $$((number % 40)) != 0 ] || \
		$(call progress,$$number of $(words $(queries)) tracepoint headers)
