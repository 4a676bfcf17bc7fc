WHAT='No thread runs on while the report of an abort, a crash or an exit is written'
ONCE=1
BUILD='$CC -pthread -o prog prog.c'
RUN='./prog'
HOOK='work,spin'
EXPECT='work=60 spin>=6'
MEASURED='work=60'
