WHAT='On a stack that the program mapped, the callers of a frame of 100,000 bytes are timed'
BUILD='$CC -o prog prog.c'
RUN=./prog
HOOK='outer,wide,leaf'
EXPECT='outer=100 wide=100 leaf=100'
MEASURED=$EXPECT
ONCE=1
