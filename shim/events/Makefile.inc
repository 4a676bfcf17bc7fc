# Event names, bundles, formulas and libpfm4.
libcommon_a_SOURCES += \
	shim/events/bundle.c \
	shim/events/bundle.h \
	shim/events/event.h \
	shim/events/events.c \
	shim/events/events.h \
	shim/events/family.c \
	shim/events/family.h \
	shim/events/formula.c \
	shim/events/formula.h \
	shim/events/generic.c \
	shim/events/generic.h \
	shim/events/pfm.c \
	shim/events/pfm.h \
	shim/events/pmus.c \
	shim/events/pmus.h \
	shim/events/spelling.c \
	shim/events/spelling.h
