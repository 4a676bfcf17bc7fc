AC_PREREQ([2.69])
AC_INIT([pmshim], [0.1.0])
AC_CONFIG_SRCDIR([shim/exports.map])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

AC_PROG_CC
AM_PROG_AS
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

AS_CASE([$host], [x86_64-*linux-gnu*], [ARCH=x86_64], [aarch64-*linux-gnu*], [ARCH=aarch64],
	[AC_MSG_ERROR([$host is not supported: pmshim needs Linux and glibc on x86-64 or arm64])])
AC_SUBST([ARCH])
AM_CONDITIONAL([X86_64], [test $ARCH = x86_64])

dnl libunwind 1.x, which a program may use, crashes on a frame whose return address is signed.
AC_CHECK_DECL([__ARM_FEATURE_PAC_DEFAULT], [CFLAGS="$CFLAGS -mbranch-protection=bti"])

dnl A compiler that can leave these alone in the hot path spares the trampolines saving them.
AS_IF([test $ARCH = x86_64], [FIXED_REGISTERS=$(printf ' -ffixed-r%d' 8 9 10 11)],
	[FIXED_REGISTERS=$(printf ' -ffixed-x%d' 8 9 10 11 12 13 14 15)])
AC_MSG_CHECKING([whether $CC can leave registers alone])
usual_CFLAGS=$CFLAGS CFLAGS="$CFLAGS -Werror $FIXED_REGISTERS"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([extern int declared;])],
	[AC_MSG_RESULT([yes]); AC_DEFINE([PMS_FIXED_REGISTERS])],
	[AC_MSG_RESULT([no]); FIXED_REGISTERS=])
CFLAGS=$usual_CFLAGS
AC_SUBST([FIXED_REGISTERS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "x$enable_werror" = xyes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([assertions],
	[AS_HELP_STRING([--enable-assertions], [check the invariants of the library as it runs])])
AS_IF([test "x$enable_assertions" = xyes], [AC_DEFINE([PMS_ASSERTIONS])])

AC_ARG_VAR([STATIC_LIBS], [what the libraries need in turn, if they are static ones])
AC_SEARCH_LIBS([dlopen], [dl])

dnl PMS_FIND(HEADERS, LIBRARY, FUNCTION): sets $have to yes or no. Any one of the headers will do.
AC_DEFUN([PMS_FIND], [
	have=no
	m4_foreach_w([header], [$1], [AC_CHECK_HEADER(header, [have=yes], [], [#include <stddef.h>
#define HAVE_DECL_BASENAME 1])
	])
	m4_ifval([$2], [AC_CHECK_LIB([$2], [$3], [:], [have=no], [$STATIC_LIBS])])
])

dnl PMS_NEED(HEADERS, LIBRARY, FUNCTION, DEBIAN, FEDORA): a library that pmshim cannot do without.
missing= missing_rpms=
AC_DEFUN([PMS_NEED], [
	PMS_FIND([$1], [$2], [$3])
	AS_IF([test $have = no], [missing="$missing $4" missing_rpms="$missing_rpms $5"])
])

dnl PMS_OPTIONAL(NAME, FEATURE, DEBIAN, FEDORA, CHECK, IF-FOUND): one that serves a single feature.
dnl CHECK sets $have. --with-NAME makes it required. If it is left out, the macro PMS_WITHOUT_NAME is
dnl the text with which the feature says so, and PMS_LEFT_OUT names it.
left_out= left_out_features= left_out_debs= left_out_rpms=
AC_DEFUN([PMS_OPTIONAL], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2])])
	AS_IF([test "x$with_$1" = xno], [have=no], [$5])
	AS_IF([test $have = yes], [$6],
		[test "x$with_$1" = xyes], [missing="$missing $3" missing_rpms="$missing_rpms $4"], [
		AC_DEFINE(m4_toupper([PMS_WITHOUT_$1]),
			["pmshim was built without $1; install $3 (dnf: $4), and configure and build it again"])
		left_out="${left_out:+$left_out, }$1"
		left_out_features="$left_out_features
  $1: $2"
		left_out_debs="$left_out_debs $3" left_out_rpms="$left_out_rpms $4"
	])
])

PMS_NEED([uthash.h], [], [], [uthash-dev], [uthash-devel])
AS_IF([test $ARCH = x86_64],
	[PMS_NEED([Zydis/Zydis.h], [Zydis], [ZydisDecoderDecodeInstruction], [libzydis-dev], [zydis-devel])])
PMS_NEED([libiberty/demangle.h demangle.h], [iberty], [rust_demangle_callback], [libiberty-dev], [binutils-devel])
PMS_NEED([json-c/json.h], [json-c], [json_object_get_uint64], [libjson-c-dev], [json-c-devel])
PMS_NEED([yajl/yajl_parse.h], [yajl], [yajl_complete_parse], [libyajl-dev], [yajl-devel])
PMS_NEED([elfutils/libdw.h], [dw], [dwarf_begin], [libdw-dev], [elfutils-devel])
PMS_NEED([libunwind.h], [unwind], [backtrace], [libunwind-dev], [libunwind-devel])
PMS_NEED([zlib.h], [z], [gzopen], [zlib1g-dev], [zlib-devel])

PMS_OPTIONAL([libpfm], [the vendors' names of events], [libpfm4-dev], [libpfm-devel],
	[PMS_FIND([perfmon/pfmlib_perf_event.h], [pfm], [pfm_get_os_event_encoding])], [:])
PMS_OPTIONAL([liblzma], [the symbols in a stripped file's .gnu_debugdata], [liblzma-dev], [xz-static],
	[PMS_FIND([lzma.h], [:liblzma.a], [lzma_stream_buffer_decode])], [LZMA_LIBS=-l:liblzma.a])
AC_SUBST([LZMA_LIBS])
dnl Most distributions keep the terminal database's functions in a library of their own.
PMS_OPTIONAL([ncurses], [the full-screen display of pmshim top], [libncurses-dev], [ncurses-devel],
	[PMS_FIND([curses.h], [ncursesw], [wget_wch])], [
	AC_CHECK_LIB([tinfow], [tigetstr], [CURSES_LIBS="-lncursesw -ltinfow"],
		[AC_CHECK_LIB([tinfo], [tigetstr], [CURSES_LIBS="-lncursesw -ltinfo"], [CURSES_LIBS=-lncursesw])])])
AC_SUBST([CURSES_LIBS])

AC_CHECK_TOOL([PKG_CONFIG], [pkg-config], [false])
AS_IF([test $ARCH = x86_64], [
	PMS_OPTIONAL([valgrind], [pmshim run --valgrind], [valgrind pkgconf], [valgrind-devel pkgconf], [
		AC_MSG_CHECKING([for Valgrind's development files])
		AS_IF([test "$($PKG_CONFIG --variable=platform valgrind 2>/dev/null)" = amd64-linux &&
			valgrind_archives=$($PKG_CONFIG --variable=libdir valgrind)/valgrind &&
			test -f "$valgrind_archives/libcoregrind-amd64-linux.a"], [have=yes], [have=no])
		AC_MSG_RESULT([$have])
	], [
		VALGRIND_CFLAGS="-isystem $($PKG_CONFIG --variable=includedir valgrind)"
		VALGRIND_LIBS="-Wl,-Ttext-segment=$($PKG_CONFIG --variable=valt_load_address valgrind)"
		VALGRIND_LIBS="$VALGRIND_LIBS $($PKG_CONFIG --libs valgrind)"
		AS_IF([test -f "$valgrind_archives/libgcc-sup-amd64-linux.a"],
			[VALGRIND_LIBS="$VALGRIND_LIBS -lgcc-sup-amd64-linux"])
	])
], [test "x$with_valgrind" = xyes], [AC_MSG_ERROR([--with-valgrind needs x86-64])])
AC_SUBST([VALGRIND_CFLAGS])
AC_SUBST([VALGRIND_LIBS])
AM_CONDITIONAL([VALGRIND], [test -n "$VALGRIND_LIBS"])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these packages are missing or too old:$missing
On Debian or Ubuntu, run: sudo apt-get install$missing
On Fedora, or RHEL with EPEL and CRB, run: sudo dnf install$missing_rpms])])
AC_SUBST([LEFT_OUT], [$(echo "$left_out" | tr -d ' ')])
AS_IF([test -n "$left_out"], [AC_DEFINE_UNQUOTED([PMS_LEFT_OUT], ["$left_out"])])

AC_CHECK_FUNC([statx], [], [AC_MSG_ERROR([the C library is too old: pmshim needs glibc 2.28])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$left_out"], [AC_MSG_WARN([these are left out:$left_out_features
To add them, install these packages and configure again.
On Debian or Ubuntu, run: sudo apt-get install$left_out_debs
On Fedora, or RHEL with EPEL and CRB, run: sudo dnf install$left_out_rpms])])
