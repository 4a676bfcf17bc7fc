# Settings, symbol lists, expressions and path templates.
libcommon_a_SOURCES += \
	shim/config/expr.c \
	shim/config/expr.h \
	shim/config/files.c \
	shim/config/files.h \
	shim/config/glob.c \
	shim/config/glob.h \
	shim/config/options.c \
	shim/config/options.h \
	shim/config/parse.c \
	shim/config/parse.h \
	shim/config/question.h \
	shim/config/selectors.c \
	shim/config/selectors.h \
	shim/config/settings.c \
	shim/config/settings.h \
	shim/config/template.c \
	shim/config/template.h
