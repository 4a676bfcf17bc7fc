WHAT="Under -fnon-call-exceptions, a handler throws from a fault in a function's first instructions"
BUILD='$CXX -fnon-call-exceptions -o prog prog.cc'
RUN='./prog'
HOOK='load,counted/count,divide,catch_own'
EXPECT='load=6 counted=6 divide=6 catch_own=6'
MEASURED='load>=3 divide>=3 catch_own=6'
ONCE=1
