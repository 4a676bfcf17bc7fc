WHAT='The program carries its own unwinder, so no exception routine can be interposed'
BUILD='$CXX -static-libgcc -static-libstdc++ -o prog prog.cc'
RUN='./prog'
HOOK='parse,total'
EXPECT='parse=30 total=20'
MEASURED=$EXPECT
