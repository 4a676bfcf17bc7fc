WHAT='Floating-point arguments and results, variadic ones and long double included'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='blend,mean,extend,rotate'
EXPECT='blend=5 mean=5 extend=5 rotate=5'
MEASURED=$EXPECT
