WHAT='Streaming mode and its registers survive a first call, and readings that are system calls'
NEEDS='software-events cpu:sme'
BUILD='$CC -o prog "$CASES/arm64-registers/prog.c"'
RUN='./prog streaming'
EVENTS='page-faults'
HOOK='touch_nothing'
EXPECT='touch_nothing=3'
MEASURED=$EXPECT
