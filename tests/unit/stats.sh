# shellcheck shell=bash
# The rows and the stack of open calls, with assertions and under ASan and UBSan.

SHIM_SOURCES=$TESTS/../shim

# run_sanitized NAME SOURCE...: builds tests/unit/NAME.c with the sources, and runs it.
run_sanitized() {
	needs native
	$CC -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE -DPMS_ASSERTIONS \
		-I"$SHIM_SOURCES" -I"$SHIM_SOURCES/arch/$ARCH" -o "$1" "$TESTS/unit/$1.c" "${@:2}" \
		"$SHIM_SOURCES"/rt/{assert,bpf,file,memory,seccomp,sys}.c
	"./$1"
}

test_rows() {
	run_sanitized rows "$SHIM_SOURCES"/{stats/{index,rows},segment/{arena,figures},rt/{lock,pool}}.c
}

test_open_calls() {
	run_sanitized calls "$SHIM_SOURCES/stats/calls.c"
}
