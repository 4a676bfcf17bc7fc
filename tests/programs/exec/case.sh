WHAT='One pid runs three images in turn, each after an exec that fails'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=33'
MEASURED=$EXPECT
