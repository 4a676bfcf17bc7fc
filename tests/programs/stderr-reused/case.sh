WHAT='The program opens its own data as descriptor 2, and no warning goes there'
BUILD='$CC -o prog prog.c'
RUN='sh -c "./prog; cat data"'
HOOK='main,no_such_function'
EXPECT='main=1'
MEASURED=$EXPECT
