# The command-line tool.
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
