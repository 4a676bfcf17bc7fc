/* C++ names: overloads, a template, an operator and an ABI tag. */
#include <cstdio>
#include <string>

#include "case.h"

namespace ns
{
struct Parser {
	int base;
	OPAQUE int feed(int n)
	{
		return base + n * 1000;
	}
	OPAQUE int feed(const char *text)
	{
		return base + *text * 1000;
	}
	OPAQUE int operator/(int n)
	{
		return base / n + 1000;
	}
	OPAQUE std::string label()
	{
		return std::to_string(base);
	}
};

template <typename A, typename B> OPAQUE A blend(A a, B b)
{
	return a * 1000 + b;
}
} // namespace ns

int main()
{
	ns::Parser parser{7};

	std::printf("%d %d %d %d %s %ld\n", parser.feed(1), parser.feed(2), parser.feed("x"),
		    parser / 2, parser.label().c_str(), ns::blend(1L, 2));
}
