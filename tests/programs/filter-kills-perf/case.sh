WHAT='A service manager starts the program under a filter that kills on perf_event_open'
BUILD='$CC -o prog prog.c'
RUN='./prog confine'
HOOK='work'
EXPECT='work=10'
MEASURED=$EXPECT
SAYS='SystemCallFilter=perf_event_open'
