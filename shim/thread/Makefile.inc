# A thread's state, its stacks, its start and its end.
libpmshim_so_SOURCES += \
	shim/thread/overhead.c \
	shim/thread/overhead.h \
	shim/thread/registry.c \
	shim/thread/registry.h \
	shim/thread/slow_section.c \
	shim/thread/slow_section.h \
	shim/thread/stacks.c \
	shim/thread/stacks.h \
	shim/thread/thread.c \
	shim/thread/thread.h \
	shim/thread/totals.c \
	shim/thread/totals.h
