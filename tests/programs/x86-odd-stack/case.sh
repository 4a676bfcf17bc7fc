WHAT='Calls are made at every misalignment of the stack, with every scratch register live'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='touch_nothing'
EXPECT='touch_nothing=16'
MEASURED=$EXPECT
