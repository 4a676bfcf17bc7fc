WHAT='A function that is hooked through the GOT keeps one address, and its direct calls are seen'
BUILD='$CC -fno-builtin -fPIE -pie -o prog prog.c'
RUN='./prog'
HOOK='strlen@libc.so*'
EXPECT='strlen>=10'
MEASURED=$EXPECT
