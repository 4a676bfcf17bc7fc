WHAT='The SVE registers and predicates survive a first call, and readings that are system calls'
NEEDS='software-events cpu:sve'
BUILD='$CC -o prog "$CASES/arm64-registers/prog.c"'
RUN='./prog sve'
EVENTS='page-faults'
HOOK='touch_nothing'
EXPECT='touch_nothing=3'
MEASURED=$EXPECT
