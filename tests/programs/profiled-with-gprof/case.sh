WHAT='A program built with -pg has a __gmon_start__ of its own, and still has its plugin hooked'
BUILD='$CC -shared -fPIC -o libplugin.so "$CASES/dlopen-constructor/lib.c"
	$CC -pg -rdynamic -o prog "$CASES/dlopen-constructor/prog.c"'
RUN='./prog'
HOOK='add_entry,main'
EXPECT='add_entry=11 main=1'
MEASURED='add_entry=11'
# On arm64, such a function hands its return address to _mcount, and so is only counted.
[ "$ARCH" != x86_64 ] || MEASURED=$EXPECT
