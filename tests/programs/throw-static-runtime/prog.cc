#include <cstdio>
#include <stdexcept>
#include <string>

#include "case.h"

extern "C" OPAQUE int parse(const char *text)
{
	return std::stoi(text);
}

extern "C" OPAQUE int total(const char *left, const char *right)
{
	int first = parse(left);
	return first + parse(right);
}

int main()
{
	for (int i = 0; i < 20; i++) {
		try {
			std::printf("%d\n", total(i % 2 ? "12" : "twelve", "30"));
		} catch (const std::invalid_argument &) {
			std::puts("not a number");
		}
	}
}
