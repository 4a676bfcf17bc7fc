WHAT='Two functions hand over to each other by 100,000 tail jumps, and each call is timed'
BUILD='$CC -o prog prog.c'
RUN=./prog
HOOK='ping,pong,leaf'
EXPECT='ping=50001 pong=50000 leaf=50000'
MEASURED=$EXPECT
ONCE=1
verify() {
	expect_equal 'outer calls' "$(cell ping outer) $(cell pong outer)" '1 1'
}
