/* A failed check is printed, and the program goes on to the rest. */
#pragma once

#include <stdio.h>

static int failed_checks;

#define CHECK(condition, ...)                                                                      \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: %s: ", __FILE__, __LINE__, #condition);            \
			fprintf(stderr, __VA_ARGS__);                                              \
			fputc('\n', stderr);                                                       \
			failed_checks++;                                                           \
		}                                                                                  \
	} while (0)
