# shellcheck shell=bash
# PMSHIM_SYMBOLS: what is chosen, how rows are named, and what a mistake gets.

expect_chosen() {
	profile "$1" ./names
	expect_equal "functions for '$1'" "$(chosen)" "$2"
}

test_globs_and_exclusions() {
	subject names
	expect_chosen 'parse_*' 'parse_body parse_header'
	expect_chosen ' parse_[a-c]ody ,, send_repl? ,' 'parse_body send_reply'
	expect_chosen $'!*_body\nparse_*' 'parse_header'
	expect_chosen 'parse_*@names,send_reply@libc*' 'parse_body parse_header'
	expect_chosen 'getpgr?,getpgr?@libc.so*' 'getpgrp'
	expect_one_line "'getpgr?': no function matches"
}

test_aliases() {
	subject names
	expect_chosen 'MPI_Send' 'MPI_Send'
	expect_chosen '*MPI_*,PMPI_Send' 'PMPI_Send'
	expect_chosen 'MPI_Send,!PMPI_*' 'MPI_Send'
	expect_chosen '*MPI_*,!PMPI_Send,send_reply' 'send_reply'
}

test_default() {
	subject names
	profile '' ./names
	expect_equal 'main and a function' "$(cell main calls) $(cell parse_body calls)" '1 1'
	expect_no_row printf
	strip names
	profile '!strtol' ./names
	expect_equal 'an import of a stripped program' "$(sum_of '(__)?printf(_chk)?' calls)" 1
}

test_list_file() {
	subject names
	printf '\xef\xbb\xbf# The parser\r\nparse_header  # first\r\n\r\n@more list\r\n' >list
	printf 'send_reply / COUNT, parse_body' >'more list'
	expect_chosen '@list' 'parse_body parse_header send_reply'
	expect_silence
	expect_equal 'a counted function' "$(cell send_reply calls) $(cell send_reply total)" '1 '
	printf 'parse_body\nitems/rows=ret\n' >list
	expect_chosen '@list' 'parse_body'
	expect_one_line "list:2: 'items/rows=ret': the option is not known"
}

test_bad_items_leave_the_rest() {
	local item
	subject names
	echo '@loop' >loop
	printf 'p\0a\0' >wide
	for item in 'items/items=arg17' 'items/items=ret:u12' 'items/callee=ret' 'items/items=[arg1' \
		"items/items=$(printf '[%.0s' {1..17})arg1" "items/items=arg1$(printf '+1%.0s' {1..16})" 'items/key=[ret]' \
		'items/key=after([arg1])' 'items/items=delta(ret)' 'items/key=arg1+' 'items/key=arg1<=2' 'items/key=arg1&&arg2' \
		'items/label=arg1' 'items/len=3' 'items/fold' 'items/as=' 'type:handler' '!type:handler' \
		'items/key=arg1/key=arg2:u8' \
		'items@' '/count' '0xZZ' '!items/count' '@missing' '@.' '@loop' '@wide' "$(printf 'x%.0s' {1..3000})"; do
		expect_chosen "$item,parse_body" 'parse_body'
		expect_one_line "'${item:0:20}"
	done
	expect_chosen 'items/bad' ''
}

test_nearest_names() {
	subject names
	expect_chosen 'parse_bdy' ''
	expect_one_line "'parse_bdy': no function matches; the nearest names are parse_body"
	expect_chosen 'Send_*' ''
	expect_one_line 'the nearest names are send_reply'
	expect_chosen 'inflate@libnone*' ''
	expect_one_line 'no module of that name was loaded'
}

test_causes_of_no_match() {
	local item cause
	echo 'int total; static inline __attribute__((always_inline)) void vanished(void) { total++; }
		int main(void) { vanished(); return 0; }' >small.c
	$CC -g -o small small.c
	while read -r item cause; do
		capture pmshim run -o report.json -s "$item" -- ./small
		expect_text err "'$item': $cause"
		[ "$item" = vanished ] || ! grep -q 'inlined' err || fail "inlining is blamed for '$item'"
	done <<-'END'
		vanished it exists only as inlined copies
		zzzzzzzz no function matches, and no name is near
		total it is a variable
		getpgr? no function matches except in libc.so.6
		main@libc* no function matches in that module, but one does in small
		main@smal no module of that name was loaded, but small has
	END
}

test_items() {
	local spec want
	subject names
	while read -r spec want; do
		profile "items/items=$spec" ./names
		expect_equal "calls, measured, items and idle for $spec" \
			"$(cell items calls) $(cell items measured) $(cell items items) $(cell items idle)" "$want"
	done <<-END
		ret 5 2 272 3
		RET:i64 5 3 4294967568 2
		ret:u8 5 3 265 2
		arg1 5 4 65800 1
		arg2:u16 5 3 13 2
	END
}

test_keys() {
	subject names -fno-builtin
	profile 'dispatch/callee=arg1,items/key=arg1' ./names dispatch
	expect_equal 'callees' "$(cell dispatch:parse_body calls) $(cell dispatch:abs calls)" '2 1'
	expect_equal 'integers' "$(cell items:-1 calls) $(cell items:65536 measured)" '1 1'
	subject names -fno-builtin -fno-pie -no-pie
	strip names -K dispatch
	profile 'dispatch/callee=arg1' ./names dispatch
	expect_equal 'an import, and no name' "$(cell dispatch:abs calls) $(sum_of 'dispatch:names\+0x.*' calls)" '1 2'
}

test_too_many_keys() {
	subject names
	profile 'items/key=arg1' ./names dispatch 140000
	expect_one_line 'more than 131072'
	expect_equal 'calls' "$(sum_of 'items:.*' calls)" 140005
	expect_equal 'rows' "$(grep -c '^items:.*,time,' rows.csv)" 131073
}

test_cxx_names() {
	subject classes
	profile 'ns::Parser::*' ./classes
	expect_equal 'methods' "$(chosen)" 'ns::Parser::feed ns::Parser::feed ns::Parser::label ns::Parser::operator/'
	expect_equal 'overloads' "$(cell ns::Parser::feed calls | sort | paste -sd' ')" '1 2'
	pmshim report reports >table
	expect_text table 'ns::Parser::feed(char const*)'
	profile '_ZN2ns6Parser4feedEi,ns::Parser::operator\/,ns::blend<long\, int>' ./classes
	expect_equal 'a mangled name' "$(cell _ZN2ns6Parser4feedEi calls) $(cell ns::Parser::operator/ calls)" '2 1'
	expect_text rows.csv '"ns::blend<long, int>",classes,time,1,'
}

test_address_and_debug_file() {
	local address id
	for id in sha1 none; do
		subject names "-Wl,--build-id=$id"
		address=$(printf '0x%x' "0x$(nm names | awk '$3 == "parse_body" { print $1 }')")
		objcopy --only-keep-debug names names.debug
		strip names
		objcopy --add-gnu-debuglink=names.debug names
		expect_chosen 'parse_body' 'parse_body'
		subject names -O0 -o names.debug
		expect_chosen 'parse_body' ''
		expect_one_line 'stripped'
	done
	profile "$address,$(printf '0x%x' $((address + 1))),0x7fffffff" ./names
	expect_equal 'calls by address' "$(cell "$address" calls)" 1
	expect_equal 'refusals' "$(grep -c ',refused,' hooks.csv)" 2
}

test_refusals_have_reasons() {
	subject names
	profile '_start,dlopen,strlen@libc.so*' ./names
	expect_text hooks.csv '_start,names,refused,"it is the entry point'
	expect_text hooks.csv 'dlopen,libc.so.6,entry-only,it tells who called it'
	expect_text hooks.csv 'strlen,libc.so.6,got,"its code is chosen at load time'
	expect_one_line '_start: not hooked: it is the entry point'
}
