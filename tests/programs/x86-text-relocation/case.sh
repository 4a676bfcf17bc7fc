WHAT='The loader writes an address into the first instruction of a function in a plugin'
BUILD='$CC -shared -fPIC -Wl,-z,notext -o libplugin.so lib.c; $CC -o prog "$CASES/dlopen-constructor/prog.c"'
RUN='./prog'
HOOK='add_entry'
EXPECT='add_entry=1'
MEASURED=$EXPECT
