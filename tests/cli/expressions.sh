# shellcheck shell=bash
# Expressions, and the options that name and share rows. These run on arm64 too.

# Each row as NAME=CALLS, with /ITEMS if it has any, in the order of the names.
rows() {
	awk -F, '$3 == "time" { print $1 "=" $4 ($6 ? "/" $6 : "") }' rows.csv | LC_ALL=C sort | paste -sd' '
}

# expect_rows COMMAND...: reads lines of "ITEMS ROWS".
expect_rows() {
	local items want
	while read -r items want; do
		profile "$items" "$@" </dev/null
		expect_silence
		expect_equal "$items" "$(rows)" "$want"
	done
}

# The C compiler is the oracle: it works out the same text, which each function has as its key.
test_arithmetic_is_that_of_c() {
	python3 - <<-'END'
		import random
		random.seed(17)
		def term(depth):
		    kind = random.randrange(8 if depth else 6)
		    if kind < 2:
		        number = random.choice(["0", "1", "3", "0x10", "255", "0x7fffffff"])
		        return number, number + "L"
		    if kind < 6:
		        name, sign, bits = f"arg{random.randint(1, 4)}", random.choice("iu"), random.choice([8, 16, 32, 64])
		        if kind < 4:
		            return name, name
		        cast = f"({sign.strip('i')}int{bits}_t){name}"
		        return f"{name}:{sign}{bits}", cast if bits == 64 else "(long)" + cast
		    ours, theirs = chain(depth - 1)
		    return f"({ours})", f"(0L + ({theirs}))"
		def chain(depth):
		    ours, theirs = term(depth)
		    for _ in range(random.randint(1, 2 + depth)):
		        sign = random.choice("+ - * & >> == != < >".split())
		        if sign == ">>":
		            count = random.randrange(32)
		            return f"{ours}>>{count}", f"{theirs} >> {count}"
		        right = term(depth)
		        ours, theirs = ours + sign + right[0], f"{theirs} {sign} {right[1]}"
		    return ours, theirs
		with open("sums.c", "w") as source, open("list", "w") as items:
		    source.write('#include <stdint.h>\n#include <stdio.h>\n')
		    for i in range(300):
		        ours, theirs = chain(1)
		        items.write(f"f{i}/key=({ours}):i64\n")
		        source.write(f"long f{i}(long arg1, long arg2, long arg3, long arg4) {{ return {theirs}; }}\n")
		    source.write("int main(void) {\n")
		    for i in range(300):
		        values = ", ".join(f"{random.choice([0, 1, -1, 200, -70000, random.getrandbits(63)])}L" for _ in range(4))
		        source.write(f'printf("f{i}:%ld\\n", f{i}({values}));\n')
		    source.write("}\n")
	END
	$CC -O0 -w -fwrapv -o sums sums.c
	profile @list ./sums
	expect_silence
	expect_equal 'expressions' "$(wc -l <out)" 300
	awk -F, '$3 == "time" { print $1 }' rows.csv | sort | diff - <(sort out)
}

test_arguments_loads_and_globals() {
	subject values
	expect_rows ./values <<-'END'
		wide/key=arg7*100+arg8/items=arg16:i16 wide:708=3/48
		wide/key=arg9 wide:-9=3
		push/name=[[arg1+16]+([arg1+8]:u32&1)*8] push:large=6 push:small=5
		push/name=[&current_query] push:first=3 push:second=8
		push/key=[arg1+8]/label=[[arg1+16]+[arg1+8]:u32*8] push:2=2 push:3=2 push:large=4 push:small=3
		push/name=[&current_query]/key=[arg1+8]>5/label=[[arg1+16]] push:first:small=3 push:second:small=8
	END
	profile 'push/key=[&missing],next/key=[&per_thread]' ./values
	expect_text err 'push: not hooked: &missing: no loaded module has such a variable'
	expect_text err 'next: not hooked: &per_thread: a thread-local variable'
}

test_values_at_the_return() {
	subject values
	expect_rows ./values <<-'END'
		next/items=ret!=0 next=10/8
		next/items=[ret+8]:u32+1 next=10/20
		push/items=delta([arg1]) push=11/45
		push/items=after([arg1]:u32)-arg2:i32 push=11/165
		push/items=after([arg1+4]) push=11/66
		fill/items=delta([arg1]) fill=300/45150
		fill/items=delta([arg1])-arg2:i32,push/items=delta([arg1+4]) fill=300/300 push=11/11
	END
	expect_equal 'measured calls' "$(cell fill measured) $(cell fill outer)" '300 1'
}

test_wild_pointers() {
	subject values
	expect_rows ./values wild <<-'END'
		execute/name=arg1/len=arg2 execute:(null pointer)=1 execute:(wild pointer)=1 execute:=1 execute:two pages long=2 execute:xxxx=1
		execute/key=arg2/label=arg1/len=arg2 execute:-1=1 execute:1=1 execute:5=1 execute:two pages long=2 execute:xxxx=1
		execute/key=[arg1+(arg2:i32<15)*arg2:i32*8]:u8 execute:(null pointer)=1 execute:(wild pointer)=2 execute:0=1 execute:116=2
	END
	profile 'next/items=[ret]' ./values wild
	expect_equal 'calls, measured and idle' "$(cell next calls) $(cell next measured) $(cell next idle)" '1 0 0'
}

test_fold() {
	local text want long
	subject values
	long=$(printf 'x%.0s' {1..300})
	while IFS='|' read -r text want; do
		profile execute/name=arg1/fold ./values text "$text" </dev/null
		expect_equal "$text" "$(rows)" "execute:$want=1"
	done <<-END
		set a = a + -4021 where id=+7;|set a = a + ? where id=?;
		t1.c2 3rd \$1 a-5 (b)-6|t1.c2 3rd \$1 a-? (b)-?
		1.5 .5 2e-3 0x1F 7.|? ? ? ? ?.
		'it''s' 'a\\' E'b\\'c' "d" 'open|? ? E? ? ?
		values('$long') -- end|values(?) -- end
	END
}

test_length_and_the_mark_of_a_cut() {
	local long
	subject values
	long=$(printf 'x%.0s' {1..300})
	expect_rows ./values text "$long" abcdef <<-END
		execute/name=arg1/len=4 execute:abcd=1 execute:xxxx=1
		execute/name=arg1/len=100 execute:abcdef=1 execute:${long:0:100}=1
		execute/name=arg1/len=arg2 execute:abcde=1 execute:${long:0:255}=1
		execute/name=arg1 execute:abcdef=1 execute:${long:0:63}=1
	END
	pmshim merge -o merged.json reports
	COLUMNS=200 pmshim report merged.json >table
	expect_text table "execute:${long:0:63}… "
	expect_text table 'execute:abcdef '
}

test_shared_rows() {
	subject values
	expect_rows ./values <<-'END'
		push/as=queue,next/as=queue queue=21
		push/as=queue/key=[arg1+8],fill/as=queue/key=0+1 queue:0=3 queue:1=304 queue:2=2 queue:3=2
		fill/outer fill=1
		fill/as=all/outer,main/as=all,push all=1 push=11
	END
	profile 'main/as=all,fill/as=all' ./values
	expect_equal 'calls that are inside no other' "$(cell all calls) $(cell all outer) $(cell all module)" '301 1 values'
	profile fill/as=all PMSHIM_SLOWER_THAN=1us ./values
	pmshim report --slow --format csv reports | grep '^[0-9]*,0,all,' >/dev/null || fail 'shared rows have no slow call'
	profile 'execute/as=both,munmap/as=both' ./values wild
	expect_equal 'two modules' "$(rows) $(cell both module)" 'both=7 (several)'
}
