WHAT='Two plugins take turns at one address, found by RUNPATH; one has no start files'
BUILD='mkdir plugins; $CC -shared -fPIC -DFACTOR=3 -o plugins/liba.so lib.c
	$CC -shared -fPIC -DFACTOR=5 -nostartfiles -o plugins/libb.so lib.c
	$CC -o prog prog.c -Wl,--enable-new-dtags,-rpath,\$ORIGIN/plugins'
RUN='./prog'
HOOK='scale'
EXPECT='scale=400'
MEASURED=$EXPECT
verify() {
	expect_equal 'hooks' "$(wc -l <hooks.csv)" 3
}
