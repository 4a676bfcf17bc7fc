# shellcheck shell=bash
# pmshim list symbols, names of fields, and presets.

# expect_loads PROGRAM ITEM OPTIONS
expect_loads() {
	capture pmshim list symbols "$1" "$2"
	expect_status 0
	expect_equal "loads for $2" "$(sed -n "1s|^[^/]*/\(.*\)'\$|\1|p" out)" "$3"
}

test_symbols_agree_with_the_library() {
	local symbols='*@names,_start,dlopen,strlen@libc.so*,strtol,printf,send_reply/count'
	subject names
	profile "$symbols" ./names
	pmshim list symbols ./names "$symbols" | awk 'NR > 1 { print $3 "," $2 "," $1 }' | sort >listed
	tail -n +2 hooks.csv | cut -d, -f1-3 | sort | diff - listed
	expect_equal 'methods' "$(cut -d, -f3 listed | sort -u | paste -sd' ')" 'entry-only got inline refused'
}

test_symbols_run_nothing() {
	echo '#include <fcntl.h>
		__attribute__((constructor)) void mark(void) { creat("ran", 0600); }' >mark.c
	$CC -shared -fPIC -o libmark.so mark.c
	subject names mark.c -Wl,--no-as-needed -L. -lmark "-Wl,-rpath,\$ORIGIN"
	capture pmshim list symbols ./names mark
	expect_equal 'modules' "$(awk '$3 == "mark" { print $2 }' out | paste -sd' ')" 'names libmark.so'
	[ ! -e ran ] || fail 'its code was run'
	for bad in missing mark.c .; do
		capture pmshim list symbols "$bad"
		expect_status 2
		expect_one_line "$bad: "
	done
}

test_inlined_copies() {
	subject fields -g
	capture pmshim list symbols ./fields twice lookup vanished absent
	expect_equal 'warnings' "$(awk '/also inlined in 1 place/ { print $3 }' out)" twice
	expect_text err "'vanished': it exists only as inlined copies"
	expect_text err "'absent': no function"
}

test_fields_become_loads() {
	local compiler item loads
	for compiler in 'cc -O0 -g' 'cc -O2 -gdwarf-4 -gz' 'clang -O2 -g'; do
		command -v "${compiler%% *}" >/dev/null || continue
		CC=$compiler subject fields
		while read -r item loads; do
			expect_loads ./fields "dispatch/$item" "$loads"
		done <<-'END'
			callee=arg2->node->function callee=[[arg2+0x18]+0x8]
			name=frame->node->name/items=ret name=[arg2+0x18]+0x10/items=ret
			name=frame->node->aliases[1] name=[[arg2+0x18]+0x28]
			items=frame->head.count/key=turn items=[arg2+0x22]:u16/key=arg1:i32
			key=frame[1].head.lane:u8 key=[arg2+0x50]:u8
		END
	done
	expect_loads ./fields 'dispatch*/key=frame->head.lane' 'key=[arg2+0x20]:i8,dispatch_first@fields/key=[arg1+0x20]:i8'
}

test_fields_in_a_library_with_a_debug_file() {
	subject fields -g -DLIBRARY -shared -fPIC -o libfields.so
	objcopy --only-keep-debug libfields.so libfields.debug
	strip libfields.so
	objcopy --add-gnu-debuglink=libfields.debug libfields.so
	subject names -Wl,--no-as-needed -L. -lfields "-Wl,-rpath,\$ORIGIN"
	expect_loads ./names 'dispatch_first/items=frame->head.count' 'items=[arg1+0x22]:u16'
	expect_loads libfields.so 'dispatch_first/items=arg1->head.count' 'items=[arg1+0x22]:u16'
}

test_fields_of_classes() {
	needs program:c++
	echo 'struct Base { long a; short size; }; struct Other { virtual ~Other() {} };
		struct Queue : Other, Base { int push(const Base &from); };
		int Queue::push(const Base &from) { return size + from.size; }
		int main() { Queue queue; return queue.push(queue); }' >queue.cc
	c++ -g -o queue queue.cc
	expect_loads ./queue 'Queue::push/items=this->size/key=from.size' 'items=[arg1+0x10]:i16/key=[arg2+0x8]:i16'
}

test_wrong_fields() {
	local item cause
	subject fields -O0 -g
	while read -r item cause; do
		capture pmshim run -s "$item" -- ./fields
		expect_status 125
		expect_one_line "$cause"
	done <<-'END'
		dispatch/callee=frame->nod->function frame has no member 'nod'
		dispatch/callee=frame.node write -> after a pointer
		dispatch/items=frame->flag bit-field
		dispatch/items=frame->opaque->count points to void
		dispatch/items=frame->head is not an integer
		dispatch/items=weight is not known to be in one of
		dispatch/items=nothing no parameter nothing
		by_value/items=frame->head.count is not known to be in one of
		absent/items=frame->count no function of fields
	END
	preloaded 'dispatch/callee=arg2->node->function' ./fields
	expect_status 0
	expect_one_line 'pmshim list symbols'
	subject fields
	capture pmshim run -s 'dispatch/items=frame->head.count' -- ./fields
	expect_one_line 'fields has no debug information'
}

test_run_takes_fields() {
	subject fields -g
	pmshim run -q -o report.json -s 'dispatch/callee=frame->node->function/name=frame->node->name/items=frame->head.count' -- ./fields
	load report.json
	expect_equal 'calls and items' \
		"$(cell dispatch:lookup:ip4-lookup calls) $(cell dispatch:rewrite:ip4-rewrite items)" '6 30'
}

test_presets() {
	local preset
	for preset in vpp vpp-nodes postgresql dpdk redis nginx sqlite mpi; do
		pmshim list presets | grep "^preset:$preset " >/dev/null
		preloaded "Preset:${preset^^}" true
		expect_one_line 'none of its functions is here'
	done
	profile preset:vpp "$BUILT/examples/graph" 20 1
	expect_silence
	expect_equal 'packets' "$(cell lookup_node_fn items)" "$(awk '$1 == "lookup_node_fn" { print $4 }' out)"
	capture pmshim run -s preset:vp -- true
	expect_status 125
	expect_one_line "'preset:vp': there is no such preset"
}
