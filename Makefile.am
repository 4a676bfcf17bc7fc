AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/shim -I$(srcdir)/shim/arch/$(ARCH)
AM_CFLAGS = -std=gnu11 $(WARNINGS)

# Code that runs in the profiled program. A probe saves no vector register and calls no libc, and
# an exception must be able to pass through any of it.
GUEST_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -mgeneral-regs-only \
	-fasynchronous-unwind-tables -U_FORTIFY_SOURCE

# What the library and the tool share, so that the two cannot disagree.
noinst_LIBRARIES = libcommon.a
libcommon_a_CFLAGS = $(GUEST_CFLAGS)
libcommon_a_SOURCES = \
	shim/arch/arch.h \
	shim/common/arena.c shim/common/arena.h shim/common/events.c shim/common/events.h \
	shim/common/formula.c shim/common/formula.h \
	shim/common/glob.c shim/common/glob.h shim/common/json_out.c shim/common/json_out.h \
	shim/common/options.c shim/common/options.h shim/common/parse.c shim/common/parse.h \
	shim/common/pfm.c shim/common/pfm.h shim/common/records.h shim/common/report.c \
	shim/common/report.h shim/common/selectors.c shim/common/selectors.h \
	shim/common/settings.c shim/common/settings.h shim/common/template.c \
	shim/common/template.h shim/elf/cfi.c shim/elf/cfi.h shim/elf/dynamic.c \
	shim/elf/dynamic.h shim/elf/file.c shim/elf/file.h shim/elf/image.c shim/elf/image.h \
	shim/elf/names.c shim/elf/names.h shim/elf/symbols.c shim/elf/symbols.h shim/hook/body.c \
	shim/hook/body.h shim/hook/intruders.c shim/hook/intruders.h shim/hook/plan.c \
	shim/hook/plan.h shim/hook/select.c shim/hook/select.h shim/hook/special.c \
	shim/hook/special.h shim/hook/target.h shim/rt/base.h shim/rt/child.c shim/rt/child.h \
	shim/rt/file.c shim/rt/file.h shim/rt/filter.c shim/rt/filter.h shim/rt/hash.h \
	shim/rt/lock.c shim/rt/lock.h shim/rt/pool.c shim/rt/pool.h shim/rt/sort.c shim/rt/sort.h \
	shim/rt/sys.c shim/rt/sys.h shim/rt/text.c shim/rt/text.h
libcommon_a_SOURCES += \
	shim/common/request.c shim/common/request.h shim/common/segment.c shim/common/segment.h \
	shim/elf/address.c shim/elf/address.h \
	shim/common/figures.c shim/common/figures.h shim/common/report_rows.c \
	shim/common/report_rows.h shim/common/row.h shim/counters/group.c shim/counters/group.h \
	shim/counters/schedule.c shim/counters/schedule.h shim/counters/usage.c shim/counters/usage.h
COMMON_LIBS = libcommon.a -liberty

# Choosing events. Bundles and presets are text files, compiled in.
libcommon_a_SOURCES += \
	shim/common/bundle.c shim/common/bundle.h shim/common/family.c shim/common/family.h \
	shim/common/files.c shim/common/files.h shim/common/generic.c shim/common/generic.h \
	shim/common/pmus.c shim/common/pmus.h shim/common/spelling.c shim/common/spelling.h
if X86_64
libcommon_a_SOURCES += shim/arch/x86_64/events.c
else
libcommon_a_SOURCES += shim/arch/aarch64/events.c
endif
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
libpmshim_so_LDADD = $(COMMON_LIBS)
EXTRA_libpmshim_so_DEPENDENCIES = shim/exports.map
libpmshim_so_SOURCES = \
	shim/arch/dwarf.h shim/arch/tables.inc shim/clock.c shim/clock.h \
	shim/counters/counters.c shim/counters/counters.h shim/counters/setup.c \
	shim/counters/setup.h shim/hook/callees.c shim/hook/callees.h shim/hook/code.c \
	shim/hook/code.h shim/hook/got.c shim/hook/got.h shim/hook/install.c shim/hook/install.h \
	shim/hook/loader.c shim/hook/loader.h shim/hook/module.h shim/hook/modules.c \
	shim/hook/modules.h shim/hook/patterns.c shim/hook/patterns.h shim/life/ending.c \
	shim/life/ending.h shim/life/interpose.c shim/life/interpose.h shim/life/output.c \
	shim/life/output.h shim/life/place.c shim/life/place.h shim/life/signals.c \
	shim/life/signals.h shim/life/start.c shim/process.c shim/process.h shim/record/calls.c \
	shim/record/calls.h shim/record/detour.c shim/record/detour.h shim/record/guard.c \
	shim/record/guard.h shim/record/meter.c shim/record/meter.h \
	shim/record/probe.c shim/record/probe.h shim/record/roster.c \
	shim/record/roster.h shim/record/rows.c shim/record/rows.h shim/record/sites.c \
	shim/record/sites.h shim/record/stacks.c shim/record/stacks.h shim/record/thread.c \
	shim/live.c shim/live.h shim/arch/layout.h \
	shim/record/calibrate.c shim/record/calibrate.h shim/record/debt.c shim/record/debt.h \
	shim/record/detail.c shim/record/detail.h shim/record/hook.c shim/record/label.c \
	shim/record/label.h shim/record/peek.c shim/record/peek.h shim/record/sampling.c \
	shim/record/sampling.h shim/record/turns.c shim/record/turns.h shim/record/walk.c \
	shim/record/walk.h shim/record/whole.c shim/record/whole.h \
	shim/record/thread.h shim/rt/string.c

if X86_64
COMMON_LIBS += -lZydis
libcommon_a_SOURCES += \
	shim/arch/x86_64/decode.c shim/arch/x86_64/decode.h shim/arch/x86_64/machine.h \
	shim/arch/x86_64/name.c shim/arch/x86_64/pmu.c shim/arch/x86_64/relocate.c shim/arch/x86_64/search.c
libpmshim_so_SOURCES += \
	shim/arch/x86_64/cpu.c shim/arch/x86_64/asm.inc shim/arch/x86_64/specimens.S \
	shim/arch/x86_64/support.S shim/arch/x86_64/trampolines.S
else
# A probe walks frame records, leaves a shadow call stack alone, and needs nothing from libgcc that
# a constructor has to set up.
GUEST_CFLAGS += -fno-omit-frame-pointer -ffixed-x18 -mno-outline-atomics
libcommon_a_SOURCES += \
	shim/arch/aarch64/asm.inc shim/arch/aarch64/decode.c shim/arch/aarch64/encoding.h \
	shim/arch/aarch64/machine.h shim/arch/aarch64/relocate.c shim/arch/aarch64/search.c \
	shim/arch/aarch64/name.c shim/arch/aarch64/pmu.c shim/arch/aarch64/support.S shim/arch/aarch64/vectors.h
libpmshim_so_SOURCES += \
	shim/arch/aarch64/cpu.c shim/arch/aarch64/frames.c shim/arch/aarch64/specimens.S \
	shim/arch/aarch64/trampolines.S
endif

bin_PROGRAMS = pmshim
pmshim_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools -DPMS_LIBDIR='"$(libdir)"'
pmshim_LDFLAGS = -Wl,--as-needed -pthread
pmshim_LDADD = $(COMMON_LIBS) -ldw -lelf -ljson-c -lncursesw $(TINFO_LIBS) -lz -lm
pmshim_SOURCES = \
	tools/cmd/commands.h tools/cmd/run.c tools/launch/launch.c tools/launch/launch.h \
	tools/launch/program.c tools/launch/program.h tools/main.c tools/tool.c tools/tool.h

# The model of reports, and its views.
pmshim_SOURCES += \
	tools/cmd/diff.c tools/cmd/export.c tools/cmd/flags.c tools/cmd/flags.h tools/cmd/merge.c \
	tools/cmd/report.c tools/export/callgrind.c tools/export/charts.c tools/export/charts.h \
	tools/export/export.c tools/export/export.h tools/export/flame.c tools/export/folded.c \
	tools/export/heat.c tools/export/html.c tools/export/pprof.c tools/export/prometheus.c \
	tools/export/source.c tools/export/source.h tools/model/change.c tools/model/compare.c \
	tools/model/compare.h tools/model/detail.c tools/model/detail.h tools/model/figures.c \
	tools/model/figures.h tools/model/hash.c tools/model/hash.h tools/model/json_file.c \
	tools/model/json_file.h tools/model/load.c tools/model/load.h tools/model/load_thread.c \
	tools/model/loader.c tools/model/loader.h tools/model/metric.c tools/model/metric.h \
	tools/model/overlap.c tools/model/overlap.h tools/model/paths.c tools/model/profile.c \
	tools/model/profile.h tools/model/relay.c tools/model/relay.h tools/model/save.c \
	tools/model/save.h tools/model/sheet.c tools/model/sheet.h tools/model/tree.c \
	tools/model/tree.h tools/output.c tools/output.h tools/render/changes.c \
	tools/render/changes.h tools/render/csv.c tools/render/csv.h tools/render/distributions.c \
	tools/render/findings.c tools/render/findings.h tools/render/grid.c tools/render/grid.h \
	tools/render/json.c tools/render/json.h tools/render/json_rows.c tools/render/legend.c \
	tools/render/markup.c tools/render/markup.h tools/render/page.c tools/render/page.h \
	tools/render/paths.c tools/render/render.h tools/render/scopes.c tools/render/summary.c \
	tools/render/table.c tools/render/units.c tools/render/units.h

# Choosing what to measure: `list`, `doctor`, and what `run` works out before it starts.
pmshim_SOURCES += \
	tools/catalog/bundles.c tools/catalog/catalog.h tools/catalog/events.c \
	tools/catalog/footnotes.c tools/catalog/markdown.c tools/catalog/presets.c \
	tools/cmd/doctor.c tools/cmd/list.c tools/inspect/debug.c tools/inspect/debug.h \
	tools/inspect/fields.c tools/inspect/fields.h tools/inspect/files.c tools/inspect/files.h \
	tools/inspect/hooks.c tools/inspect/hooks.h tools/inspect/rewrite.c \
	tools/inspect/rewrite.h tools/launch/amend.c tools/launch/amend.h tools/machine/exam.c \
	tools/machine/exam.h tools/machine/system.c tools/machine/system.h tools/machine/trial.c \
	tools/machine/trial.h

pmshim_SOURCES += \
	tools/cmd/ctl.c tools/cmd/recover.c tools/live/leftovers.c tools/live/leftovers.h \
	tools/live/segment.c tools/live/segment.h tools/live/series.c tools/live/series.h \
	tools/live/snapshot.c tools/live/snapshot.h tools/live/steer.c tools/live/steer.h \
	tools/live/window.c tools/live/window.h

pmshim_SOURCES += \
	tools/cmd/top.c tools/top/console.c tools/top/console.h tools/top/interval.c \
	tools/top/interval.h tools/top/screen.c tools/top/screen.h tools/top/show.c \
	tools/top/show.h tools/top/watch.c tools/top/watch.h

noinst_PROGRAMS = examples/graph
examples_graph_LDFLAGS = -pthread

# Tests. tests/run builds the programs that it profiles, with each compiler.
check_PROGRAMS = tests/bin/can-count tests/bin/compete tests/bin/leaves tests/bin/unit-basics \
	tests/bin/unit-relocate
tests_bin_can_count_SOURCES = tests/pmu/can_count.c
tests_bin_compete_SOURCES = tests/pmu/compete.c
tests_bin_leaves_SOURCES = tests/pmu/control.h tests/pmu/leaves.c
tests_bin_unit_basics_SOURCES = tests/unit/basics.c tests/unit/check.h tests/unit/random.h
tests_bin_unit_basics_LDADD = $(COMMON_LIBS)
tests_bin_unit_relocate_LDADD = $(COMMON_LIBS)
if X86_64
check_PROGRAMS += tests/bin/bench-calls tests/bin/bench-empty tests/bin/bench-large tests/bin/bench-launch \
	tests/bin/pmu-sim tests/bin/relocate-all
tests_bin_bench_calls_SOURCES = tests/bench/calls.c tests/bench/many.h
tests_bin_bench_empty_SOURCES = tests/bench/empty.c
tests_bin_bench_large_SOURCES = tests/bench/empty.c
tests_bin_bench_large_CPPFLAGS = $(AM_CPPFLAGS) -DLARGE
tests_bin_bench_launch_SOURCES = tests/bench/launch.c
tests_bin_pmu_sim_SOURCES = tests/pmu/model.c tests/pmu/model.h tests/pmu/sim.c \
	tests/pmu/syscalls.c tests/pmu/syscalls.h
check_PROGRAMS += tests/bin/unit-bundles
tests_bin_unit_bundles_SOURCES = tests/unit/bundles.c
tests_bin_unit_bundles_LDADD = $(COMMON_LIBS) -lpfm
tests_bin_pmu_sim_LDADD = -lZydis
tests_bin_relocate_all_SOURCES = tests/unit/relocate_all.c
tests_bin_relocate_all_LDADD = $(COMMON_LIBS)
tests_bin_unit_relocate_SOURCES = tests/unit/relocate_x86_64.c
else
tests_bin_unit_relocate_SOURCES = tests/unit/relocate_aarch64.c
endif

check-programs: all $(check_PROGRAMS)

# make check ONLY='cli/*' runs some of them.
ONLY = *
check-local: check-programs
	set -f; $(srcdir)/tests/run . $(ONLY)

check-arm64: all
	set -f; $(srcdir)/tests/arm64/run . $(ONLY)

distclean-local:
	rm -rf arm64

bench: check-programs
	$(srcdir)/tests/bench/run .
	$(srcdir)/tests/bench/defaults .
	$(srcdir)/tests/bench/merge .

soak: all
	$(srcdir)/tests/soak/run .

check-release:
	$(srcdir)/tests/release

.PHONY: bench check-arm64 check-programs check-release soak

dist_man_MANS = tools/man/libpmshim.7 tools/man/pmshim.1 tools/man/pmshim-bundle.5 \
	tools/man/pmshim-report.5
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/pmshim.bash

dist_doc_DATA = README.md docs/design.md docs/limits.md docs/performance.md docs/report.md \
	docs/report.schema.json docs/services.md docs/testing.md docs/usage.md
dist_doc_DATA += docs/bundles.md docs/tutorials.md
dist_doc_DATA += docs/accuracy.md docs/compare.md docs/live.md docs/report.png
EXTRA_DIST = bootstrap.sh shim/exports.map tests/arm64 tests/bench tests/case.sh tests/cli tests/fuzz \
	tests/golden tests/lib.sh tests/pmu \
	tests/programs tests/release tests/run tests/soak tests/subjects tests/unit/units.sh
