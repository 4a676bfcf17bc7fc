/* Runs a seccomp filter, which is a program in classic BPF, as the kernel would. Context: any. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "rt/base.h"

struct pms_bpf_verdict {
	uint32_t action;    /* one of SECCOMP_RET_*, with its data */
	bool saw_arguments; /* it looked at more than the call's number and architecture */
};

/* A program that the kernel would reject gives SECCOMP_RET_KILL_PROCESS. */
struct pms_bpf_verdict pms_bpf_run(const struct sock_filter *code, size_t length,
				   const struct seccomp_data *call);
