# A thread's state, its readings, its stacks, its start and its end.
libpmshim_so_SOURCES += \
	shim/thread/invariants.c \
	shim/thread/invariants.h \
	shim/thread/lent_stack.c \
	shim/thread/lent_stack.h \
	shim/thread/overhead.h \
	shim/thread/readings.c \
	shim/thread/readings.h \
	shim/thread/registry.c \
	shim/thread/registry.h \
	shim/thread/slow_section.c \
	shim/thread/slow_section.h \
	shim/thread/stacks.c \
	shim/thread/stacks.h \
	shim/thread/state.c \
	shim/thread/state.h \
	shim/thread/thread.c \
	shim/thread/thread.h \
	shim/thread/totals.c \
	shim/thread/totals.h \
	shim/thread/traces.c \
	shim/thread/traces.h \
	shim/thread/untimed.c \
	shim/thread/untimed.h
