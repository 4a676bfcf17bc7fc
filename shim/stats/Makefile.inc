# Scopes, rows, histograms and open calls.
libpmshim_so_SOURCES += \
	shim/stats/calls.c \
	shim/stats/calls.h \
	shim/stats/credit.h \
	shim/stats/detail.c \
	shim/stats/detail.h \
	shim/stats/draws.h \
	shim/stats/evaluate.c \
	shim/stats/evaluate.h \
	shim/stats/fold.c \
	shim/stats/fold.h \
	shim/stats/index.c \
	shim/stats/index.h \
	shim/stats/key_text.c \
	shim/stats/key_text.h \
	shim/stats/keys.c \
	shim/stats/keys.h \
	shim/stats/log.c \
	shim/stats/log.h \
	shim/stats/rows.c \
	shim/stats/rows.h \
	shim/stats/scope.c \
	shim/stats/scope.h
