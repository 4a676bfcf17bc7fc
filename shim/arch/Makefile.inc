# All that knows the CPU, behind arch.h.
libcommon_a_SOURCES += \
	shim/arch/arch.h
libpmshim_so_SOURCES += \
	shim/arch/dwarf.h \
	shim/arch/frameless.inc \
	shim/arch/layout.h \
	shim/arch/tables.inc

if X86_64
COMMON_LIBS += -lZydis
libcommon_a_SOURCES += \
	shim/arch/x86_64/decode.c \
	shim/arch/x86_64/decode.h \
	shim/arch/x86_64/events.c \
	shim/arch/x86_64/models.h \
	shim/arch/x86_64/machine.h \
	shim/arch/x86_64/name.c \
	shim/arch/x86_64/pmu.c \
	shim/arch/x86_64/relocate.c \
	shim/arch/x86_64/search.c \
	shim/arch/x86_64/writer.h
libpmshim_so_SOURCES += \
	shim/arch/x86_64/asm.inc \
	shim/arch/x86_64/calibration.S \
	shim/arch/x86_64/cpu.c \
	shim/arch/x86_64/unwind.c \
	shim/arch/x86_64/entry.inc \
	shim/arch/x86_64/return.inc \
	shim/arch/x86_64/usual.inc \
	shim/arch/x86_64/support.S \
	shim/arch/x86_64/trampolines.S
else
# A probe walks frame records, leaves a shadow call stack alone, and needs nothing from libgcc that
# a constructor has to set up.
GUEST_CFLAGS += -fno-omit-frame-pointer -ffixed-x18 -mno-outline-atomics
libcommon_a_SOURCES += \
	shim/arch/aarch64/asm.inc \
	shim/arch/aarch64/decode.c \
	shim/arch/aarch64/encoding.h \
	shim/arch/aarch64/events.c \
	shim/arch/aarch64/machine.h \
	shim/arch/aarch64/name.c \
	shim/arch/aarch64/pmu.c \
	shim/arch/aarch64/relocate.c \
	shim/arch/aarch64/search.c \
	shim/arch/aarch64/support.S \
	shim/arch/aarch64/vectors.h \
	shim/arch/aarch64/writer.h
libpmshim_so_SOURCES += \
	shim/arch/aarch64/calibration.S \
	shim/arch/aarch64/cpu.c \
	shim/arch/aarch64/frames.c \
	shim/arch/aarch64/trampolines.S \
	shim/arch/aarch64/unwind.c
endif
