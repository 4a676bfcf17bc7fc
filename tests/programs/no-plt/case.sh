WHAT='Imports are called through a read-only GOT, with no PLT; one is too short to patch'
BUILD='$CC -Os $NO_PADS $IN_ORDER -shared -fPIC -o libscale.so lib.c; $CC -fno-plt -Wl,-z,relro,-z,now -o prog prog.c -L. -lscale -Wl,-rpath,\$ORIGIN'
RUN='./prog'
HOOK='same,scale'
EXPECT='same=10 scale=10'
MEASURED=$EXPECT
