WHAT="Exceptions are carried by LLVM's unwinder, to a direct caller and through hooked frames"
NEEDS='library:libunwind.so.1'
BUILD='for name in to-direct-caller through-frames; do
	$CXX -o $name "$CASES/throw-$name/prog.cc" -Wl,--no-as-needed -l:libunwind.so.1; done'
RUN='sh -c "./to-direct-caller && ./through-frames"'
HOOK='check,attempt,outer,middle,inner'
EXPECT='check=40 attempt=20 outer=30 middle=30 inner=30'
MEASURED=$EXPECT
