#include <pthread.h>
#include <stdio.h>

#include "case.h"

static pthread_key_t key;
static pthread_t previous;
static int started;

OPAQUE void note(void *what)
{
	printf("%s\n", (const char *)what);
}

OPAQUE void leave(void)
{
	pthread_exit(NULL);
}

/* Each thread waits for the one before it, and starts the next. */
OPAQUE void *serve(void *unused)
{
	pthread_t next;

	if (started)
		pthread_join(previous, NULL);
	previous = pthread_self();
	if (++started < 4)
		pthread_create(&next, NULL, serve, NULL);
	pthread_setspecific(key, "destructor");
	pthread_cleanup_push(note, "clean-up");
	leave();
	pthread_cleanup_pop(0);
	return unused;
}

int main(void)
{
	pthread_key_create(&key, note);
	return serve(NULL) != NULL;
}
