# The command-line tool.
bin_PROGRAMS = pmshim
pmshim_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools -DPMS_LIBDIR='"$(libdir)"'
pmshim_LDFLAGS = -Wl,--as-needed -pthread
pmshim_LDADD = $(COMMON_LIBS) -ldw -lelf -lunwind-generic -lunwind -ljson-c $(CURSES_LIBS) -lyajl -lz -lm $(STATIC_LIBS)
pmshim_SOURCES = tools/main.c tools/output.c tools/output.h tools/tool.c tools/tool.h

# Parsing flags, and describing them for --help, the manual page and completion.
pmshim_SOURCES += \
	tools/cli/command.h \
	tools/cli/describe.c \
	tools/cli/describe.h \
	tools/cli/flags.c \
	tools/cli/flags.h \
	tools/cli/settings_flags.h

# The commands.
pmshim_SOURCES += \
	tools/cmd/attach.c \
	tools/cmd/ctl.c \
	tools/cmd/diff.c \
	tools/cmd/doctor.c \
	tools/cmd/explore.c \
	tools/cmd/export.c \
	tools/cmd/list.c \
	tools/cmd/merge.c \
	tools/cmd/recover.c \
	tools/cmd/report.c \
	tools/cmd/run.c \
	tools/cmd/top.c

# Loading, summing, comparing and saving reports.
pmshim_SOURCES += \
	tools/model/change.c \
	tools/model/compare.c \
	tools/model/compare.h \
	tools/model/detail.c \
	tools/model/detail.h \
	tools/model/difference.c \
	tools/model/difference.h \
	tools/model/document.c \
	tools/model/document.h \
	tools/model/estimate.c \
	tools/model/estimate.h \
	tools/model/figures.c \
	tools/model/figures.h \
	tools/model/hash.c \
	tools/model/hash.h \
	tools/model/json_file.c \
	tools/model/json_file.h \
	tools/model/labels.c \
	tools/model/line.c \
	tools/model/load.c \
	tools/model/load.h \
	tools/model/load_paths.c \
	tools/model/load_thread.c \
	tools/model/load_timeline.c \
	tools/model/load_traces.c \
	tools/model/loader.c \
	tools/model/loader.h \
	tools/model/metric.c \
	tools/model/metric.h \
	tools/model/numbered.c \
	tools/model/numbered.h \
	tools/model/overlap.c \
	tools/model/overlap.h \
	tools/model/pipeline.c \
	tools/model/pipeline.h \
	tools/model/profile.c \
	tools/model/profile.h \
	tools/model/rollup.c \
	tools/model/rollup.h \
	tools/model/sampling.h \
	tools/model/sampling_file.c \
	tools/model/sampling_file.h \
	tools/model/save.c \
	tools/model/save.h \
	tools/model/save_traces.c \
	tools/model/tail.c \
	tools/model/tail.h \
	tools/model/trace.h \
	tools/model/timeline.c \
	tools/model/timeline.h \
	tools/model/traces.c \
	tools/model/traces.h \
	tools/model/shorten.c \
	tools/model/shorten.h \
	tools/model/snapshots.c \
	tools/model/snapshots.h \
	tools/model/spread.c \
	tools/model/spread.h \
	tools/model/texts.c \
	tools/model/texts.h \
	tools/model/tree.c \
	tools/model/tree.h \
	tools/model/unlike.c \
	tools/model/unlike.h

# Tables, CSV and JSON.
pmshim_SOURCES += \
	tools/render/cells.c \
	tools/render/cells.h \
	tools/render/changes.c \
	tools/render/changes.h \
	tools/render/columns.c \
	tools/render/columns.h \
	tools/render/csv.c \
	tools/render/csv.h \
	tools/render/distributions.c \
	tools/render/doubts.c \
	tools/render/doubts.h \
	tools/render/findings.c \
	tools/render/findings.h \
	tools/render/first_look.c \
	tools/render/first_look.h \
	tools/render/grid.c \
	tools/render/grid.h \
	tools/render/grid_data.h \
	tools/render/hooks.c \
	tools/render/json.c \
	tools/render/json.h \
	tools/render/json_rows.c \
	tools/render/legend.c \
	tools/render/markup.c \
	tools/render/markup.h \
	tools/render/next_step.c \
	tools/render/next_step.h \
	tools/render/page.c \
	tools/render/page.h \
	tools/render/paths.c \
	tools/render/record.h \
	tools/render/render.h \
	tools/render/samples.c \
	tools/render/samples.h \
	tools/render/slow.c \
	tools/render/slow.h \
	tools/render/slow_data.c \
	tools/render/summary.c \
	tools/render/table.c \
	tools/render/totals.c \
	tools/render/twins.c \
	tools/render/units.c \
	tools/render/units.h \
	tools/render/untimed.c \
	tools/render/values.c \
	tools/render/values.h \
	tools/render/view.c

# The formats of `export`.
pmshim_SOURCES += \
	tools/export/callgrind.c \
	tools/export/charts.c \
	tools/export/charts.h \
	tools/export/chrome_trace.c \
	tools/export/export.c \
	tools/export/export.h \
	tools/export/exporters.c \
	tools/export/exporters.h \
	tools/export/edges.c \
	tools/export/page.css \
	tools/export/page.js \
	tools/export/time_charts.c \
	tools/export/flame.c \
	tools/export/folded.c \
	tools/export/heat.c \
	tools/export/html.c \
	tools/export/pprof.c \
	tools/export/prometheus.c \
	tools/export/source.c \
	tools/export/source.h

# Bundles, events and presets for `list`.
pmshim_SOURCES += \
	tools/catalog/bundles.c \
	tools/catalog/catalog.h \
	tools/catalog/events.c \
	tools/catalog/footnotes.c \
	tools/catalog/markdown.c \
	tools/catalog/presets.c

# Reading a program's symbols and debug information.
pmshim_SOURCES += \
	tools/inspect/answerer.c \
	tools/inspect/answerer.h \
	tools/inspect/debug.c \
	tools/inspect/debug.h \
	tools/inspect/debug_file.c \
	tools/inspect/debug_file.h \
	tools/inspect/fields.c \
	tools/inspect/fields.h \
	tools/inspect/files.c \
	tools/inspect/files.h \
	tools/inspect/hooks.c \
	tools/inspect/hooks.h \
	tools/inspect/item.c \
	tools/inspect/item.h \
	tools/inspect/parameters.c \
	tools/inspect/parameters.h \
	tools/inspect/program_file.h \
	tools/inspect/resolver.c \
	tools/inspect/resolver.h \
	tools/inspect/rewrite.c \
	tools/inspect/rewrite.h \
	tools/inspect/types.c \
	tools/inspect/types.h \
	tools/inspect/unmatched.c \
	tools/inspect/unmatched.h

# Starting a program for `run`.
pmshim_SOURCES += \
	tools/launch/amend.c \
	tools/launch/amend.h \
	tools/launch/collect.c \
	tools/launch/collect.h \
	tools/launch/launch.c \
	tools/launch/launch.h \
	tools/launch/prepare.c \
	tools/launch/prepare.h \
	tools/launch/inbox.c \
	tools/launch/inbox.h \
	tools/launch/program.c \
	tools/launch/program.h \
	tools/launch/valgrind.c \
	tools/launch/valgrind.h

# Sampling a program for `explore`.
pmshim_SOURCES += \
	tools/explore/budget.c \
	tools/explore/budget.h \
	tools/explore/candidates.c \
	tools/explore/candidates.h \
	tools/explore/code.c \
	tools/explore/code.h \
	tools/explore/explore.c \
	tools/explore/explore.h \
	tools/explore/frame_index.c \
	tools/explore/frame_index.h \
	tools/explore/inlines.c \
	tools/explore/inlines.h \
	tools/explore/jit.c \
	tools/explore/jit.h \
	tools/explore/paths.c \
	tools/explore/paths.h \
	tools/explore/records.c \
	tools/explore/records.h \
	tools/explore/registers.h \
	tools/explore/result.c \
	tools/explore/result.h \
	tools/explore/sampler.c \
	tools/explore/sampler.h \
	tools/explore/space.c \
	tools/explore/space.h \
	tools/explore/steering.c \
	tools/explore/steering.h \
	tools/explore/subject.c \
	tools/explore/subject.h \
	tools/explore/survey.c \
	tools/explore/survey.h \
	tools/explore/tasks.c \
	tools/explore/tasks.h \
	tools/explore/unwinder.c \
	tools/explore/unwinder.h \
	tools/explore/waiting.c \
	tools/explore/waiting.h

# What this machine can count.
pmshim_SOURCES += \
	tools/machine/identity.c \
	tools/machine/identity.h \
	tools/machine/known_function.c \
	tools/machine/known_function.h \
	tools/machine/selftest.c \
	tools/machine/selftest.h \
	tools/machine/system.c \
	tools/machine/system.h \
	tools/machine/trial.c \
	tools/machine/trial.h

# Reading and controlling running processes.
pmshim_SOURCES += \
	tools/live/control.c \
	tools/live/control.h \
	tools/live/exited.c \
	tools/live/exited.h \
	tools/live/leftovers.c \
	tools/live/leftovers.h \
	tools/live/proc.c \
	tools/live/proc.h \
	tools/live/recorder.c \
	tools/live/recorder.h \
	tools/live/segment.c \
	tools/live/segment.h \
	tools/live/series.c \
	tools/live/series.h \
	tools/live/snapshot.c \
	tools/live/snapshot.h \
	tools/live/status.c \
	tools/live/status.h \
	tools/live/window.c \
	tools/live/window.h

# Changing the hooks of a running process.
pmshim_SOURCES += \
	tools/attach/attachment.c \
	tools/attach/attachment.h \
	tools/attach/borrow.c \
	tools/attach/borrow.h \
	tools/attach/choose.c \
	tools/attach/choose.h \
	tools/attach/cpu.h \
	tools/attach/edits.c \
	tools/attach/edits.h \
	tools/attach/frames.c \
	tools/attach/frames.h \
	tools/attach/harvest.c \
	tools/attach/harvest.h \
	tools/attach/items.c \
	tools/attach/items.h \
	tools/attach/load.c \
	tools/attach/load.h \
	tools/attach/orders.c \
	tools/attach/orders.h \
	tools/attach/refusals.c \
	tools/attach/refusals.h \
	tools/attach/regset.h \
	tools/attach/remote_unwind.c \
	tools/attach/remote_unwind.h \
	tools/attach/seccomp.c \
	tools/attach/seccomp.h \
	tools/attach/target.c \
	tools/attach/target.h \
	tools/attach/tracee.c \
	tools/attach/tracee.h
if X86_64
pmshim_SOURCES += tools/attach/x86_64.c
else
pmshim_SOURCES += tools/attach/aarch64.c
endif

# The display of `top`.
pmshim_SOURCES += \
	tools/top/console.c \
	tools/top/console.h \
	tools/top/in_flight.c \
	tools/top/in_flight.h \
	tools/top/interval.c \
	tools/top/interval.h \
	tools/top/screen.c \
	tools/top/screen.h \
	tools/top/show.c \
	tools/top/show.h \
	tools/top/watch.c \
	tools/top/watch.h

# html.c has these two assembled in, which the compiler does not list as dependencies.
tools/export/pmshim-html.$(OBJEXT): tools/export/page.css tools/export/page.js
