# Symbols, debug files and unwind tables.
libcommon_a_SOURCES += \
	shim/elf/address.c \
	shim/elf/address.h \
	shim/elf/cfi.c \
	shim/elf/cfi.h \
	shim/elf/crc.c \
	shim/elf/crc.h \
	shim/elf/dynamic.c \
	shim/elf/dynamic.h \
	shim/elf/file.c \
	shim/elf/file.h \
	shim/elf/image.c \
	shim/elf/image.h \
	shim/elf/minidebug.c \
	shim/elf/minidebug.h \
	shim/elf/names.c \
	shim/elf/names.h \
	shim/elf/spelling.c \
	shim/elf/spelling.h \
	shim/elf/symbols.c \
	shim/elf/symbols.h \
	shim/elf/variables.c \
	shim/elf/variables.h
