WHAT='Workers confine themselves to a few system calls in many ways, and end in many ways'
ONCE=1
UNDER_RUN=1
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='work,in_strict_mode,in_thread,keyed/key=arg1,named/name=arg1'
EXPECT='work=110 in_strict_mode=20 in_thread=1020 keyed:2999=1 named:static=1 named:heap=1'
MEASURED='work=110 in_thread=1020 keyed:2999=1'
verify() {
	expect_equal 'keys' "$(sum_of 'keyed:[0-9]+' measured)" 3000
	expect_equal 'reports' "$(count_reports)" 17
	expect_between 'ns in a call' "$(($(cell in_thread total) / 1020))" 0 10000000
}
