WHAT='One worker gives up root and another is shut in a chroot; their reports still go where asked'
NEEDS=root
BUILD='$CC -o prog prog.c; mkdir jail'
RUN='./prog'
HOOK='work'
EXPECT='work=22'
MEASURED=$EXPECT
