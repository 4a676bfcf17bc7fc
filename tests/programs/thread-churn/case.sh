WHAT='A thousand short threads on small stacks, with few descriptors allowed'
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=3000'
MEASURED=$EXPECT
