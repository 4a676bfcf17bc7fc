WHAT="libunwind names the program's frames, as in a crash handler, after a page in the middle of its text was patched"
NEEDS='library:libunwind.so.8'
BUILD='$CC $IN_ORDER -o prog prog.c -l:libunwind.so.8'
RUN='./prog'
HOOK='hooked'
EXPECT='hooked=1'
MEASURED='hooked=1'
ONCE=1

verify() {
	expect_text hooked.out 'this frame is in bystander'
}
