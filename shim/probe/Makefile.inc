# The code that runs around a call, and its calibration.
libpmshim_so_SOURCES += \
	shim/probe/calibrate.c \
	shim/probe/calibrate.h \
	shim/probe/guard.c \
	shim/probe/guard.h \
	shim/probe/hook.c \
	shim/probe/meter.c \
	shim/probe/meter.h \
	shim/probe/multiplex.c \
	shim/probe/multiplex.h \
	shim/probe/probe.c \
	shim/probe/probe.h \
	shim/probe/sampling.c \
	shim/probe/sampling.h \
	shim/probe/sites.c \
	shim/probe/sites.h
