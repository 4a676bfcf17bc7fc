#include <cstdio>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "case.h"

static sem_t waiting;

extern "C" OPAQUE void release(const char *name)
{
	std::printf("released %s\n", name);
}

struct Guard {
	const char *name;
	~Guard()
	{
		release(name);
	}
};

extern "C" OPAQUE void block()
{
	Guard guard{"inner"};
	sem_post(&waiting);
	for (;;)
		pause();
}

extern "C" OPAQUE void *serve(void *name)
{
	Guard guard{static_cast<const char *>(name)};
	std::printf("holding %s\n", guard.name);
	block();
	return nullptr;
}

int main()
{
	static char name[] = "outer";
	sem_init(&waiting, 0, 0);
	for (int i = 0; i < 5; i++) {
		pthread_t thread;
		void *result;
		pthread_create(&thread, nullptr, serve, name);
		sem_wait(&waiting);
		pthread_cancel(thread);
		pthread_join(thread, &result);
		std::printf("cancelled: %d\n", result == PTHREAD_CANCELED);
	}
}
