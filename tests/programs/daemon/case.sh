WHAT='A daemon closes every descriptor, changes directory and reuses the numbers for its own file'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=51'
MEASURED=$EXPECT
