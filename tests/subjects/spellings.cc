/* C++ functions whose names are hard to write. Each is called a different number of times. */
#include <map>
#include <string>
#include <vector>

#define KEEP __attribute__((noinline))
#define BODY(n)                                                                                    \
	{                                                                                          \
		sink = sink * (n) + 1;                                                             \
		return sink;                                                                       \
	}

static volatile int sink;

namespace plot
{
KEEP int area(int) BODY(3) KEEP int area(double) BODY(5) KEEP int area(const char *) BODY(7) KEEP
	int area(const char **) BODY(11) KEEP
	int area(const std::string &, const std::vector<int> &) BODY(13)

		inline namespace v2
{
	KEEP int scale() BODY(17)
}

namespace
{
KEEP int hidden() BODY(19)
}

struct Ratio {
	KEEP int operator/(int) BODY(23) KEEP int operator,(int) BODY(29) KEEP int operator<(int)
		BODY(31) KEEP int
		operator[](int) BODY(37) KEEP int size() const BODY(41) KEEP int scale() BODY(43)
};

template <class T>
KEEP int convert(T) BODY(47 + sizeof(T)) template <class T>
KEEP int convert(T, T) BODY(67 + sizeof(T))
} // namespace plot

template <class K, class V> struct Table {
	KEEP int find() BODY(101 + sizeof(K) + 3 * sizeof(V))
};

using Index = std::map<std::string, std::vector<std::string>>;
using Counts = std::map<std::string, std::vector<unsigned long>>;

#define TIMES(count, call)                                                                         \
	for (volatile int i = 0; i < (count); i = i + 1)                                           \
	call

int main()
{
	plot::Ratio ratio;
	const char *text = "";

	TIMES(1, plot::area(1));
	TIMES(2, plot::area(1.0));
	TIMES(3, plot::area(text));
	TIMES(4, plot::area(&text));
	TIMES(5, plot::area(std::string(), std::vector<int>()));
	TIMES(6, plot::scale());
	TIMES(7, plot::hidden());
	TIMES(8, ratio / 1);
	TIMES(9, (ratio, 1));
	TIMES(10, sink = ratio < 1);
	TIMES(11, ratio[1]);
	TIMES(12, ratio.size());
	TIMES(13, ratio.scale());
	TIMES(14, plot::convert(1L));
	TIMES(15, plot::convert(1L, 1L));
	TIMES(16, (Table<int, long>().find()));
	TIMES(17, (Table<char *, short>().find()));
	TIMES(18, (Table<char **, char>().find()));
	TIMES(19, (Table<Index, Index>().find()));
	TIMES(20, (Table<Counts, int>().find()));
}
