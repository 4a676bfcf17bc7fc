WHAT='An SA_ONSTACK handler with a large frame runs in idle threads that have set no signal stack'
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=6'
MEASURED='work=6'
ONCE=yes
