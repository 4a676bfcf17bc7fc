# shellcheck shell=bash
# Large reports, and running out of memory.

# Writes a report of that many keys to ./reports.
make_keys() {
	subject limited
	preloaded keyed/key=arg1 ./limited "keys=$1"
	expect_status 0
}

# peak_kib COMMAND...
peak_kib() {
	python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@"
}

test_memory_is_four_times_the_file() {
	local least flags
	needs program:python3
	least=$(peak_kib pmshim --version)
	make_keys 100000
	for flags in '--format json --limit 10000' '--format table'; do
		# shellcheck disable=SC2086
		expect_between "KiB more than the tool takes to start, with $flags" $(($(peak_kib pmshim report $flags reports) - least)) \
			1 $((4 * $(cat reports/* | wc -c) / 1024))
	done
}

test_lack_of_memory_is_called_that() {
	local kib
	make_keys 100000
	for kib in 25000 45000 65000; do
		capture bash -c "ulimit -v $kib && pmshim report --limit 1 reports"
		expect_status 2
		expect_one_line "memory"
		expect_text err "raise 'ulimit -v'"
	done
}
