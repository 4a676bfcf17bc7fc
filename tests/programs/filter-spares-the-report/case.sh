WHAT='A process writes its own report where its filters allow that, or are those of another thread'
ONCE=1
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=50'
MEASURED=$EXPECT
