WHAT='Threads leave by pthread_exit below hooked frames, the main one first, and call from destructors'
BUILD='$CC -pthread -fexceptions -o prog prog.c'
RUN='./prog'
HOOK='leave,serve,note'
EXPECT='leave=4 serve=4 note=8'
# glibc ends the unwinding before it passes a thread's start routine, so only main's call is seen to end.
MEASURED='note=8 leave=4 serve=1'
verify() {
	expect_equal 'open calls' "$(cell serve open)" 0
}
