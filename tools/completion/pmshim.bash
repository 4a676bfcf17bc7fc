# shellcheck shell=bash
# Completion for pmshim(1). Commands, flags, bundles, presets and processes come from the tool itself.

# _pmshim_offer WORD...: those that go on from what has been typed after the last comma.
_pmshim_offer() {
	local word last=${current##*,}
	for word; do
		[[ $word != "$last"* ]] || COMPREPLY+=("${current%"$last"}$word")
	done
}

# _pmshim_offer_from SED-SCRIPT ARGUMENT...: what the script finds in the tool's output.
_pmshim_offer_from() {
	local found
	mapfile -t found < <("$tool" "${@:2}" 2>/dev/null | sed -nE "$1")
	_pmshim_offer "${found[@]}"
}

_pmshim_offer_flags() {
	_pmshim_offer --help
	_pmshim_offer_from 's/^(--[^ ]+) .*/\1/p' --flags-for-completion "$command"
}

# The first word of each line of a table.
_pmshim_offer_listed() {
	_pmshim_offer_from '/^(Bundle|Event) /d; s/^(preset:)?([[:alnum:]][^ ]*)  .*/\2/p' list "$1"
}

_pmshim_offer_pids() {
	_pmshim_offer_from 's/^ *([0-9]+) .*/\1/p' "$1"
}

_pmshim_offer_files() {
	compopt -o default 2>/dev/null || :
}

# _pmshim_find_value FLAG: sets `value` to the tool's words for what completes the flag's value.
# Fails if the flag takes none.
_pmshim_find_value() {
	local line
	while read -ra line; do
		[ "${line[0]}" = "$1" ] || continue
		value=("${line[@]:1}")
		[ "${value[0]}" != none ]
		return
	done < <("$tool" --flags-for-completion "$command" 2>/dev/null)
	return 1
}

_pmshim_offer_value() {
	case ${value[0]} in
	files) _pmshim_offer_files ;;
	list) _pmshim_offer_listed "${value[1]}" ;;
	words) _pmshim_offer "${value[@]:1}" ;;
	esac
}

_pmshim_offer_program() {
	compopt -o filenames 2>/dev/null || :
	mapfile -t COMPREPLY < <(compgen -c -- "$current")
}

# _pmshim_offer_operand OPERAND...: the one that follows those.
_pmshim_offer_operand() {
	case $command:$#:${1-}:${2-} in
	run:0:* | explore:0:*) _pmshim_offer_program ;;
	top:0:* | ctl:0:*) _pmshim_offer_pids top ;;
	attach:0:*) mapfile -t COMPREPLY < <(cd /proc && compgen -G "${current:-[0-9]}*") ;;
	recover:0:*) _pmshim_offer_pids recover ;;
	ctl:1:*) _pmshim_offer start stop reset snapshot hook unhook status ;;
	ctl:2:*:start | list:*:bundles:*) _pmshim_offer_listed bundles ;;
	list:0:*) _pmshim_offer bundles events presets symbols ;;
	list:*:events:* | list:1:presets:) _pmshim_offer_listed "$1" ;;
	list:1:symbols: | run:* | explore:* | report:* | diff:* | merge:* | export:*) _pmshim_offer_files ;;
	esac
}

# Sets `words` to those before the cursor, and `current`. Bash splits them at = and : too.
_pmshim_split() {
	local i word joins=
	for ((i = 0; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]-}
		if [[ $word == = && ${words[-1]} == --* ]]; then
			((i < COMP_CWORD)) || words+=('')
		elif [[ $word == [=:@] || ($joins && $word) ]]; then
			words[-1]+=$word
		else
			words+=("$word")
		fi
		[[ $word == [=:@] && ${words[-1]} == *"$word" ]] && joins=yes || joins=
	done
	current=${words[-1]}
	unset 'words[-1]'
}

_pmshim() {
	local tool=${1/#\~\//$HOME/} words=() operands=() value=() current command flags_ended='' i
	COMPREPLY=()
	_pmshim_split
	command=${words[1]-}
	if [ -z "$command" ]; then
		_pmshim_offer --help --version
		_pmshim_offer_from 's/^  ([a-z]+)  .*/\1/p' --help
		return
	fi
	for ((i = 2; i < ${#words[@]}; i++)); do
		if [[ $flags_ended || ${words[i]} != -* ]]; then
			operands+=("${words[i]}")
			[[ $command != run && $command != explore ]] || flags_ended=yes
		elif [ "${words[i]}" = -- ]; then
			flags_ended=yes
		elif _pmshim_find_value "${words[i]}" && ((++i == ${#words[@]})); then
			_pmshim_offer_value
			return 0
		fi
	done
	if [[ ! $flags_ended && $current == -* ]]; then
		_pmshim_offer_flags
	else
		_pmshim_offer_operand "${operands[@]}"
	fi
}

complete -F _pmshim pmshim
