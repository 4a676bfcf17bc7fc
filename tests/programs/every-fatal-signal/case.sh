WHAT='Each signal that kills by default leaves a report, and the others still do not kill'
ONCE=1
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=590'
MEASURED=$EXPECT
# posix_spawn, as make uses it, leaves glibc's own two signals ignored, and a program cannot undo that.
verify() {
	local killed
	killed=$(grep -c 'status 0x' plain.out)
	expect_between 'signals that kill' "$killed" 53 55
	expect_equal 'reports of a signal' "$(grep -l '"ending":"signal' reports/* | wc -l)" "$killed"
}
