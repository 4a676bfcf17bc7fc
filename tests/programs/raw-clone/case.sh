WHAT='Children come from the bare system call, from _Fork, and from clone with and without shared memory'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work,racing'
EXPECT='work=135 racing=400000'
MEASURED='work=135'
verify() {
	expect_equal 'reports' "$(count_reports)" 4
}
