#include <assert.h>
#include <stdio.h>

#include "case.h"

OPAQUE int withdraw(int balance, int amount)
{
	assert(amount <= balance);
	return balance - amount;
}

int main(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int balance = 100;;) {
		balance = withdraw(balance, 10);
		printf("%d\n", balance);
	}
}
