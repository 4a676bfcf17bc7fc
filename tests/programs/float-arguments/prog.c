#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

#include "case.h"

OPAQUE double blend(float a, double b, float c, double d, double e, double f, double g, double h)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

OPAQUE double mean(int count, ...)
{
	va_list values;
	double sum = 0;
	va_start(values, count);
	for (int i = 0; i < count; i++)
		sum += va_arg(values, double);
	va_end(values);
	return sum / count;
}

OPAQUE long double extend(long double a, long double b)
{
	return a / b;
}

OPAQUE long double complex rotate(long double complex z)
{
	return __builtin_complex(1 - cimagl(z), creall(z));
}

int main(void)
{
	for (int i = 1; i <= 5; i++) {
		long double complex z = rotate(__builtin_complex((long double)i, 0.25L));
		printf("%a ", blend(i, 0.1, 0.2f, 0.3, 0.4, 0.5, 0.6, 0.7));
		printf("%a ", mean(10, 1.0 * i, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 0.1));
		printf("%La %La %La\n", extend(i, 7), creall(z), cimagl(z));
	}
	return 0;
}
