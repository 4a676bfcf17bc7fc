WHAT='Workers that are forked inside a sandbox can create no file, and their reports still arrive'
ONCE=1
UNDER_RUN=1
NEEDS='namespaces'
BUILD='$CC -o prog prog.c; mkdir -p "root$PWD"'
RUN='./prog'
HOOK='work,keyed/key=arg1'
EXPECT='work=110 keyed:2999=1'
MEASURED=$EXPECT
verify() {
	expect_equal 'keys' "$(sum_of 'keyed:[0-9]+' measured)" 3000
	expect_equal 'litter in the jail' "$(find root -type f)" ''
}
