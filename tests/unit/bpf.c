/* Random seccomp filters give the same verdict in rt/bpf.c as in the kernel. */
#include "rt/bpf.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "random.h"

#define FILTERS 150
#define CALLS 30
#define STEPS 24
#define WORDS_USED 2

static uint32_t random_operand(void)
{
	return random_below(2) ? random_below(4) : random_below(1ULL << 32);
}

static struct sock_filter random_step(unsigned steps_left)
{
	static const uint16_t sums[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR};
	static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
	uint16_t source = random_below(2) ? BPF_X : BPF_K;
	uint32_t word = random_below(WORDS_USED), skip = random_below(PMS_MIN(steps_left, 3) + 1);
	struct sock_filter choices[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + 4 * random_below(12)),
		BPF_STMT((random_below(2) ? BPF_LD : BPF_LDX) | BPF_IMM, random_operand()),
		BPF_STMT((random_below(2) ? BPF_LD : BPF_LDX) | BPF_MEM, word),
		BPF_STMT((random_below(2) ? BPF_LD : BPF_LDX) | BPF_LEN, 0),
		BPF_STMT(random_below(2) ? BPF_ST : BPF_STX, word),
		BPF_STMT(BPF_MISC | (random_below(2) ? BPF_TAX : BPF_TXA), 0),
		BPF_STMT(BPF_ALU | sums[random_below(PMS_COUNT(sums))] | source, random_operand()),
		BPF_STMT(BPF_ALU | (random_below(2) ? BPF_LSH : BPF_RSH) | source,
			 random_below(32)),
		BPF_STMT(BPF_ALU | BPF_DIV | BPF_K, 1 + random_below(9)),
		BPF_STMT(BPF_ALU | BPF_NEG, 0),
		BPF_STMT(BPF_JMP | BPF_JA, skip),
		BPF_JUMP(BPF_JMP | tests[random_below(PMS_COUNT(tests))] | source, random_operand(),
			 skip, 0),
	};

	return choices[random_below(PMS_COUNT(choices))];
}

/* The filter makes getppid() fail, with a hash of its accumulator for errno. */
static unsigned make_filter(struct sock_filter *code)
{
	static const struct sock_filter head[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_ST, 0),
		BPF_STMT(BPF_ST, 1),
	};
	static const struct sock_filter tail[] = {
		BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, 0x9e3779b1),
		BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 22),
		BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, SECCOMP_RET_ERRNO | 1024),
		BPF_STMT(BPF_RET | BPF_A, 0),
	};
	unsigned length = 0;

	for (size_t i = 0; i < PMS_COUNT(head); i++)
		code[length++] = head[i];
	for (unsigned left = STEPS; left--;)
		code[length++] = random_step(left);
	for (size_t i = 0; i < PMS_COUNT(tail); i++)
		code[length++] = tail[i];
	return length;
}

static int compare(struct sock_fprog *filter)
{
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		      !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter),
	      "the kernel refuses the filter: %d", errno);
	for (int i = 0; i < CALLS && !failed_checks; i++) {
		struct seccomp_data call = {.nr = SYS_getppid};
		uint32_t action;

		for (size_t k = 0; k < PMS_COUNT(call.args); k++)
			call.args[k] = (uint64_t)random_operand() << 32 | random_operand();
		action = pms_bpf_run(filter->filter, filter->len, &call).action;
		syscall(SYS_getppid, call.args[0], call.args[1], call.args[2], call.args[3],
			call.args[4], call.args[5]);
		CHECK(action == (SECCOMP_RET_ERRNO | (unsigned)errno), "%#x, but errno is %#x",
		      action, errno);
	}
	return failed_checks;
}

int main(void)
{
	for (int i = 0; i < FILTERS && !failed_checks; i++) {
		struct sock_filter code[2 * STEPS];
		struct sock_fprog filter = {make_filter(code), code};
		int status = -1;

		if (fork() == 0)
			_exit(compare(&filter));
		wait(&status);
		CHECK(status == 0, "filter %d", i);
	}
	return failed_checks;
}
