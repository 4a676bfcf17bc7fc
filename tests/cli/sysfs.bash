# shellcheck shell=bash
# A sysfs in ./sys, for the simulator to put in the place of the real one.

# pmu NAME TYPE [FILE=TEXT...]
pmu() {
	local directory=sys/devices/$1 file
	mkdir -p "$directory"/{events,format}
	for file in "type=$2" format/event=config:0-7 format/umask=config:8-15 "${@:3}"; do
		echo "${file#*=}" >"$directory/${file%%=*}"
	done
}

# on_sysfs [FLAG...] COMMAND...: captures it.
on_sysfs() {
	capture pmu-sim --sysfs "$PWD/sys" "$@"
}

# json FILE EXPRESSION: in Python, over the report `r`.
json() {
	python3 -c 'import json, sys; r = json.load(open(sys.argv[1])); print(eval(sys.argv[2]))' "$@"
}
