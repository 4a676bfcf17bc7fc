WHAT='Two versions of one name, neither of which can be patched, are bound lazily and each stays itself'
BUILD='echo "OLD { }; NEW { } OLD;" >versions
	$CC -shared -fPIC -Wl,--version-script=versions -o libtwo.so lib.c
	$CC -no-pie -Wl,-z,lazy -o prog prog.c -L. -ltwo -Wl,-rpath,\$ORIGIN'
RUN='./prog'
HOOK='pick'
EXPECT='pick=20'
MEASURED=$EXPECT
