WHAT='First instructions that address memory or branch relative to their own position'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='load,locate,bump,is_seven,forward,halve'
EXPECT='load=10 locate=10 bump=10 is_seven=10 forward=10 halve=10'
MEASURED=$EXPECT
