#!/usr/bin/env bash
# Sets pmshim up on Debian or Ubuntu: installs the packages that are missing, and builds in build/.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
	cat <<-'END'
		usage: ./bootstrap.sh COMMAND

		  demo                 build, profile the example and print its report
		  check [FLAG...]      the same, and then run the tests; the flags go to configure
		  packages PACKAGE...  install those of these packages that are missing
	END
}

BUILD_PACKAGES=(autoconf automake gcc libc6-dev libdw-dev libiberty-dev libjson-c-dev libncurses-dev
	liblzma-dev libpfm4-dev libunwind-dev libyajl-dev make uthash-dev zlib1g-dev)
[ "$(uname -m)" != x86_64 ] || BUILD_PACKAGES+=(libzydis-dev)
# For pmshim run --valgrind, which is optional.
VALGRIND_PACKAGES=(pkgconf valgrind)
# A test whose program or library is missing is skipped, so one that a release lacks is no error.
TEST_PACKAGES=(clang g++ gdb libc6-dbg libclang-rt-dev libjemalloc2 libsqlite3-dev libunwind-14 libunwind8
	dwz git libdebuginfod1 libdevel-nytprof-perl lld mandoc mold python3 python3-jsonschema redis-server
	redis-tools sqlite3 tmux xz-utils)

say() {
	echo "bootstrap: $*" >&2
}

as_root() {
	if [ "$EUID" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		say "packages: only root can install them, and there is no sudo; as root, run: $*"
		exit 1
	fi
}

# Debian 11 and Ubuntu 22.04 have Zydis 3 or none, and its interface is another.
require_zydis_4() {
	local version
	version=$(LC_ALL=C apt-cache policy libzydis-dev | awk '$1 == "Candidate:" && $2 ~ /^[0-9]/ { print $2 }')
	dpkg --compare-versions "${version:-0}" lt 4 || return 0
	say "libzydis-dev: pmshim decodes x86-64 with Zydis 4, and this release has ${version:-none}." \
		"Build a tarball that runs here with 'make dist-portable' on Debian 12;" \
		"or install Zydis 4 from its source, and run 'autoreconf -i && ./configure && make'"
	exit 1
}

# install_missing PACKAGE... [--if-available PACKAGE...]
install_missing() {
	local package required=() optional=() list=required
	if ! command -v dpkg-query >/dev/null; then
		say "packages: not checked, because this is not Debian or Ubuntu; configure names any that is missing"
		return
	fi
	for package; do
		if [ "$package" = --if-available ]; then
			list=optional
		elif ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null; then
			[ $list = optional ] && optional+=("$package") || required+=("$package")
		fi
	done
	((${#required[@]} + ${#optional[@]})) || return 0
	say "installing the missing packages:" "${required[@]}" "${optional[@]}"
	as_root apt-get update -qq
	[[ " ${required[*]} " != *' libzydis-dev '* ]] || require_zydis_4
	for package in "${optional[@]}"; do
		if apt-get install --simulate -qq "$package" >/dev/null 2>&1; then
			required+=("$package")
		else
			say "$package: this release cannot install it, so the tests that need it will be skipped"
		fi
	done
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${required[@]}" >/dev/null
}

build() {
	if [ -f config.status ]; then
		say "build/: not built, because the source tree is configured in place; run 'make distclean' first"
		exit 1
	fi
	say "building in build/"
	[ -x configure ] || autoreconf -i 2> >(grep -v ': installing ' >&2)
	mkdir -p build
	if [ $# -gt 0 ] || [ ! -f build/Makefile ]; then
		(cd build && ../configure --quiet "$@")
	fi
	make -s -C build -j"$(nproc)" >/dev/null
}

demo() {
	local command=(build/pmshim run -s '*_node_fn/items=ret' -o build/graph.json -- build/examples/graph)
	echo "\$ build/pmshim run -s '*_node_fn/items=ret' -o build/graph.json -- build/examples/graph"
	"${command[@]}" 2>&1
	if [ -x build/count-amd64-linux ] && ! build/pmshim report --format csv build/graph.json | grep ',instructions,' >/dev/null; then
		printf '\n%s\n' "There is no PMU to read, so Valgrind counts the instructions for each packet:" \
			"\$ build/pmshim run --valgrind -s '*_node_fn/items=ret' -o build/counted.json -- build/examples/graph 2000"
		build/pmshim run --valgrind -s '*_node_fn/items=ret' -o build/counted.json -- build/examples/graph 2000 2>&1
	fi
}

case ${1-} in
demo)
	install_missing "${BUILD_PACKAGES[@]}" --if-available "${VALGRIND_PACKAGES[@]}"
	build
	demo
	;;
check)
	install_missing "${BUILD_PACKAGES[@]}" --if-available "${VALGRIND_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
	build "${@:2}"
	demo
	make -s -C build -j"$(nproc)" check
	;;
packages) install_missing "${@:2}" ;;
-h | --help | help) usage ;;
*)
	usage >&2
	exit 2
	;;
esac
