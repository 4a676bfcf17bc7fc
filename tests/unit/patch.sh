# shellcheck shell=bash
# Patches: their parts alone, and hooks that are reverted and applied again in a real program.

test_transaction() {
	local shim=$TESTS/../shim
	needs native
	$CC -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -I"$shim" -I"$shim/arch/$ARCH" \
		-Wl,--wrap=pms_sys_protect,--wrap=pms_sys_map -o transaction "$TESTS/unit/transaction.c" \
		"$shim"/patch/{code,patch,set}.c "$shim"/{elf/image,unwind/stubs}.c "$shim"/rt/{bpf,child,file,filter,memory,pool,seccomp,sys,text}.c
	./transaction
}

test_list_of_images() {
	on_target unit-images
}

test_instruction_writers() {
	on_target unit-writer
}

# expect_reverts FLAG...: tests/subjects/reverts.c explains the counts.
expect_reverts() {
	subject reverts -fPIE -pie -fno-builtin "$@" "$BIN/libpmshim-revert.so"
	LIBRARY=$BIN/libpmshim-revert.so profile 'first,second,revert_from_inside,memchr@libc.so*' ./reverts
	expect_silence
	expect_equal 'methods' "$(tail -n +2 hooks.csv | sort | grep -oE ',(inline|got),' | tr -d , | paste -sd' ')" \
		'inline got inline inline'
	expect_equal 'calls of first' "$(cell first calls)" 10101
	expect_equal 'calls of second' "$(cell second calls)" 11101
	expect_equal 'calls of memchr' "$(cell memchr calls)" 1101
	expect_equal 'measured calls that reverted their own hook' "$(cell revert_from_inside measured)" 1
}

test_revert_with_a_lazy_got() {
	expect_reverts -Wl,-z,lazy
}

test_revert_with_a_read_only_got() {
	expect_reverts -Wl,-z,now,-z,relro
}

test_revert_patched_calls() {
	needs arch:x86_64
	expect_reverts -fno-plt -DTAKE_ADDRESS
}
