WHAT='A jump table, a far neighbour and a cold part each lead into the first bytes of a function'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='by_table,by_far_jump,by_cold_part,plain'
EXPECT='by_table=10 by_far_jump=10 by_cold_part=10 plain=10'
MEASURED=$EXPECT
MAY_REFUSE='by_table,by_far_jump,by_cold_part'
