/* A static function that takes a structure. It is called 100 times, with 5 grams each. */
struct parcel {
	int route;
	long grams;
};

static volatile long total;

static __attribute__((noinline)) void weigh(void)
{
	total = total * 3 + 1;
}

__attribute__((noinline)) void ship(struct parcel *parcel)
{
	weigh();
	total += parcel->grams + parcel->route;
}

int main(void)
{
	for (int i = 0; i < 100; i++)
		ship(&(struct parcel){i, 5});
	return 0;
}
