WHAT='At any depth of a recursion, an abandoned call is not taken for the one that returns next'
BUILD='$CC -fno-optimize-sibling-calls -o prog prog.c'
RUN='./prog'
HOOK='dive'
EXPECT='dive=10300'
MEASURED=$EXPECT
ONCE=1
verify() {
	expect_equal 'outer calls' "$(cell dive outer)" 200
}
