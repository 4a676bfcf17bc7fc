WHAT='A handler sees the own address of a moved instruction that faults, and can retry, skip or unwind it'
BUILD='$CC -D_GNU_SOURCE -o prog prog.c'
RUN='./prog'
HOOK='load_first,load_second,illegal'
EXPECT='load_first=3 load_second=3 illegal=1'
MEASURED='load_first=3 load_second=3'
ONCE=1
