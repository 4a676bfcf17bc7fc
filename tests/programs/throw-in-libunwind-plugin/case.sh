WHAT='A C program loads a plug-in whose exceptions are carried by libunwind 1.x, and caught at each level of a recursion'
NEEDS='no-signing library:libunwind.so.8'
BUILD='$CXX -shared -fPIC -o plugin.so plugin.cc -Wl,--no-as-needed -l:libunwind.so.8; $CC -o prog prog.c'
RUN='./prog'
HOOK='descend,relayed,thrower'
EXPECT='descend=400 relayed=100 thrower=100'
MEASURED='descend=400 relayed=100 thrower=100'
ONCE=1
