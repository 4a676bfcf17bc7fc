int leaf(int n)
{
	return n * 1000 + 1;
}

int signs(int n, int (*callee)(int))
{
	return callee(n) + 2;
}

int jumps(int n, int (*callee)(int))
{
	return callee(n + 3);
}
