WHAT='A call that was abandoned does not make later calls of its function look nested'
BUILD='$CC -fno-optimize-sibling-calls -o prog prog.c'
RUN='./prog'
HOOK='risky,factorial'
EXPECT='risky=11 factorial=50'
MEASURED=$EXPECT
verify() {
	expect_equal 'outer calls of risky' "$(cell risky outer)" 11
	expect_equal 'outer calls of factorial' "$(cell factorial outer)" 10
	load --raw reports
	expect_equal 'total of factorial' "$(cell factorial total)" "$(cell factorial self)"
}
