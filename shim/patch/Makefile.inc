# The only code that writes to the program's text or GOT.
libpmshim_so_SOURCES += \
	shim/patch/code.c \
	shim/patch/code.h \
	shim/patch/got.c \
	shim/patch/got.h \
	shim/patch/inline.c \
	shim/patch/inline.h \
	shim/patch/patch.c \
	shim/patch/patch.h \
	shim/patch/set.c \
	shim/patch/set.h
