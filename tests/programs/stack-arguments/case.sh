WHAT='Arguments on the stack stay where the callee expects them'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='weigh,checksum'
EXPECT='weigh=5 checksum=5'
MEASURED=$EXPECT
