# shellcheck shell=bash
# Work for the shell: arithmetic, arrays, expansions, subshells, pipes, traps and errors.

declare -A seen
trap 'echo "trap $((++traps))"' USR1
trap 'echo "leaving with ${#seen[@]} keys"' EXIT

fibonacci() {
	if (($1 < 2)); then
		result=$1
		return
	fi
	local first
	fibonacci $(($1 - 1))
	first=$result
	fibonacci $(($1 - 2))
	((result += first))
}

fibonacci 18
echo "$result"
for ((i = 0; i < 20000; i++)); do
	printf -v key 'k%04x' $((i * 7919 % 4099))
	[[ $key =~ ^k0([0-9a-f])(.*)$ ]] && seen[${BASH_REMATCH[2]}]+=${BASH_REMATCH[1]^^}
done
for key in "${!seen[@]}"; do
	echo "$key ${seen[$key]//[AEIOU]/_}"
done | sort
# An error unwinds the shell by longjmp.
(: "${unset_variable:?}") 2>/dev/null || echo "status $?"
eval 'echo $((i / 0))' 2>/dev/null
for i in {1..50}; do
	echo "$(echo "$i" | tr 0-9 a-j) $(cat <<<"${i@Q}")"
	(exit "$i") &
	wait $! || echo "status $?"
	kill -USR1 $$
done
while read -r line; do
	echo "${line:2:5}"
done < <(printf '%s\n' {a..e}{1..9}xyz)
