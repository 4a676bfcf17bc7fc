WHAT='Each signal that kills by default leaves a report, and the others still do not kill'
ONCE=1
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=590'
MEASURED=$EXPECT
verify() {
	expect_equal 'reports of a signal' "$(grep -l '"ending":"signal' reports/* | wc -l)" 55
}
