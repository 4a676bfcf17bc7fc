WHAT='At each instruction of a hooked call, a handler makes a hooked call and unwinds the stack'
BUILD='$CC -fno-builtin -Wl,-z,now -o prog prog.c'
# Each step makes a probe read its counters again, which takes minutes under QEMU. The case
# signal-at-every-step-counters steps through one call with them.
[ "$ARCH" = x86_64 ] || EVENTS='time'
RUN='./prog'
HOOK='outer,inner,relayed,in_handler,strlen'
EXPECT='outer=4 inner=8 relayed=4 in_handler=20000 strlen>=4'
MEASURED='outer=4 inner=8 relayed=4'
# On arm64, clang 14's unwind tables are wrong inside a prologue, and the program crashes by itself.
[[ $CC != clang* ]] || NEEDS=arch:x86_64
