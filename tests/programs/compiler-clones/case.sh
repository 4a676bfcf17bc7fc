WHAT='Functions exist only as .isra and .constprop clones; a .cold part is not an entry'
BUILD='$CC -o prog prog.c'
RUN='./prog'
HOOK='area,power,validate'
EXPECT='area=20 power=20 validate=20'
MEASURED=$EXPECT
