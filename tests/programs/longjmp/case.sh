WHAT='longjmp abandons hooked frames again and again inside one that does return'
BUILD='$CC -D_FORTIFY_SOURCE=2 -o prog prog.c'
RUN='./prog'
HOOK='protect,descend,finish'
EXPECT='protect=1 descend=8000 finish=1'
MEASURED=$EXPECT
