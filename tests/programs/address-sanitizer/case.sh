WHAT='The program is built with ASan, shared in gcc and static in clang'
BUILD='$CXX -fsanitize=address -o prog "$CASES/throw-through-frames/prog.cc"'
RUN='./prog'
HOOK='*,malloc,free'
EXPECT='outer=30 middle=30 inner=30 main=1 malloc>=10'
MEASURED='outer=30 middle=30 inner=30'
[[ $CC != clang* ]] || NEEDS=native
