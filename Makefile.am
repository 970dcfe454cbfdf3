WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-nonliteral $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/runtime -I$(srcdir)/lket-b2a $(SQLITE_CFLAGS) $(BPF_CFLAGS) \
	-DTAPSET_FOLDER='"$(tapsetdir)"' -DPAGE_FOLDER='"$(srcdir)/lket-b2a/page"'
AM_CFLAGS = -std=gnu11 -fno-strict-aliasing $(WARNINGS)

# A file is built, installed and distributed because of the folder that it is in. Automake needs
# sources to be listed by name, so the objects have rules of their own.
files_in = $(sort $(shell find $(addprefix $(srcdir)/,$(1)) -type f -name '$(2)'))
objects_of = $(patsubst $(srcdir)/%.c,objects/$(1)/%.o,$(2))
compile = $(AM_V_CC)$(MKDIR_P) $(@D) && $(1) -MMD -MP -c $< -o $@

objects/plain/%.o: $(srcdir)/%.c
	$(call compile,$(COMPILE))
objects/lto/%.o: $(srcdir)/%.c
	$(call compile,$(COMPILE) $(LTO) $(STRINGOPS))
objects/sanitized/%.o: $(srcdir)/%.c
	$(call compile,$(SANITIZING_CC) -fsanitize=fuzzer-no-link $(AM_CPPFLAGS) -I.)
-include $(shell find objects -name '*.d' 2>/dev/null)

# The sanitized converter shares its objects with the fuzzer, and libFuzzer comes with clang.
SANITIZING_CC = $(CLANG) -O1 -g -std=gnu11 -fno-strict-aliasing -fsanitize=address,undefined \
	-fno-sanitize-recover=all

# Both programs link these as an archive, and so take only what they use.
library_sources := $(call files_in,runtime/common runtime/format runtime/symbols,*.c)
noinst_LIBRARIES = libruntime.a
libruntime_a_SOURCES =
libruntime_a_LIBADD = $(call objects_of,plain,$(library_sources))

converter_sources := $(call files_in,lket-b2a,*.c)
converter_libraries = $(SQLITE_LIBS) $(ELFUTILS_LIBS) $(COMPRESSION_LIBS) $(CURSES_LIBS) \
	-liberty -lm -lpthread
bin_PROGRAMS = bin/lket-b2a
bin_lket_b2a_SOURCES =
bin_lket_b2a_DEPENDENCIES = $(call objects_of,lto,$(converter_sources)) libruntime.a
bin_lket_b2a_LDADD = $(bin_lket_b2a_DEPENDENCIES) $(converter_libraries)
bin_lket_b2a_LDFLAGS = $(LTO) $(STRINGOPS)

# The assembler embeds the page's files, so the compiler does not list them as dependencies.
page_files := $(call files_in,lket-b2a/page,*)
$(foreach kind,lto sanitized,$(call objects_of,$(kind),$(shell grep -lF output/asset.h \
	$(converter_sources)))): $(page_files)

cli_sources := $(call files_in,runtime/cli,*.c)
bin_lket_SOURCES =
bin_lket_DEPENDENCIES = $(call objects_of,plain,$(lket_sources)) libruntime.a
bin_lket_LDADD = $(bin_lket_DEPENDENCIES)

CLEANFILES = tests/fuzzer tests/language-fuzzer tests/lket-b2a-sanitized $(EXTRA_PROGRAMS)

if HAVE_BPF
lket_sources := $(cli_sources) $(call files_in,runtime/record runtime/probes,*.c)
bin_lket_LDADD += $(BPF_LIBS) -liberty
bpf_objects = record.bpf.o with_fallbacks.bpf.o
CLEANFILES += $(bpf_objects)

objects/plain/runtime/record/object.o: $(bpf_objects)

$(bpf_objects): $(call files_in,runtime/bpf runtime/kernel runtime/format,*.[ch])
	$(AM_V_GEN)$(CLANG) -target bpf -mcpu=v3 -O2 -g -Wall $(WERROR) -D__TARGET_ARCH_$(BPF_ARCH) \
		-I$(srcdir)/runtime $(BPF_CFLAGS) -idirafter /usr/include/$(MULTIARCH) \
		$$(test $@ = record.bpf.o || echo -DHAS_FALLBACKS) \
		-c $(srcdir)/runtime/bpf/record.bpf.c -o $@
else
lket_sources := $(filter-out $(srcdir)/runtime/cli/recording/%,$(cli_sources))
endif

tapsetdir = $(pkgdatadir)/tapset
workarounddir = $(tapsetdir)/workarounds
if RECORDERS
bin_PROGRAMS += bin/lket
tapset_DATA = $(wildcard $(srcdir)/tapset/*.stp $(srcdir)/tapset/*.stpm)
workaround_DATA = $(wildcard $(srcdir)/tapset/workarounds/*)
include_HEADERS = runtime/include/lket.h
endif

# The installed manual has the layout of the source, so that its links work.
man1_MANS = $(wildcard $(srcdir)/docs/man/*.1)
man7_MANS = $(wildcard $(srcdir)/docs/man/*.7)
doc_DATA = README.md COPYING ChangeLog
manualdir = $(docdir)/docs
manual_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.png)
exampledir = $(manualdir)/examples
example_DATA = $(wildcard $(srcdir)/docs/examples/*)

EXTRA_DIST = bootstrap GNUmakefile .clang-format .clang-tidy setup.cfg docs lket-b2a runtime tapset tests

# A build inside the source tree leaves programs in tests/.
dist-hook:
	cd "$(distdir)" && rm -rf $(check_PROGRAMS) $(CLEANFILES) && \
		find . \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \
			-o -name '*~' \) -prune -exec rm -rf {} +

# bash loads a completion by the name of its command.
completiondir = $(datadir)/bash-completion/completions
completions = "$(DESTDIR)$(completiondir)/lket" "$(DESTDIR)$(completiondir)/lket-b2a"
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(completiondir)"
	for file in $(completions); do \
		$(INSTALL_DATA) "$(srcdir)/runtime/packaging/completion.bash" "$$file"; done

uninstall-local:
	rm -f $(completions)

deb:
	"$(srcdir)/runtime/packaging/make-deb" $(VERSION) "$(srcdir)"

AM_DISTCHECK_CONFIGURE_FLAGS = TESTED="converter/test_reading.py converter/test_outputs.py commands/test_lket.py"

# lket looks for the tapset at ../share/lket/tapset, here as when installed.
all-local:
	@$(MKDIR_P) share/lket && rm -f share/lket/tapset && \
		$(LN_S) "$(abs_srcdir)/tapset" share/lket/tapset

clean-local:
	rm -rf objects share fuzz mypy eslint

generate:
	$(PYTHON) -B $(srcdir)/runtime/format/catalog/generate.py
	$(MAKE) all
	$(PYTHON) -B $(srcdir)/runtime/packaging/manual.py bin

check_PROGRAMS = tests/workload
tests_workload_SOURCES =
tests_workload_DEPENDENCIES = $(call objects_of,plain,$(call files_in,tests/workloads,*.c))
tests_workload_LDADD = $(tests_workload_DEPENDENCIES)
tests_workload_LDFLAGS = -static -pthread

sanitized_objects = $(call objects_of,sanitized,$(converter_sources) $(library_sources))
tests/lket-b2a-sanitized: $(sanitized_objects)
	$(AM_V_CCLD)$(SANITIZING_CC) $^ $(converter_libraries) -o $@

# tests/conftest.py gives each test its size. A guest sleeps for much of its time, so there are
# more workers than cores.
WORKERS = $(shell echo $$(($$(nproc) < 4 ? $$(nproc) * 2 : 8)))
pytest = LKET_BUILD="$(abs_builddir)" $(PYTHON) -B -m pytest -q -n $(WORKERS) --dist loadgroup \
	-m '$(1)' $(addprefix $(srcdir)/tests/,$(or $(TESTED),$(2))) $(PYTEST_FLAGS)
test-programs: all $(check_PROGRAMS) tests/lket-b2a-sanitized tests/fuzzer tests/language-fuzzer \
	tests/synthesize$(EXEEXT)

quick: all
	$(call pytest,size_quick,converter commands)

check-local:
	$(call pytest,size_quick or size_kernel,kernel converter commands)

integration: test-programs
	$(call pytest,size_integration,.)

extended: test-programs
	$(call pytest,size_extended and not steady,.)
	$(if $(TESTED),,$(call pytest,steady,kernel) -n 1)

OTHER_KERNELS = arm64 rt
other-kernels: all $(check_PROGRAMS)
	LKET_GUESTS="$(OTHER_KERNELS)" $(call pytest,,kernel) -n $$(nproc)

tests/fuzzer: $(filter-out %/main.o,$(sanitized_objects)) objects/sanitized/tests/fuzz/target.o
	$(AM_V_CCLD)$(SANITIZING_CC) -fsanitize=fuzzer $^ $(converter_libraries) -o $@

# It stands in for the files that timed_io.c would read.
tests/language-fuzzer: objects/sanitized/tests/fuzz/languages.o \
		$(call objects_of,sanitized,$(filter-out %/timed_io.c,$(library_sources)))
	$(AM_V_CCLD)$(SANITIZING_CC) -fsanitize=fuzzer $^ $(converter_libraries) -o $@

fuzz: tests/fuzzer tests/language-fuzzer
	"$(srcdir)/tests/fuzz/run" "$(abs_builddir)" -max_total_time=$(SECONDS)

soak: all tests/workload$(EXEEXT)
	LKET_BUILD="$(abs_builddir)" $(PYTHON) -B -m pytest -q -rP -n 2 --dist loadgroup \
		"$(srcdir)/tests/soak/endurance.py" $(PYTEST_FLAGS)

incidents: all tests/workload$(EXEEXT)
	LKET_BUILD="$(abs_builddir)" "$(srcdir)/tests/run-incidents" $(INCIDENTS)

SECONDS = 1800
EXTRA_PROGRAMS = tests/synthesize
tests_synthesize_SOURCES = tests/bench/synthesize.c lket-b2a/original/packer.c
tests_synthesize_LDADD = libruntime.a

bench: all tests/workload$(EXEEXT) tests/synthesize$(EXEEXT)
	LKET_BUILD="$(abs_builddir)" "$(srcdir)/tests/bench/run" $(PARTS)

ANALYZER_NODES = 30000
deep-lint: ANALYZER_NODES = 225000
lint deep-lint: all
	PYTHON="$(PYTHON)" "$(srcdir)/tests/lint" "$(abs_builddir)" $(ANALYZER_NODES)

.PHONY: test-programs quick integration extended other-kernels fuzz soak incidents deb bench generate lint deep-lint
