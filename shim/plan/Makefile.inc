# Which functions to hook, and whether each is safe.
libcommon_a_SOURCES += \
	shim/plan/body.c \
	shim/plan/body.h \
	shim/plan/imports.c \
	shim/plan/imports.h \
	shim/plan/inbound.c \
	shim/plan/inbound.h \
	shim/plan/matcher.c \
	shim/plan/matcher.h \
	shim/plan/plan.c \
	shim/plan/plan.h \
	shim/plan/runtimes.c \
	shim/plan/runtimes.h \
	shim/plan/select.c \
	shim/plan/select.h \
	shim/plan/special.c \
	shim/plan/special.h \
	shim/plan/target.h \
	shim/plan/twins.c \
	shim/plan/twins.h
