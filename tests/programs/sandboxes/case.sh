WHAT='Workers change their root, hide their file systems or set their limits to zero, and some are then killed'
ONCE=1
UNDER_RUN=1
NEEDS='namespaces'
BUILD='$CC -o prog prog.c; mkdir root'
RUN='./prog'
HOOK='work,keyed/key=arg1'
EXPECT='work=90 keyed:2999=1'
MEASURED=$EXPECT
verify() {
	expect_equal 'reports' "$(count_reports)" 11
}
