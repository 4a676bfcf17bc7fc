/* The system call filters that service managers install. */
#pragma once

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define KILL_ON(call)                                                                              \
	LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),                                 \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
/* Acts when the call's protection argument has all of these bits. */
#define ON_PROTECTION(call, bits, action)                                                          \
	LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[2]),                  \
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),                                         \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define NO_NEW_CODE(action)                                                                        \
	ON_PROTECTION(SYS_mprotect, PROT_EXEC, action),                                            \
		ON_PROTECTION(SYS_mmap, PROT_EXEC | PROT_WRITE, action)

#define ALLOW_CALL(call) LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), ALLOW
#define OTHERWISE(action) BPF_STMT(BPF_RET | BPF_K, action)

static inline int install_rules(struct sock_filter *rules, size_t count)
{
	struct sock_fprog filter = {count, rules};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* Returns 0 on success. */
#define INSTALL_FILTER(...)                                                                        \
	install_rules((struct sock_filter[]){__VA_ARGS__, ALLOW},                                  \
		      sizeof((struct sock_filter[]){__VA_ARGS__, ALLOW}) /                         \
			      sizeof(struct sock_filter))
