WHAT='Calls in a vfork child are not added to the process that its parent was forked from'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=2'
MEASURED='work=2'
ONCE=yes
