WHAT='Hooked calls after main: from atexit, a destructor and the destructor of a library'
BUILD='$CC -shared -fPIC -o libnote.so lib.c; $CC -o prog prog.c -L. -lnote -Wl,-rpath,\$ORIGIN'
RUN='./prog'
HOOK='note'
EXPECT='note=4'
MEASURED=$EXPECT
