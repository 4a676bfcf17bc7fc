# Start-up, endings, signals and interposed functions.
libpmshim_so_SOURCES += \
	shim/life/checkers.c \
	shim/life/checkers.h \
	shim/life/ending.c \
	shim/life/ending.h \
	shim/life/faults.c \
	shim/life/faults.h \
	shim/life/hold.c \
	shim/life/hold.h \
	shim/life/inherit.c \
	shim/life/inherit.h \
	shim/life/interpose.c \
	shim/life/interpose.h \
	shim/life/locking.c \
	shim/life/locking.h \
	shim/life/output.c \
	shim/life/output.h \
	shim/life/sandbox.c \
	shim/life/sandbox.h \
	shim/life/serve.c \
	shim/life/signals.c \
	shim/life/signals.h \
	shim/life/start.c \
	shim/life/start.h
