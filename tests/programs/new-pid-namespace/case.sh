WHAT='No child of the library takes the first pid of a namespace that the program has unshared'
ONCE=1
NEEDS=namespaces
BUILD='$CC -shared -fPIC -o libplugin.so "$CASES/dlopen-constructor/lib.c"; $CC -o prog prog.c'
RUN='./prog'
HOOK='work,add_entry'
EXPECT='work=20'
MEASURED=$EXPECT
