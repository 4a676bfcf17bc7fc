WHAT='Every scratch and vector register survives a first call, and readings that are system calls'
NEEDS='software-events'
BUILD='$CC -o prog prog.c'
RUN='./prog neon'
EVENTS='page-faults'
HOOK='touch_nothing'
EXPECT='touch_nothing=3'
MEASURED=$EXPECT
