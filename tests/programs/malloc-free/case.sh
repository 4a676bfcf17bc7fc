WHAT='The allocator is hooked, and is the first hooked call of each new thread'
BUILD='$CC -fno-builtin -pthread -o prog prog.c'
RUN='./prog'
HOOK='malloc,calloc,realloc,free'
EXPECT='malloc>=400 calloc>=400 realloc>=400 free>=800'
MEASURED=$EXPECT
