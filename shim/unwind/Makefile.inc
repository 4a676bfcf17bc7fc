# Call paths, and safe reads of the program's memory.
libpmshim_so_SOURCES += \
	shim/unwind/peek.c \
	shim/unwind/peek.h \
	shim/unwind/walk.c \
	shim/unwind/walk.h
