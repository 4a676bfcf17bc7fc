WHAT='Two hooked functions jump to each other 20000 times in constant stack space'
BUILD='$CC -O2 -pthread -o prog prog.c'
RUN='./prog'
HOOK='ping,pong'
EXPECT='ping=10001 pong=10000'
# Every call of the chain stays open, and only the outermost 4096 are measured.
MEASURED='ping>=2048 pong>=2048'
