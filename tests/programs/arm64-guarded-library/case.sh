WHAT='A library that is marked for BTI is hooked, called through pointers, and stays guarded'
NEEDS='cpu:bti'
BUILD='$CC -mbranch-protection=standard -shared -fPIC -nostartfiles -o libguarded.so lib.c
	$CC -o prog prog.c -L. -lguarded -Wl,-rpath,\$ORIGIN'
RUN='./prog'
HOOK='leaf,signs,jumps'
EXPECT='leaf=30 signs=10 jumps=10'
MEASURED=$EXPECT
verify() {
	expect_text hooked.out ' bt'
}
