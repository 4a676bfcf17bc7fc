# shellcheck shell=bash
# Builds what hooks and unhooks a busy program: see tests/subjects/shaker.c.

build_shaker() {
	subject shaken -lm -Wl,-z,now
	subject shaker
}
