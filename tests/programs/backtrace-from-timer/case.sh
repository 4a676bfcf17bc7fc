WHAT='A built-in sampling profiler unwinds from wherever a timer interrupts hooked calls: never a crash, and seldom a cut stack'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work>=1000'
MEASURED=$EXPECT
