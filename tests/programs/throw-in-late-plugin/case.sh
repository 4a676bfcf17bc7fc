WHAT='A C program loads a C++ plugin, which throws through a dispatcher that begins with its call'
BUILD='$CXX -shared -fPIC -o libplugin.so lib.cc; $CC -o prog "$CASES/dlopen-constructor/prog.c"'
RUN='./prog'
HOOK='dispatch,refuse'
EXPECT='dispatch=30 refuse=30'
MEASURED=$EXPECT
