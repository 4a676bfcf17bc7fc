# System calls, memory, text and locks, without libc.
libcommon_a_SOURCES += \
	shim/rt/assert.c \
	shim/rt/assert.h \
	shim/rt/base.h \
	shim/rt/bpf.c \
	shim/rt/bpf.h \
	shim/rt/child.c \
	shim/rt/child.h \
	shim/rt/environment.h \
	shim/rt/file.c \
	shim/rt/file.h \
	shim/rt/filter.c \
	shim/rt/filter.h \
	shim/rt/hash.h \
	shim/rt/libc.h \
	shim/rt/lock.c \
	shim/rt/lock.h \
	shim/rt/maps.c \
	shim/rt/maps.h \
	shim/rt/memory.c \
	shim/rt/memory.h \
	shim/rt/pool.c \
	shim/rt/pool.h \
	shim/rt/seccomp.c \
	shim/rt/seccomp.h \
	shim/rt/sort.c \
	shim/rt/sort.h \
	shim/rt/stack.c \
	shim/rt/stack.h \
	shim/rt/sys.c \
	shim/rt/sys.h \
	shim/rt/text.c \
	shim/rt/text.h \
	shim/rt/valgrind.h
libpmshim_so_SOURCES += \
	shim/rt/string.c
