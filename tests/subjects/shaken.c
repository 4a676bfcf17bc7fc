/*
 * shaken ROLES [tolerant]: a thread for each letter checks its own work until SIGTERM, and then
 * "ok" is printed. The first letter is the main thread's. With `tolerant`, a wait may fail with
 * EINTR.
 *
 *   c  calls the functions to hook, flat out   e  waits in epoll_wait
 *   a  allocates                               r  waits in read
 *   f  keeps numbers in vector registers       n  sleeps in nanosleep
 *   s  takes signals while it calls            w  waits in sigtimedwait
 *   t  starts and joins threads
 *
 * With SHAKEN_NAPS set, the busy threads nap now and then, which an emulator needs.
 */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define NOINLINE __attribute__((noinline))

typedef double vector __attribute__((vector_size(32)));

static volatile sig_atomic_t is_done;
static volatile uint64_t received;
static bool is_tolerant, naps;
static int finish[2];

static void fail(const char *condition, int line)
{
	printf("line %d: %s (errno %d)\n", line, condition, errno);
	fflush(stdout);
	_exit(1);
}

NOINLINE uint64_t shaken_inner(uint64_t value)
{
	__asm__ volatile("");
	return value * 3 + 1;
}

/* Its first instructions are short pushes, so threads are often found between them. */
NOINLINE uint64_t shaken_outer(uint64_t value)
{
	uint64_t first = shaken_inner(value), second = shaken_inner(first);

	return shaken_inner(second) + first + second + value;
}

static void call_some(void)
{
	static const char text[] = "through the GOT";
	const char *volatile hidden = text;

	errno = EDOM;
	for (uint64_t i = 0; i < 1000; i++)
		CHECK(shaken_outer(i) == 40 * i + 18);
	CHECK(strlen(hidden) == sizeof(text) - 1);
	CHECK(errno == EDOM);
}

static void allocate_some(void)
{
	unsigned char *blocks[64];

	for (size_t i = 0; i < 64; i++)
		CHECK((blocks[i] = malloc(16 + i * 97)) && memset(blocks[i], (int)i, 16 + i * 97));
	for (size_t i = 0; i < 64; i++) {
		CHECK(blocks[i][0] == i && blocks[i][15 + i * 97] == i);
		free(blocks[i]);
	}
}

#ifdef __x86_64__
__attribute__((target_clones("avx", "default")))
#endif
static void
compute_some(void)
{
	vector sum = {1, 2, 3, 4}, step = {0.5, 0.25, 2, 8};
	volatile double one = 1;

	fesetround(FE_UPWARD);
	for (int i = 0; i < 1 << 16; i++)
		sum += step;
	CHECK(sum[0] == 1 + 0x1p15 && sum[1] == 2 + 0x1p14 && sum[2] == 3 + 0x1p17 &&
	      sum[3] == 4 + 0x1p19);
	CHECK(one + 0x1p-80 > 1 && fegetround() == FE_UPWARD);
}

static void nap(void)
{
	if (naps)
		usleep(20000);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)context;
	received += info->si_code == SI_TIMER ? 0 : shaken_inner(0);
}

/* A timer's signals arrive anywhere. Those that the thread sends itself are counted. */
static void take_signals(void)
{
	static char stack[1 << 17];
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
	struct timespec period = {.tv_nsec = naps ? 20000000 : 200000};
	stack_t now;
	sigset_t mask;
	timer_t timer;

	event._sigev_un._tid = gettid();
	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
	for (uint64_t sent = 1; !is_done; sent++) {
		syscall(SYS_tgkill, getpid(), gettid(), SIGRTMIN);
		CHECK(received == sent);
		call_some();
		nap();
		CHECK(sigaltstack(NULL, &now) == 0 && now.ss_sp == stack);
		CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 &&
		      !sigismember(&mask, SIGUSR1) && sigismember(&mask, SIGUSR2));
	}
	timer_delete(timer);
}

static bool is_excused(long result)
{
	return is_done || (is_tolerant && result < 0 && errno == EINTR);
}

static void wait_in_epoll(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int fd = epoll_create1(0);

	CHECK(epoll_ctl(fd, EPOLL_CTL_ADD, finish[0], &event) == 0);
	CHECK(is_excused(epoll_wait(fd, &event, 1, -1)));
	close(fd);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void sleep_some(void)
{
	uint64_t start = now_ns();
	int result = nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);

	CHECK(result == 0 ? now_ns() - start >= 50000000 : is_excused(result));
}

static void wait_for_signal(void)
{
	sigset_t never;
	int result;

	sigemptyset(&never);
	sigaddset(&never, SIGUSR2);
	result = sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 100000000});
	CHECK((result < 0 && errno == EAGAIN) || is_excused(result));
}

static void *live_briefly(void *unused)
{
	call_some();
	return unused;
}

static void *play(void *role)
{
	pthread_t thread;
	char byte;

	while (!is_done) {
		switch (*(const char *)role) {
		case 'c':
			call_some();
			break;
		case 'a':
			allocate_some();
			break;
		case 'f':
			compute_some();
			break;
		case 's':
			take_signals();
			break;
		case 't':
			CHECK(!pthread_create(&thread, NULL, live_briefly, NULL) &&
			      !pthread_join(thread, NULL));
			break;
		case 'e':
			wait_in_epoll();
			break;
		case 'r':
			CHECK(is_excused(read(finish[0], &byte, 1)));
			break;
		case 'n':
			sleep_some();
			break;
		default:
			wait_for_signal();
		}
		nap();
	}
	return NULL;
}

static void on_term(int number)
{
	(void)number;
	is_done = true;
	close(finish[1]);
}

int main(int count, char **arguments)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	size_t roles = strlen(arguments[1]);
	pthread_t threads[64];
	sigset_t blocked;

	is_tolerant = count > 2;
	naps = getenv("SHAKEN_NAPS");
	CHECK(pipe(finish) == 0);
	sigaction(SIGRTMIN, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	signal(SIGTERM, on_term);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	for (size_t i = 1; i < roles; i++)
		CHECK(!pthread_create(&threads[i], NULL, play, &arguments[1][i]));
	puts("ready");
	fflush(stdout);
	play(arguments[1]);
	for (size_t i = 1; i < roles; i++)
		pthread_join(threads[i], NULL);
	puts("ok");
	return 0;
}
