WHAT='An assertion fails inside a hooked call'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='withdraw'
EXPECT='withdraw=11'
# The call that is open when the process ends is measured up to then.
MEASURED=$EXPECT
