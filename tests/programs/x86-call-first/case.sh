WHAT='A call lies in the first five bytes, and the callee unwinds through it'
BUILD='$CC -rdynamic -o prog prog.c'
RUN='./prog'
HOOK='call_*'
EXPECT='call_first=10 call_direct=10 call_indirect=10'
MEASURED=$EXPECT
