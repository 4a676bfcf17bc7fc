AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/shim -I$(srcdir)/shim/arch/$(ARCH)
AM_CFLAGS = -std=gnu11 $(WARNINGS)

# Code that runs in the profiled program. A probe saves no vector register and calls no libc, and
# an exception must be able to pass through any of it.
GUEST_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -mgeneral-regs-only \
	-fasynchronous-unwind-tables -U_FORTIFY_SOURCE

# What the library and the tool share, so that the two cannot disagree.
noinst_LIBRARIES = libcommon.a
libcommon_a_CFLAGS = $(GUEST_CFLAGS)
libcommon_a_SOURCES =
COMMON_LIBS = libcommon.a -liberty $(LZMA_LIBS)

# Bundles and presets are text files, compiled in.
nodist_libcommon_a_SOURCES = built_in.c
CLEANFILES = built_in.c
dist_noinst_DATA = shim/bundles shim/embed shim/presets
built_in.c: $(dist_noinst_DATA) $(srcdir)/shim/bundles/*.bundle $(srcdir)/shim/presets/*.preset
	$(AM_V_GEN)$(SHELL) $(srcdir)/shim/embed $(srcdir)/shim >$@.tmp && mv $@.tmp $@

# Built as a program: nothing links against it, so it needs neither libtool nor a version.
shimexecdir = $(libdir)
shimexec_PROGRAMS = libpmshim.so
libpmshim_so_CFLAGS = $(GUEST_CFLAGS)
libpmshim_so_LDFLAGS = -shared -Wl,-soname,libpmshim.so -Wl,-z,now,-z,relro,-z,defs \
	-Wl,-z,initfirst,-z,nodelete -Wl,--version-script=$(srcdir)/shim/exports.map
libpmshim_so_LDADD =
EXTRA_libpmshim_so_DEPENDENCIES = shim/exports.map
libpmshim_so_SOURCES =

# A folder includes only the headers of those before it here.
include shim/rt/Makefile.inc
include shim/arch/Makefile.inc
include shim/elf/Makefile.inc
include shim/config/Makefile.inc
include shim/events/Makefile.inc
include shim/segment/Makefile.inc
include shim/counters/Makefile.inc
include shim/unwind/Makefile.inc
include shim/stats/Makefile.inc
include shim/thread/Makefile.inc
include shim/probe/Makefile.inc
include shim/plan/Makefile.inc
include shim/patch/Makefile.inc
include shim/modules/Makefile.inc
include shim/life/Makefile.inc
libpmshim_so_LDADD += $(COMMON_LIBS)
include tools/Makefile.inc
include valgrind/Makefile.inc
include tests/Makefile.inc
include tests/unit/patch.inc

# When configure finds or loses an optional library, everything is compiled again.
$(libcommon_a_OBJECTS) $(libpmshim_so_OBJECTS) $(pmshim_OBJECTS): without-$(LEFT_OUT).stamp
without-$(LEFT_OUT).stamp:
	$(AM_V_at)rm -f without-*.stamp && touch $@
CLEANFILES += without-*.stamp

noinst_PROGRAMS = examples/graph
examples_graph_LDFLAGS = -pthread

check-programs: all $(check_PROGRAMS)

# make check ONLY='cli/*' runs some of them.
ONLY = *
check-local: check-programs
	set -f; $(srcdir)/tests/run . $(ONLY)

check-arm64: all
	set -f; $(srcdir)/tests/arm64/run . $(ONLY)

check-assertions: check-programs
	set -f; $(srcdir)/tests/assertions . $(ONLY)

coverage:
	set -f; $(srcdir)/tests/coverage . $(ONLY)

distclean-local:
	rm -rf arm64 assertions coverage minimal portable

bench: check-programs
	$(srcdir)/tests/bench/run .
	$(srcdir)/tests/bench/defaults .
	$(srcdir)/tests/bench/explore .
	$(srcdir)/tests/bench/memory .
	$(srcdir)/tests/bench/merge .
	$(srcdir)/tests/bench/attach .
	$(srcdir)/tests/bench/valgrind .

soak: all
	$(srcdir)/tests/soak/run .
	$(srcdir)/tests/soak/attach .

dist-portable:
	$(srcdir)/tools/portable/dist . $(VERSION)

check-release:
	$(srcdir)/tests/release

.PHONY: bench check-arm64 check-assertions check-programs check-release coverage dist-portable soak

dist_man_MANS = tools/man/libpmshim.7 tools/man/pmshim.1 tools/man/pmshim-bundle.5 \
	tools/man/pmshim-report.5
dist_noinst_SCRIPTS = tools/man/update tools/portable/dist tools/portable/sysroot

# Rewrites the manual page's lists of flags from the commands' tables.
update-man: pmshim$(EXEEXT)
	$(srcdir)/tools/man/update ./pmshim <$(srcdir)/tools/man/pmshim.1 >pmshim.1.tmp
	mv pmshim.1.tmp $(srcdir)/tools/man/pmshim.1
.PHONY: update-man

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/pmshim.bash

dist_doc_DATA = README.md docs/accuracy.md docs/attach.md docs/bundles.md docs/ci.md docs/design.md \
	docs/dispatcher.md docs/events.md docs/explore.md docs/export.md docs/formats.md docs/functions.md \
	docs/install.md docs/limits.md docs/live.md docs/performance.md docs/report.md docs/report.png \
	docs/report.schema.json docs/services.md docs/slow.md docs/testing.md docs/usage.md docs/valgrind.md
EXTRA_DIST = bootstrap.sh shim/exports.map .ci/check-includes tests/arm64 tests/assertions \
	tests/bench tests/case.sh tests/cli tests/configure-beside tests/coverage tests/fuzz tests/golden \
	tests/lib.sh tests/minimal tests/old-glibc tests/pmu tests/portable tests/programs tests/release \
	tests/run tests/soak tests/subjects tests/unit
