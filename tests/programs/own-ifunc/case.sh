WHAT='A program has a function in one version for each CPU'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='scale'
EXPECT='scale=10'
MEASURED=$EXPECT
