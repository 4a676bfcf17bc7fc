WHAT='A constant in the executable segment looks like a branch into the first bytes of a function'
BUILD='$CC -Wl,-z,noseparate-code -o prog prog.c'
RUN='./prog'
HOOK='target'
EXPECT='target=1'
MEASURED='target=1'
ONCE=1
