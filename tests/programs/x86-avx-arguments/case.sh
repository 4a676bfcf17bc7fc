WHAT='All 256 bits of eight vector arguments and of the result survive'
BUILD='$CC -mavx -o prog prog.c'
RUN='./prog'
HOOK='combine'
EXPECT='combine=5'
MEASURED=$EXPECT
