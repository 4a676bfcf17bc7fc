WHAT='A program has a function in one version for each CPU'
# clang 14 cannot refer to an ifunc on arm64 without -fPIC.
BUILD='$CC -fPIC -o prog prog.c'
RUN='./prog'
HOOK='scale'
EXPECT='scale=10'
MEASURED=$EXPECT
