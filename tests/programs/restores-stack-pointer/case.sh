WHAT='A function that saves and restores its own stack pointer switches no stacks'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='caller,restorer'
EXPECT='caller=10 restorer=10'
MEASURED=$EXPECT
ONCE=1
