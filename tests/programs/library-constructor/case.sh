WHAT='Hooked calls before main: from the constructors of a linked library and of the program'
BUILD='$CC -shared -fPIC -o libtable.so lib.c; $CC -o prog prog.c -L. -ltable -Wl,-rpath,\$ORIGIN'
RUN='./prog'
HOOK='add_entry'
EXPECT='add_entry=13'
MEASURED=$EXPECT
