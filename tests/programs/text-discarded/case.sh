WHAT='The program discards a patched page with MADV_DONTNEED, and the report says which count is short'
BUILD='$CC $IN_ORDER -o prog prog.c'
RUN='./prog'
HOOK='discarded,kept'
EXPECT='discarded=3 kept=6'
MEASURED='discarded=3 kept=6'
SAYS='discarded: its count is short'
ONCE=1

verify() {
	expect_equal 'hooks that are marked' "$(grep 'count is short' hooks.csv | cut -d, -f1)" discarded
	pmshim report reports >report.txt 2>&1
	expect_text report.txt 'discarded: its count is short'
}
