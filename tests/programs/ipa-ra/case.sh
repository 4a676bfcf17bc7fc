WHAT='The caller keeps live values in scratch registers that it knows the callee leaves alone'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='scale'
EXPECT='scale=100'
MEASURED=$EXPECT
