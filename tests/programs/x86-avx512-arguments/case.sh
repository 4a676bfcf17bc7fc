WHAT='All 32 vector registers and the masks survive the first call of a thread, and later ones'
NEEDS='cpu:avx512f'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='touch_nothing'
EXPECT='touch_nothing=3'
MEASURED=$EXPECT
