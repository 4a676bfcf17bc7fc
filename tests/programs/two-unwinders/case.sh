WHAT="libgcc carries exceptions to a direct caller, while the program takes backtraces with libunwind 1.x"
NEEDS='no-signing library:libunwind.so.8'
BUILD='$CXX -rdynamic -o prog prog.cc'
RUN='./prog'
HOOK='outer,relayed,inner'
EXPECT='outer=2 relayed=2 inner=2'
MEASURED='outer=2 relayed=2 inner=2'
ONCE=1

verify() {
	expect_text hooked.out ' inner relayed outer main'
}
