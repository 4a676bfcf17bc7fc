WHAT='The first hooked call comes from a handler with 2 KiB of alternate stack to spare'
BUILD='$CC -Wl,-z,now -o prog prog.c'
RUN='./prog'
HOOK='record'
EXPECT='record=20'
MEASURED=$EXPECT
