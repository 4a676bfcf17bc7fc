WHAT='A Rust panic passes hooked frames, which are named as in the source'
NEEDS='native program:rustc'
ONCE=yes
BUILD='rustc -O -D warnings -o prog prog.rs'
RUN='./prog'
HOOK='prog::stage::*'
EXPECT='prog::stage::outer=30 prog::stage::inner=30'
MEASURED=$EXPECT
