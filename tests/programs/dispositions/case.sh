WHAT='Every way of asking shows the program its own signal actions and signal stack'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='show'
EXPECT='show=7'
MEASURED=$EXPECT
