# Perf groups and the clock.
libcommon_a_SOURCES += \
	shim/counters/group.c \
	shim/counters/group.h \
	shim/counters/schedule.c \
	shim/counters/schedule.h \
	shim/counters/usage.c \
	shim/counters/usage.h \
	shim/counters/valgrind.c \
	shim/counters/valgrind.h \
	shim/counters/valgrind_requests.h
libpmshim_so_SOURCES += \
	shim/counters/clock.c \
	shim/counters/clock.h \
	shim/counters/counters.c \
	shim/counters/counters.h \
	shim/counters/page_cache.h \
	shim/counters/setup.c \
	shim/counters/setup.h
