# The code that runs around a call, and its calibration.
libpmshim_so_SOURCES += \
	shim/probe/calibrate.c \
	shim/probe/calibrate.h \
	shim/probe/depth.c \
	shim/probe/depth.h \
	shim/probe/entry.c \
	shim/probe/entry.h \
	shim/probe/fast.h \
	shim/probe/guard.c \
	shim/probe/guard.h \
	shim/probe/leaving.c \
	shim/probe/leaving.h \
	shim/probe/lookup.c \
	shim/probe/lookup.h \
	shim/probe/multiplex.c \
	shim/probe/multiplex.h \
	shim/probe/nesting.c \
	shim/probe/nesting.h \
	shim/probe/probe.c \
	shim/probe/probe.h \
	shim/probe/layout.c \
	shim/probe/readers.h \
	shim/probe/return.c \
	shim/probe/return.h \
	shim/probe/sampling.c \
	shim/probe/sampling.h \
	shim/probe/trials.c \
	shim/probe/trials.h \
	shim/probe/update.c \
	shim/probe/update.h

# The hot path has flags of its own. It leaves alone the registers that the trampolines do not save,
# and so the compiler must add no call of its own to it.
noinst_LIBRARIES += libfast.a
libfast_a_SOURCES = shim/probe/fast.c
if !X86_64
libfast_a_SOURCES += shim/probe/usual.c
endif
libfast_a_CFLAGS = $(GUEST_CFLAGS) $(FIXED_REGISTERS) -fno-stack-protector -ffreestanding
libpmshim_so_LDADD += libfast.a
