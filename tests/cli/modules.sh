# shellcheck shell=bash
# Modules that come, go and change, and real programs.

plugin() {
	subject plugin -shared -fPIC -DNAME="$1" -o "$2" "${@:3}"
}

test_callee_of_an_unloaded_module() {
	subject plugin_host
	plugin alpha a.so
	plugin omega b.so
	plugin newer new.so
	profile 'dispatch/callee=arg1' ./plugin_host ./a.so ./b.so ./a.so new.so=./b.so
	expect_equal 'calls' "$(cell dispatch:alpha calls) $(cell dispatch:omega calls)" '2 2'
}

test_reload_after_replacement() {
	subject plugin_host
	plugin alpha a.so
	plugin newer new.so
	profile 'alpha,newer' ./plugin_host new.so=./a.so ./a.so
	expect_equal 'calls' "$(cell alpha calls) $(cell newer calls)" '1 1'
}

test_replaced_before_our_start() {
	local id
	subject plugin_host
	subject replace_self -shared -fPIC -Wl,-z,initfirst
	for id in sha1 none; do
		plugin alpha libplugin.so "-Wl,--build-id=$id"
		plugin longer_name new.so "-Wl,--build-id=$id"
		profile 'alpha,longer_name,dispatch' LD_PRELOAD="$LIBRARY ./libplugin.so ./replace_self" \
			./plugin_host ./libplugin.so
		expect_equal 'output' "$(cat out)" 1007
		expect_equal 'functions' "$(chosen)" dispatch
		expect_text err 'the file has changed since it was loaded'
	done
}

test_gdb() {
	needs program:gdb
	gdb -nx -batch -ex run true 2>&1 | grep 'exited normally' >/dev/null || skip 'gdb cannot run a program here'
	subject plugin_host -g -fno-optimize-sibling-calls
	plugin alpha a.so
	mkdir reports
	capture gdb -nx -batch -ex "set environment LD_PRELOAD=$LIBRARY" -ex 'set startup-with-shell off' \
		-ex 'set environment PMSHIM_SYMBOLS=dispatch,main,alpha' -ex 'set environment PMSHIM_OUTPUT=reports' \
		-ex 'catch syscall write' -ex 'run ./a.so ./a.so' -ex 'delete' -ex continue ./plugin_host
	load reports
	expect_equal 'calls in a plugin that is loaded twice' "$(cell alpha calls)" 2

	subject endings -g -fno-optimize-sibling-calls
	capture gdb -nx -batch -ex "set environment LD_PRELOAD=$LIBRARY" -ex 'set startup-with-shell off' \
		-ex 'set environment PMSHIM_SYMBOLS=end,main' -ex 'set environment PMSHIM_OUTPUT=reports' \
		-ex 'run trap' -ex backtrace -ex 'signal SIGTERM' -ex continue ./endings
	expect_equal 'frames' "$(sed -nE 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([a-z_]+) .*/\2/p' out | paste -sd' ')" \
		'end pms_arch_thunks main'
}

test_sqlite3() {
	needs program:sqlite3
	profile 'sqlite3_step@libsqlite3*' sqlite3 -batch -init /dev/null :memory: \
		'WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 5000) SELECT i FROM c'
	expect_equal 'rows' "$(wc -l <out)" 5000
	# One step a row and one to finish.
	expect_equal 'steps' "$(cell sqlite3_step calls)" 5001
}

test_python_loads_a_module() {
	needs program:/usr/bin/python3
	profile 'BZ2_bzCompress@libbz2*' /usr/bin/python3 -I -S -c 'import bz2; [bz2.compress(b"x") for _ in range(50)]'
	# One call to feed and one to flush.
	expect_equal 'calls' "$(cell BZ2_bzCompress calls)" 100
}

test_example() {
	local name calls packets idle
	profile '*_node_fn/items=ret,dispatch/callee=arg1/items=ret' "$BUILT/examples/graph" 500 3
	expect_equal 'nodes' "$(wc -l <out)" 5
	while read -r name calls _ packets _ idle _; do
		for name in "$name" "dispatch:$name"; do
			expect_equal "$name" "$(cell "$name" calls) $(cell "$name" items) $(cell "$name" idle)" \
				"$calls $packets $idle"
		done
	done <out
}

test_exports_and_imports() {
	nm -D --defined-only "$LIBRARY" | awk '{ print $3 }' | sort >exported
	sed -n 's/^\t\([_a-zA-Z0-9]*\);$/\1/p' "$TESTS/../shim/exports.map" | sort | diff - exported
	# A probe could be running inside any of these, so the library has its own.
	nm -D --undefined-only "$LIBRARY" >imported
	! grep -E ' (__)?(mem[a-z]+|str[a-z]+|bcmp|mmap|read|write|open|getenv|qsort)(_chk)?@' imported ||
		fail 'the library calls libc for these'
	expect_equal 'libraries' \
		"$(readelf -d "$LIBRARY" | sed -n '/ld-linux\|libZydis/d; s/.*NEEDED.*\[\([^.]*\).*/\1/p')" libc
	expect_equal 'stack' "$(readelf -lW "$LIBRARY" | awk '$1 == "GNU_STACK" { print $7 }')" RW
}

test_no_writable_code() {
	profile '*@libc.so*' cat /proc/self/maps
	expect_text out 'libpmshim.so'
	! grep ' .wx. ' out || fail 'memory is writable and executable'
}
