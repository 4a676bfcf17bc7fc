WHAT='First instructions that address memory or branch relative to their own position'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='by_*'
EXPECT='by_adr=10 by_adrp=10 by_literal=10 by_b=10 by_cbz=10 by_tbnz=10 by_flags=10 by_signed_cbz=10'
MEASURED=$EXPECT
