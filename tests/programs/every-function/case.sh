WHAT='Every function is named, the entry point and the start files among them'
BUILD='$CC -o prog prog.c'
RUN='./prog one two'
HOOK='*'
EXPECT='main=1 show=3'
MEASURED=$EXPECT
