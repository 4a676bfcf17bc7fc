# The tool for `pmshim run --valgrind`. Like all of Valgrind's, it is static, has no libc and lies
# at a fixed address, so the user's CFLAGS and LDFLAGS do not apply to it.
valgrind_code = valgrind/count.c valgrind/own_code.c valgrind/x86.c
valgrind_headers = valgrind/own_code.h valgrind/x86.h
dist_noinst_DATA += $(valgrind_code) $(valgrind_headers)
if VALGRIND
valgrindexecdir = $(pkglibdir)
valgrindexec_SCRIPTS = count-amd64-linux
CLEANFILES += count-amd64-linux
endif

count-amd64-linux: $(valgrind_code) $(valgrind_headers) shim/counters/valgrind_requests.h
	$(AM_V_CCLD)$(CC) $(AM_CFLAGS) -O2 -fno-strict-aliasing -fno-builtin -fno-stack-protector \
		-fno-pie -DVGA_amd64 -DVGO_linux -DVGP_amd64_linux -I$(srcdir)/shim $(VALGRIND_CFLAGS) \
		-static -nostdlib -u _start -Wl,--build-id=none -o $@ \
		$$(printf '$(srcdir)/%s ' $(valgrind_code)) $(VALGRIND_LIBS)
