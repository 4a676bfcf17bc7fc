WHAT='memcpy and strlen are chosen at load time; mempcpy may jump into the first bytes of memcpy'
BUILD='$CC -fno-builtin -o prog prog.c'
RUN='./prog'
HOOK='memcpy,strlen'
EXPECT='memcpy>=200 strlen>=200'
MEASURED=$EXPECT
