# Tests. tests/run builds the programs that it profiles, with each compiler.
check_PROGRAMS = tests/bin/can-count tests/bin/compete tests/bin/leaves tests/bin/unit-basics \
	tests/bin/unit-relocate
tests_bin_can_count_SOURCES = tests/pmu/can_count.c
tests_bin_compete_SOURCES = tests/pmu/compete.c
tests_bin_leaves_SOURCES = tests/pmu/control.h tests/pmu/leaves.c
tests_bin_unit_basics_SOURCES = tests/unit/basics.c tests/unit/check.h tests/unit/random.h
tests_bin_unit_basics_LDADD = $(COMMON_LIBS)
check_PROGRAMS += tests/bin/unit-timeline
tests_bin_unit_timeline_SOURCES = tests/unit/timeline.c tools/tool.c tools/model/detail.c \
	tools/model/difference.c tools/model/figures.c tools/model/hash.c tools/model/numbered.c \
	tools/model/profile.c tools/model/texts.c tools/model/timeline.c
tests_bin_unit_timeline_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools
tests_bin_unit_timeline_LDADD = $(COMMON_LIBS) -lm
tests_bin_unit_relocate_LDADD = $(COMMON_LIBS)
if X86_64
check_PROGRAMS += tests/bin/bench-calls tests/bin/bench-empty tests/bin/bench-large tests/bin/bench-launch \
	tests/bin/pmu-sim tests/bin/relocate-all
tests_bin_bench_calls_SOURCES = tests/bench/calls.c tests/bench/many.h
tests_bin_bench_empty_SOURCES = tests/bench/empty.c
tests_bin_bench_large_SOURCES = tests/bench/empty.c
tests_bin_bench_large_CPPFLAGS = $(AM_CPPFLAGS) -DLARGE
tests_bin_bench_launch_SOURCES = tests/bench/launch.c
tests_bin_pmu_sim_SOURCES = tests/pmu/model.c tests/pmu/model.h tests/pmu/run.c tests/pmu/run.h \
	tests/pmu/sim.c tests/pmu/syscalls.c tests/pmu/syscalls.h
check_PROGRAMS += tests/bin/unit-bundles tests/bin/unit-families
tests_bin_unit_families_SOURCES = tests/unit/families.c
tests_bin_unit_families_LDADD = $(COMMON_LIBS)
check_PROGRAMS += tests/bin/unit-bpf
tests_bin_unit_bpf_SOURCES = tests/unit/bpf.c
tests_bin_unit_bpf_LDADD = $(COMMON_LIBS)
tests_bin_unit_bundles_SOURCES = tests/unit/bundles.c
tests_bin_unit_bundles_LDADD = $(COMMON_LIBS) -lpfm
tests_bin_pmu_sim_LDADD = -lZydis
tests_bin_relocate_all_SOURCES = tests/unit/relocate_all.c
tests_bin_relocate_all_LDADD = $(COMMON_LIBS)
tests_bin_unit_relocate_SOURCES = tests/unit/relocate_x86_64.c
else
tests_bin_unit_relocate_SOURCES = tests/unit/relocate_aarch64.c
endif
