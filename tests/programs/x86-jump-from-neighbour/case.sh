WHAT='An unhooked function shares the body of a hooked one, from its fourth byte on'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='fill,main'
EXPECT='fill=10 main=1'
MEASURED=$EXPECT
MAY_REFUSE='fill'
