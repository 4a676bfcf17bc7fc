WHAT='The direct caller of a hooked function catches, and needs its saved registers back'
BUILD='$CXX -o prog prog.cc'
RUN='./prog'
HOOK='check,attempt'
EXPECT='check=40 attempt=20'
MEASURED=$EXPECT
