# The library's own objects, with a driver that reverts and applies hooks on request.
check_PROGRAMS += tests/bin/libpmshim-revert.so
tests_bin_libpmshim_revert_so_SOURCES = tests/unit/revert.h tests/unit/revert_driver.c
tests_bin_libpmshim_revert_so_CFLAGS = $(GUEST_CFLAGS)
tests_bin_libpmshim_revert_so_LDFLAGS = -shared -Wl,-z,now,-z,defs,-z,initfirst -Wl,--exclude-libs,ALL
tests_bin_libpmshim_revert_so_LDADD = $(libpmshim_so_OBJECTS) $(libpmshim_so_LDADD)
EXTRA_tests_bin_libpmshim_revert_so_DEPENDENCIES = libpmshim.so

# patch.sh builds the first with the sanitizers.
dist_check_DATA = tests/unit/transaction.c tests/unit/patch.sh

check_PROGRAMS += tests/bin/unit-writer
if X86_64
tests_bin_unit_writer_SOURCES = tests/unit/writer_x86_64.c
tests_bin_unit_writer_LDADD = -lZydis
else
tests_bin_unit_writer_SOURCES = tests/unit/writer_aarch64.c
endif

check_PROGRAMS += tests/bin/unit-images
tests_bin_unit_images_SOURCES = shim/unwind/images.c tests/unit/images.c
tests_bin_unit_images_CFLAGS = $(AM_CFLAGS) -pthread
tests_bin_unit_images_LDADD = $(COMMON_LIBS)
