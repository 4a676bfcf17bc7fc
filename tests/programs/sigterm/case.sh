WHAT='The program sees that SIGTERM has its default action, and dies of it'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=25'
MEASURED=$EXPECT
