WHAT='backtrace() names every caller of a hooked function, down to main'
BUILD='$CC -fno-optimize-sibling-calls -rdynamic -o prog prog.c'
RUN='./prog'
HOOK='level_*'
EXPECT='level_one=3 level_two=3 level_three=3'
MEASURED=$EXPECT
