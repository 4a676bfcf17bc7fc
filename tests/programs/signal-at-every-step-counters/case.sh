WHAT='At each instruction of one hooked call that reads counters, a handler makes a hooked call and unwinds'
ONCE=1
BUILD='$CC -DONE_CALL -fno-builtin -Wl,-z,now -o prog "$CASES/signal-at-every-step/prog.c"'
RUN='./prog'
HOOK='inner,in_handler'
EXPECT='inner=3 in_handler=20000'
MEASURED='inner=3'
