WHAT='errno is zero at the start of main and passes into and out of hooked calls'
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='swap_errno,rmdir'
EXPECT='swap_errno=4 rmdir=2'
MEASURED=$EXPECT
