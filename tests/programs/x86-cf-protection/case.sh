WHAT='Functions begin with endbr64 and are reached through pointers and a second PLT'
BUILD='$CC -fcf-protection=full -Wl,-z,ibtplt -o prog prog.c'
RUN='./prog'
HOOK='add,choose,getppid'
EXPECT='add=12 choose=12 getppid=12'
MEASURED=$EXPECT
