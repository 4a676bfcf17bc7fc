# shellcheck shell=bash
# The ways to write a function's or a module's name, and symbols that are not what they seem.

# The calls of all rows, in rising order. A name may hold commas.
all_calls() {
	pmshim report --format csv reports | sed 's/^"[^"]*"//' | awk -F, '$3 == "time" { print $4 }' | sort -n | paste -sd' '
}

# expect_calls PROGRAM: reads lines of "CALLS...|ITEMS".
expect_calls() {
	local want items
	while IFS='|' read -r want items; do
		preloaded "$items" "$1"
		expect_silence
		expect_equal "calls for '$items'" "$(all_calls)" "$want"
	done
}

test_cxx() {
	needs program:c++
	CXX='c++ -O0' subject spellings
	expect_calls ./spellings <<-'END'
		1 2 3 4 5|plot::area
		2 3|plot::area(double),plot::area( char const * )
		4|plot::area(char const**)/count
		1 2 4 5|plot::area,!plot::area(char const*)
		5|plot::area(std::string const&, std::vector<int> const&)
		5|plot::area(std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > const&, *)
		6 7|plot::scale,plot::hidden
		6 7|plot::v2::scale(),plot::(anonymous namespace)::hidden
		8 9 10 11|plot::Ratio::operator/,plot::Ratio::operator,,plot::Ratio::operator<,plot::Ratio::operator[]
		8 12|plot::Ratio::operator/(int)/items=ret,plot::Ratio::size()
		14 15|plot::convert
		14 15|int plot::convert<long>(long),plot::convert(long, long)
		16 17|Table<int, long>::find,Table<char*,short>::find@spellings
		17 18|Table<char*, *>::find
		16 17 18 19 20|Table::find
		16 17 18 19 20|Table::*
		20|Table<std::map<…>, int>::find
	END
}

test_table_is_short_and_can_be_pasted() {
	local label calls
	needs program:c++
	CXX='c++ -O0' subject spellings
	profile 'plot::*,Table::*' ./spellings
	COLUMNS=250 pmshim report reports >table
	expect_text table 'plot::area(std::string const&, std::vector<int> const&) '
	expect_text table 'Table<std::map<…>, std::map<…>>::find '
	expect_text rows.csv 'Table<std::map<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >,'
	sed -nE 's/^((int )?(plot|Table)([^ ]| [^ ])*)  +([0-9]+)  .*/\5|\1/p' table | sort -n >labels
	expect_equal 'rows' "$(cut -d'|' -f1 labels | paste -sd' ')" "$(seq -s' ' 20)"
	while IFS='|' read -r calls label; do
		preloaded "$label" ./spellings
		expect_equal "calls for '$label'" "$(all_calls)" "$calls"
	done <labels
	preloaded 'plot::area(float)' ./spellings
	expect_one_line 'the nearest names are plot::area('
}

test_rust() {
	local mangling
	needs program:rustc
	cat >shop.rs <<-'END'
		use std::hint::black_box;
		mod cart {
		    pub struct Cart(pub u64);
		    pub trait Priced { fn price(&self) -> u64; }
		    impl Cart { #[inline(never)] pub fn add(&mut self, n: u64) { self.0 += n * 3; } }
		    impl Priced for Cart { #[inline(never)] fn price(&self) -> u64 { self.0 + 7 } }
		    #[inline(never)] pub fn tax<T: Into<u64>>(n: T) -> u64 { n.into() / 5 }
		}
		fn main() {
		    let mut cart = cart::Cart(0);
		    for i in 0..3 { cart.add(black_box(i)); }
		    for _ in 0..2 { black_box(cart::Priced::price(black_box(&cart))); }
		    black_box(cart::tax(black_box(9u32)));
		}
	END
	for mangling in '' -Csymbol-mangling-version=v0; do
		rustc $mangling -o shop shop.rs
		expect_calls ./shop <<-'END'
			1 2 3|shop::cart::*
			1 2 3|shop::cart::Cart::add,shop::cart::Cart::price,shop::cart::tax
			2 3|<shop::cart::Cart>::add,<shop::cart::Cart as shop::cart::Priced>::price
		END
	done
}

test_addresses_from_a_table() {
	local addresses
	echo 'static __attribute__((noinline)) int helper(volatile int n) { return n * N; } int NAME(void) { int sum = 0;
		for (volatile int i = 0; i < N; i++) sum += helper(i); return sum; }' >part.c
	echo 'int two(void), three(void); int main(void) { return two() + three() != 11; }' >main.c
	cc -c -DN=2 -DNAME=two -o two.o part.c
	cc -c -DN=3 -DNAME=three -o three.o part.c
	cc -o twice main.c two.o three.o
	profile helper ./twice
	mapfile -t addresses < <(pmshim report reports | grep -o '^helper@0x[0-9a-f]*' | cut -d@ -f2 | sort -u)
	expect_calls ./twice <<-END
		2|helper@${addresses[0]}
		3|twice+${addresses[1]}
	END
	load reports
	expect_equal 'the name of a function at an offset' "$(chosen)" helper
}

test_module_by_soname() {
	echo 'long bend(volatile long n) { return n * n * 5 + 3; }' >unit.c
	echo '#include <dlfcn.h>
		int main(int count, char **words) { long (*bend)(long) = dlsym(dlopen(words[1], RTLD_NOW), "bend"); return bend(count) != 23; }' >host.c
	$CC -shared -fPIC -Wl,-soname,libunit.so.2 -o unit.bin unit.c
	$CC -o host host.c
	profile '*@libunit*' ./host ./unit.bin
	expect_equal 'by its path' "$(cell bend calls) $(cell bend module)" '1 unit.bin'
	profile 'bend@libunit.so.2' ./host /proc/self/fd/7 7<unit.bin
	expect_equal 'through a descriptor' "$(cell bend calls) $(cell bend module)" '1 libunit.so.2'
}

test_stubs_of_mold() {
	needs program:mold
	echo 'int net_send(volatile int n) { return n * n % 97; }' >net.c
	echo 'int net_send(int); int (*volatile taken)(int); int main(void) { return net_send(0); }' >main.c
	$CC -shared -fPIC -o libnet.so net.c
	$CC -fuse-ld=mold -o sender main.c -L. -lnet "-Wl,-rpath,\$ORIGIN"
	nm sender | grep -F "net_send\$plt" >/dev/null || fail 'mold gave its stub no symbol'
	profile 'net_*' ./sender
	expect_equal 'functions and calls' "$(chosen) $(cell net_send calls)" 'net_send 1'
}

test_folded_functions() {
	needs program:ld.lld
	echo 'long price(long n) { return n * n * 31 + 7; } long weight(long n) { return n * n * 31 + 7; }
		long alone(long n) { return n * n * 5; } long __alone(long) __attribute__((alias("alone")));' >twins.c
	echo 'long price(long), weight(long), alone(long); int main(void) { return price(0) != weight(0) + alone(0); }' >main.c
	cc -O1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o twins main.c twins.c
	profile price,alone ./twins
	expect_one_line 'price: its calls include those of weight'
	expect_text hooks.csv 'price,twins,inline,"its calls include those of weight: they were folded'
	pmshim report reports >table
	expect_text table 'price: its calls include those of weight'
	capture pmshim list symbols ./twins weight
	expect_text out 'its calls include those of price'
}

test_libraries_beside_a_runtime() {
	needs program:c++
	echo 'volatile int sink; namespace v8 { struct Isolate { void Initialize(); }; void Isolate::Initialize() { sink = 1; } }
		namespace node { void Start() { sink = 2; } } namespace icu { void fold() { sink = 3; } }
		extern "C" { void Builtins_Add() { sink = 4; } void deflate() { sink = 5; } }
		int main() { v8::Isolate().Initialize(); node::Start(); icu::fold(); Builtins_Add(); deflate(); }' >embedder.cc
	c++ -o embedder embedder.cc
	profile 'v8::*,node::*,icu::*,Builtins_*,deflate' ./embedder
	expect_equal 'the libraries' "$(cell icu::fold calls) $(cell deflate calls)" '1 1'
	expect_equal 'refused' "$(grep ',refused,"it is in V8' hooks.csv | cut -d, -f1 | sort | paste -sd' ')" \
		'Builtins_Add node::Start v8::Isolate::Initialize'
}

test_empty_list_file() {
	subject names
	echo '# nothing yet' >list
	capture pmshim run -s @list -- ./names
	expect_status 125
	expect_one_line "'@list': the file has no items"
	profile @list ./names
	expect_equal 'functions' "$(chosen)" ''
}
