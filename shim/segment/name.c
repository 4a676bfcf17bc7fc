#include "segment/name.h"

#include "rt/file.h"
#include "rt/text.h"

uint64_t pms_segment_process_field(int pid, int field)
{
	char line[512];
	const char *at;
	uint64_t value;

	pms_format(line, sizeof(line), pid ? "/proc/%d/stat" : "/proc/self/stat", pid);
	if (pms_file_read(line, line, sizeof(line)) < 0)
		return 0;
	at = strrchr(line, ')');
	for (int number = 2; at && number < field; number++)
		at = strchr(at + 1, ' ');
	return at && pms_parse_number(at + 1, 10, &value) ? value : 0;
}

uint64_t pms_segment_pid_namespace(void)
{
	struct stat status;

	pms_file_stat("/proc/self/ns/pid", 0, &status);
	return status.st_ino;
}
