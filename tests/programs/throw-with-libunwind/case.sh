WHAT="Exceptions are carried by libunwind 1.x, to a direct caller and through hooked frames"
NEEDS='library:libunwind.so.8'
BUILD='for name in to-direct-caller through-frames; do
	$CXX -o $name "$CASES/throw-$name/prog.cc" -Wl,--no-as-needed -l:libunwind.so.8; done'
RUN='sh -c "./to-direct-caller && ./through-frames"'
HOOK='check,attempt,outer,middle,inner'
EXPECT='check=40 attempt=20 outer=30 middle=30 inner=30'
MEASURED=$EXPECT
