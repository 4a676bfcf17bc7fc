# Keeps the hooks in step with the loaded modules.
libpmshim_so_SOURCES += \
	shim/modules/advice.c \
	shim/modules/advice.h \
	shim/modules/answers.c \
	shim/modules/answers.h \
	shim/modules/callees.c \
	shim/modules/callees.h \
	shim/modules/edits.c \
	shim/modules/edits.h \
	shim/modules/globals.c \
	shim/modules/globals.h \
	shim/modules/hook.c \
	shim/modules/hook.h \
	shim/modules/imports.c \
	shim/modules/imports.h \
	shim/modules/install.c \
	shim/modules/install.h \
	shim/modules/loader.c \
	shim/modules/loader.h \
	shim/modules/lost.c \
	shim/modules/lost.h \
	shim/modules/module.c \
	shim/modules/module.h \
	shim/modules/modules.c \
	shim/modules/modules.h \
	shim/modules/orders.c \
	shim/modules/orders.h \
	shim/modules/patterns.c \
	shim/modules/patterns.h \
	shim/modules/scan.c \
	shim/modules/scan.h \
	shim/modules/shared.c \
	shim/modules/shared.h
