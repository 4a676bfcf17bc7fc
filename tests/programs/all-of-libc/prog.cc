#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

static ucontext_t home, away;
static sigjmp_buf jump;

static void use_the_heap()
{
	std::map<std::string, int> words;

	for (int i = 0; i < 1000; i++) {
		try {
			words[std::to_string(i * i % 97)] += std::stoi(i % 100 ? "1" : "one");
		} catch (const std::invalid_argument &) {
			words.clear();
		}
	}
	std::printf("%zu words, %d\n", words.size(), getpgrp() >= 0);
}

static void *sleep_for_ever(void *)
{
	for (;;)
		sleep(100);
}

static void change_control()
{
	static char stack[65536];

	std::signal(SIGUSR1, [](int) { siglongjmp(jump, 1); });
	if (!sigsetjmp(jump, 1))
		std::raise(SIGUSR1);
	getcontext(&away);
	away.uc_stack = {stack, 0, sizeof(stack)};
	away.uc_link = &home;
	makecontext(&away, use_the_heap, 0);
	swapcontext(&home, &away);
}

int main()
{
	pthread_t sleeper;
	int status;

	for (int i = 0; i < 4; i++)
		std::thread(use_the_heap).join();
	pthread_create(&sleeper, nullptr, sleep_for_ever, nullptr);
	pthread_cancel(sleeper);
	pthread_join(sleeper, nullptr);
	change_control();
	std::printf("%d %.3f\n", dlclose(dlopen("./libplugin.so", RTLD_LAZY)),
		    std::strtod("2.5e-1", nullptr));
	std::fflush(stdout);
	if (fork() == 0) {
		use_the_heap();
		std::fflush(stdout);
		execl("./missing", "missing", nullptr);
		_exit(3);
	}
	wait(&status);
	std::printf("%#x %#x\n", status, std::system("exit 4"));
	return 0;
}
