# shellcheck shell=bash
# A thread's work is in the row of the function that did it, or outside, and nowhere twice.
# shellcheck source=tests/pmu/simulate.bash
. "$TESTS/pmu/simulate.bash"

# instructions_at SEED SCALE: prints NAME INSTRUCTIONS for each row's self, `outside` and `total`.
instructions_at() {
	local name
	# The work of the unwinder depends on where things are in memory.
	UNDER="setarch -R pmu-sim" profile 'f[0-5]' PMSHIM_EVENTS=instructions ./random_flow "$1" 120 "$2"
	for name in f{0..5}; do
		echo "$name $(cell "$name" self instructions)"
	done
	sed -n 's/.*"whole".*"instructions":{"total":\([0-9]*\),"covered":[0-9]*,"outside":\([0-9]*\).*/total \1\noutside \2/p' reports/*
}

# The unwinder's own instructions are not known. So the program is run twice, the second time with
# twice the work, and the differences must be that work.
expect_work_where_it_was_done() {
	local name amount in_rows=0
	local -A added=()
	instructions_at "$1" 1 >once
	instructions_at "$1" 2 >twice
	while read -r name amount; do added[$name]=$amount; done <twice
	while read -r name amount; do added[$name]=$((added[$name] - amount)); done <once
	expect_text out 'kinds 4'
	while read -r name amount; do
		expect_equal "seed $1: instructions added to $name" "${added[$name]}" $((100 * amount))
		in_rows=$((in_rows + 100 * amount))
	done < <(grep '^f' out)
	expect_equal "seed $1: added to the thread, less outside" $((added[total] - added[outside])) $in_rows
	# The start and end of a process do not always take the same instructions.
	amount=$((100 * $(sed -n 's/^outside //p' out)))
	expect_between "seed $1: added outside" "${added[outside]}" $((amount - 300)) $((amount + 300))
}

# SEEDS may name others. A seed takes about ten seconds.
test_random_programs() {
	local seed
	subject random_flow -Wl,-z,now
	for seed in ${SEEDS:-1}; do
		expect_work_where_it_was_done "$seed"
	done
}
