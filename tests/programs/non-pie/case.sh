WHAT='A program at a fixed low address, with room for a patch left by the compiler'
BUILD='$CC -fno-pie -no-pie -fpatchable-function-entry=7,2 -o prog "$CASES/x86-cf-protection/prog.c"'
RUN='./prog'
HOOK='add,choose,getppid'
EXPECT='add=12 choose=12 getppid=12'
MEASURED=$EXPECT
