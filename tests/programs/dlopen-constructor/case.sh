WHAT='A plugin makes hooked calls from its constructor, before dlopen returns'
BUILD='$CC -shared -fPIC -o libplugin.so lib.c; $CC -o prog prog.c'
RUN='./prog'
HOOK='add_entry'
EXPECT='add_entry=11'
MEASURED=$EXPECT
