WHAT='The first process of a pid namespace is not disturbed by signals, and its workers leave reports'
ONCE=1
NEEDS=namespaces
BUILD='$CC -o prog prog.c'
RUN='unshare -Urpf ./prog'
EVENTS='time'
HOOK='work'
EXPECT='work=70'
MEASURED=$EXPECT
