WHAT='The program makes reading the tick counter a fault, inside a call, and goes on calling in two threads'
ONCE=1
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='work,forbid,nap'
EXPECT='work=30 forbid=1 nap=1'
MEASURED='work=30 nap=1'
verify() {
	expect_between 'ns in a sleep of 20 ms' "$(cell nap total)" 19000000 "$(sed -n 's/.*"duration_ns":\([0-9]*\).*/\1/p' reports/* | sort -n | tail -n 1)"
}
