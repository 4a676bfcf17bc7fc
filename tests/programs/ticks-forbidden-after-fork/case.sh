WHAT='A parent changes its clock after a fork, before the child has made a hooked call'
ONCE=1
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='work,in_child'
EXPECT='work=1 in_child=10'
MEASURED='work=1 in_child=10'
