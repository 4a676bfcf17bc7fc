WHAT='Another preloaded library also asks to start first, and sets a handler before pmshim has started'
BUILD='$CC -shared -fPIC -Wl,-z,initfirst -o libfirst.so lib.c; $CC -o prog "$CASES/sigterm/prog.c"'
RUN='./prog'
ALSO_PRELOAD='./libfirst.so'
HOOK='work'
EXPECT='work=25'
MEASURED=$EXPECT
