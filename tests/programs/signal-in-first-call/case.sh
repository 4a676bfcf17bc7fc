WHAT='A handler makes a hooked call at each instruction of the first call of a thread'
BUILD='$CC -Wl,-z,now -o prog prog.c'
RUN='./prog'
HOOK='first,second,in_handler/key=arg1'
EXPECT='first=1 second=2'
MEASURED='second=2'
verify() {
	expect_equal 'calls in the handler' "$(sum_of 'in_handler.*' calls)" 100000
}
