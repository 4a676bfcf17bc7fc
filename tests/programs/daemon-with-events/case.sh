WHAT="A program closes every descriptor, pmshim's among them, and fills their numbers with a pipe"
NEEDS='software-events'
BUILD='$CC -o prog prog.c'
RUN='./prog'
EVENTS='page-faults,task-clock'
HOOK='work'
EXPECT='work=11'
MEASURED=$EXPECT
verify() {
	expect_equal 'calls with page faults read' "$(cell work measured page-faults)" 11
}
