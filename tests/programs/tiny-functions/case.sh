WHAT='Functions shorter than a jump, packed with no padding before an unhooked neighbour'
BUILD='$CC -Os -falign-functions=1 $IN_ORDER $NO_PADS -o prog prog.c'
RUN='./prog'
HOOK='nothing,zero,same,longer'
EXPECT='nothing=10 zero=10 same=10 longer=10'
MAY_REFUSE='nothing,zero,same'
MEASURED=$EXPECT
