WHAT='The same, where backtrace() is that of libunwind 1.x'
NEEDS='no-signing library:libunwind.so.8'
BUILD='$CC -fno-builtin -Wl,-z,now -o prog "$CASES/signal-at-every-step/prog.c" -l:libunwind.so.8'
# On arm64 it stops short in any function that has not saved x30, and only must not crash.
[ "$ARCH" = x86_64 ] || BUILD+=' -DMAY_CUT'
# Each step makes a probe read its counters again, which takes minutes under QEMU. The case
# signal-at-every-step-counters steps through one call with them.
[ "$ARCH" = x86_64 ] || EVENTS='time'
RUN='./prog'
HOOK='outer,inner,relayed,in_handler,strlen'
EXPECT='outer=4 inner=8 relayed=4 in_handler=20000'
MEASURED='outer=4 inner=8 relayed=4'
