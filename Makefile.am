WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-nonliteral $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/runtime -I$(srcdir)/lket-b2a $(SQLITE_CFLAGS) $(BPF_CFLAGS) \
	-DTAPSET_FOLDER='"$(tapsetdir)"' -DREPORT_FOLDER='"$(srcdir)/lket-b2a/report"'
AM_CFLAGS = -std=gnu11 -fno-strict-aliasing $(WARNINGS)

bin_PROGRAMS = bin/lket-b2a
noinst_LIBRARIES = libcommon.a libsymbols.a

include $(srcdir)/sources.am

libcommon_a_SOURCES = $(common_sources)
libsymbols_a_SOURCES = $(symbol_sources)
bin_lket_SOURCES = $(cli_sources)
bin_lket_LDADD = libsymbols.a libcommon.a
converter_libraries = $(SQLITE_LIBS) $(ELFUTILS_LIBS) $(COMPRESSION_LIBS) $(CURSES_LIBS) \
	-liberty -lm -lpthread
bin_lket_b2a_SOURCES = $(converter_sources)
bin_lket_b2a_CFLAGS = $(AM_CFLAGS) $(LTO) $(STRINGOPS)
bin_lket_b2a_LDADD = libsymbols.a libcommon.a $(converter_libraries)

$(bin_lket_b2a_OBJECTS) $(tests_lket_b2a_sanitized_OBJECTS): $(report_assets)

CLEANFILES = tests/fuzzer $(EXTRA_PROGRAMS)

if HAVE_BPF
bin_lket_SOURCES += $(record_sources)
bin_lket_LDADD += $(BPF_LIBS) -liberty
bpf_objects = record.bpf.o understudied.bpf.o
CLEANFILES += $(bpf_objects)

runtime/record/object.$(OBJEXT): $(bpf_objects)

$(bpf_objects): $(bpf_files) $(common_sources)
	$(AM_V_GEN)$(CLANG) -target bpf -mcpu=v3 -O2 -g -Wall $(WERROR) -D__TARGET_ARCH_$(BPF_ARCH) \
		-I$(srcdir)/runtime $(BPF_CFLAGS) -idirafter /usr/include/$(MULTIARCH) \
		$$(test $@ = record.bpf.o || echo -DHAS_UNDERSTUDIES) \
		-c $(srcdir)/runtime/bpf/record.bpf.c -o $@
endif

tapsetdir = $(pkgdatadir)/tapset
menddir = $(tapsetdir)/mends
if RECORDERS
bin_PROGRAMS += bin/lket
dist_tapset_DATA = $(tapset_files)
dist_mend_DATA = $(mend_files)
include_HEADERS = $(header_files)
endif

dist_man_MANS = $(man_pages)
dist_doc_DATA = README.md $(manual_pages)
exampledir = $(docdir)/examples
dist_example_DATA = $(example_files) runtime/packaging/lket-flight.service
EXTRA_DIST = bootstrap .clang-format .clang-tidy setup.cfg $(bpf_files) $(report_assets) \
	$(catalog_files) $(module_files) $(packaging_files) $(test_files)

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
	rm -rf share fuzz mypy

generate:
	$(PYTHON) -B $(srcdir)/runtime/catalog/generate.py

check_PROGRAMS = tests/workload tests/lket-b2a-sanitized
tests_workload_SOURCES = $(workload_sources)
tests_workload_LDFLAGS = -static -pthread
tests_lket_b2a_sanitized_SOURCES = $(converter_sources) $(symbol_sources) $(common_sources)
tests_lket_b2a_sanitized_CFLAGS = $(AM_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all
tests_lket_b2a_sanitized_LDADD = $(converter_libraries)

test-programs: $(check_PROGRAMS) tests/fuzzer

check-local: test-programs
	LKET_BUILD="$(abs_builddir)" $(PYTHON) -B -m pytest -q -n 2 --dist loadgroup \
		$(addprefix $(srcdir)/tests/,$(or $(TESTED),.)) $(PYTEST_FLAGS)

matrix:
	LKET_MATRIX=1 $(MAKE) check

OTHER_KERNELS = arm64 rt
other-kernels:
	LKET_GUESTS="$(OTHER_KERNELS)" $(MAKE) check TESTED=kernel

# libFuzzer comes with clang, whatever compiler builds the rest.
fuzz_sources = $(filter-out lket-b2a/main.c,$(converter_sources)) $(symbol_sources) \
	$(common_sources) tests/fuzz/target.c
tests/fuzzer: $(fuzz_sources) $(report_assets)
	$(AM_V_GEN)$(CLANG) -O1 -g -std=gnu11 -fno-strict-aliasing $(AM_CPPFLAGS) -I. \
		-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		$(filter %.c,$^) $(converter_libraries) -o $@

fuzz: tests/fuzzer
	"$(srcdir)/tests/fuzz/run" "$(abs_builddir)" -max_total_time=$(SECONDS)

soak: all tests/workload$(EXEEXT)
	LKET_BUILD="$(abs_builddir)" $(PYTHON) -B -m pytest -q -rP -n 2 --dist loadgroup \
		"$(srcdir)/tests/soak/endurance.py" $(PYTEST_FLAGS)

incidents: all tests/workload$(EXEEXT)
	LKET_BUILD="$(abs_builddir)" "$(srcdir)/tests/run-incidents" $(INCIDENTS)

SECONDS = 1800
EXTRA_PROGRAMS = tests/synthesize
tests_synthesize_SOURCES = tests/bench/synthesize.c lket-b2a/original/packer.c
tests_synthesize_LDADD = libcommon.a

bench: all tests/workload$(EXEEXT) tests/synthesize$(EXEEXT)
	LKET_BUILD="$(abs_builddir)" "$(srcdir)/tests/bench/run" $(PARTS)

lint: all
	PYTHON="$(PYTHON)" "$(srcdir)/tests/lint" "$(abs_builddir)"

.PHONY: test-programs matrix other-kernels fuzz soak incidents deb bench generate lint
