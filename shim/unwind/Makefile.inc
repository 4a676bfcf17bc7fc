# Call sites, call paths, and safe reads of the program's memory.
libpmshim_so_SOURCES += \
	shim/unwind/images.c \
	shim/unwind/images.h \
	shim/unwind/peek.c \
	shim/unwind/peek.h \
	shim/unwind/rules.c \
	shim/unwind/rules.h \
	shim/unwind/sites.c \
	shim/unwind/sites.h \
	shim/unwind/stubs.c \
	shim/unwind/stubs.h \
	shim/unwind/unwinders.c \
	shim/unwind/unwinders.h \
	shim/unwind/walk.c \
	shim/unwind/walk.h
