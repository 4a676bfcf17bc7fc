WHAT='A launcher allows only what the loader and the next program need, and then runs that program'
ONCE=1
UNDER_RUN=1
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=30'
MEASURED=$EXPECT
