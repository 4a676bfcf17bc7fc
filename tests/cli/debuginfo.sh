# shellcheck shell=bash
# The places and forms in which distributions keep symbols and DWARF.

expect_grams() {
	pmshim run -q -o report.json -s 'ship/items=parcel->grams' -- ./parcels
	load report.json
	expect_equal "items, $1" "$(cell ship items)" 500
}

expect_refusal() {
	capture pmshim run -s 'ship/items=parcel->grams' -- ./parcels
	expect_status 125
	expect_one_line "$1"
}

# Where the installed libdw is too old for the form, it must be named as the cause.
expect_grams_or_libdw() {
	if pmshim list symbols ./parcels 'ship/items=parcel->grams' >/dev/null 2>&1; then
		expect_grams "$1"
	else
		expect_refusal 'the installed libdw'
	fi
}

test_packed_symbols() {
	local check
	needs program:xz
	subject parcels -g
	objcopy --only-keep-debug parcels full
	objcopy -S --keep-symbol=weigh full mini
	strip -o bare parcels
	for check in crc64 sha256; do
		xz -c --check=$check mini >mini.xz
		objcopy --add-section .gnu_debugdata=mini.xz bare parcels
		profile weigh ./parcels
		expect_equal "calls with $check" "$(cell weigh calls)" 100
	done
	truncate -s -40 mini.xz
	objcopy --add-section .gnu_debugdata=mini.xz bare parcels
	profile weigh ./parcels
	expect_one_line 'stripped'
}

test_debuginfod_and_its_cache() {
	local id
	needs library:libdebuginfod.so.1
	subject parcels -g -Wl,--build-id
	id=$(readelf -n parcels | awk '/Build ID/ { print $3 }')
	mkdir -p "server/buildid/$id"
	objcopy --only-keep-debug parcels "server/buildid/$id/debuginfo"
	strip parcels
	export DEBUGINFOD_CACHE_PATH=$PWD/cache
	expect_refusal 'no function of parcels'
	profile weigh "DEBUGINFOD_URLS=file://$PWD/server" ./parcels
	expect_equal 'functions that the library finds alone' "$(chosen)" ''
	DEBUGINFOD_URLS=file://$PWD/server pmshim run -q -o report.json -s weigh -- ./parcels
	load report.json
	expect_equal 'calls' "$(cell weigh calls)" 100
	rm -r server
	expect_grams 'from the cache'
	profile weigh ./parcels
	expect_equal 'calls, from the cache' "$(cell weigh calls)" 100
}

test_compressed_sections() {
	subject parcels -g -gz=zlib-gnu
	expect_grams 'in .zdebug sections'
	subject parcels -g
	objcopy --compress-debug-sections=zstd parcels 2>/dev/null || :
	expect_grams_or_libdw 'with zstd'
}

test_dwz() {
	needs program:dwz
	subject parcels -g -O0 -o sibling
	subject parcels -g
	dwz -m shared.dwz -r parcels sibling
	expect_grams 'with a relative dwz file'
	rm shared.dwz
	expect_refusal 'in shared.dwz, which is missing'
}

test_split_dwarf() {
	needs program:dwp
	cc -O1 -gdwarf-4 -gsplit-dwarf -c "$TESTS/subjects/parcels.c"
	cc -o parcels parcels.o
	expect_grams 'in a .dwo file'
	dwp -e parcels -o package
	rm parcels.dwo
	expect_refusal 'in parcels.dwo, which is missing'
	mv package parcels.dwp
	expect_grams_or_libdw 'in a .dwp file'
}
