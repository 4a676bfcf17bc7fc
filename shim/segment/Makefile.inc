# The shared memory: its layout, its commands and the report writer.
libcommon_a_SOURCES += \
	shim/segment/arena.c \
	shim/segment/arena.h \
	shim/segment/figures.c \
	shim/segment/figures.h \
	shim/segment/json_out.c \
	shim/segment/json_out.h \
	shim/segment/name.c \
	shim/segment/name.h \
	shim/segment/place.c \
	shim/segment/place.h \
	shim/segment/records.h \
	shim/segment/remote.h \
	shim/segment/report.c \
	shim/segment/report.h \
	shim/segment/report_options.h \
	shim/segment/report_rows.c \
	shim/segment/report_rows.h \
	shim/segment/report_traces.c \
	shim/segment/report_traces.h \
	shim/segment/request.c \
	shim/segment/request.h \
	shim/segment/row.h \
	shim/segment/spool_layout.h \
	shim/segment/trace.h
libpmshim_so_SOURCES += \
	shim/segment/live.c \
	shim/segment/live.h \
	shim/segment/process.c \
	shim/segment/process.h \
	shim/segment/spool.c \
	shim/segment/spool.h
