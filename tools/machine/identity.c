#include "machine/identity.h"

#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "arch/arch.h"
#include "rt/file.h"
#include "rt/text.h"
#include "tool.h"

char *identity_system(void)
{
	struct utsname names = {0};

	uname(&names);
	return format_text("Linux %s on %s, glibc %s", names.release, names.machine,
			   gnu_get_libc_version());
}

/* The first CPU's lines in /proc/cpuinfo end at an empty one. */
char *identity_cpu(void)
{
	static const char *const fields[] = {"cpu family", "model",	  "stepping",
					     "microcode",  "CPU variant", "CPU revision"};
	FILE *file = fopen("/proc/cpuinfo", "re");
	char name[128], *text, *line = NULL;
	size_t size = 0;

	pms_arch_cpu_name(name, sizeof(name));
	text = format_text("%s", name);
	while (file && getline(&line, &size, file) > 1) {
		char *value = line;
		const char *field = pms_trim(strsep(&value, ":"));

		for (size_t i = 0; value && i < PMS_COUNT(fields); i++)
			if (strcmp(field, fields[i]) == 0)
				append_text(&text, ", %s %s", field, pms_trim(value));
	}
	free(line);
	if (file)
		fclose(file);
	return text;
}

char *identity_hypervisor(void)
{
	static const char *const files[] = {"/sys/hypervisor/type",
					    "/sys/class/dmi/id/product_name",
					    "/proc/device-tree/compatible"};
	static const char *const signs[] = {"xen", "KVM", "QEMU", "Virtual", "dummy-virt"};
	char text[256] = "";

	pms_arch_hypervisor_name(text, sizeof(text));
	if (*text)
		return format_text("%s", text);
	for (size_t file = 0; file < PMS_COUNT(files); file++) {
		pms_file_read(files[file], text, sizeof(text));
		for (size_t sign = 0; sign < PMS_COUNT(signs); sign++)
			if (strstr(text, signs[sign]))
				return format_text("%s", pms_trim(text));
	}
	return NULL;
}

char *identity_container(void)
{
	const char *name = NULL;

	if (getenv("KUBERNETES_SERVICE_HOST"))
		name = "Kubernetes";
	else if (access("/run/.containerenv", F_OK) == 0)
		name = "Podman";
	else if (access("/.dockerenv", F_OK) == 0)
		name = "Docker";
	else if (access("/run/systemd/container", F_OK) == 0)
		name = "one that runs systemd";
	return name ? format_text("%s", name) : NULL;
}
