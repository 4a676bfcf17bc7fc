WHAT="The program is built with clang's TSan, which is not ready when the library starts"
BUILD='clang -O1 -D_GNU_SOURCE -I"$CASES" -fsanitize=thread -o prog "$TESTS/subjects/threads.c"'
RUN='sh -c "./prog live 3 >/dev/null"'
HOOK='work_*'
EXPECT='work_0=3 work_9=3'
MEASURED='work_0=3 work_9=3'
NEEDS='native program:clang'
ONCE=yes
