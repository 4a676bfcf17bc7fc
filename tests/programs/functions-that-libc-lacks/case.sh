WHAT='The wrappers of _Fork and execveat work where libc lacks those, as before glibc 2.34'
BUILD='$CC -rdynamic -o prog prog.c'
RUN='./prog'
HOOK='work'
EXPECT='work=1'
MEASURED='work=1'
ONCE=1
