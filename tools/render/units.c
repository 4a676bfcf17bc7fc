#include "render/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <time.h>

#include "tool.h"

char *format_count(uint64_t count)
{
	char text[32] = "", *start = text + sizeof(text) - 1;

	for (int digits = 0; count || !digits; digits++, count /= 10) {
		if (digits && digits % 3 == 0)
			*--start = ',';
		*--start = (char)('0' + count % 10);
	}
	return checked(strdup(start));
}

char *format_fixed(double value, int decimals, const char *unit)
{
	char text[32] = "", *start = text + sizeof(text) - 1, *result;
	long double scaled = fabs(value); /* wide enough for the product to be exact */
	long long units;

	if (!(scaled < 1e15))
		return format_text("%.*f%s", decimals, value, unit);
	for (int i = 0; i < decimals; i++)
		scaled *= 10;
	units = llrintl(scaled);
	for (int digits = 0; units || digits <= decimals; digits++, units /= 10) {
		if (digits && digits == decimals)
			*--start = '.';
		*--start = (char)('0' + units % 10);
	}
	if (signbit(value))
		*--start = '-';
	result = checked(malloc(strlen(start) + strlen(unit) + 1));
	stpcpy(stpcpy(result, start), unit);
	return result;
}

static char *format_scaled(double value, const char *const *units, size_t count)
{
	double sign = value <= -0.005 ? -1 : 1;
	size_t unit = 0;
	int decimals;

	value = fabs(value);
	for (; value >= 999.5 && unit + 1 < count; unit++)
		value /= 1000;
	/* Do not round a rare event to zero. */
	if (value > 0 && value < 0.005)
		return format_text("<0.01%s", units[unit]);
	decimals = value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2;
	return format_fixed(sign * value, decimals, units[unit]);
}

char *format_amount(double amount)
{
	static const char *const units[] = {"", "k", "M", "G", "T"};

	return format_scaled(amount, units, PMS_COUNT(units));
}

char *format_time(double nanoseconds)
{
	static const char *const units[] = {" ns", " us", " ms", " s"};

	return format_scaled(nanoseconds, units, PMS_COUNT(units));
}

char *format_batch(size_t power)
{
	uint64_t from = 1UL << power;

	return power ? format_text("%lu-%lu", from, 2 * from - 1) : format_text("1");
}

char *format_moment(uint64_t nanoseconds)
{
	time_t seconds = (time_t)(nanoseconds / PMS_NS_PER_SECOND);
	char date[32] = "", zone[16] = "";
	struct tm parts;

	if (localtime_r(&seconds, &parts)) {
		strftime(date, sizeof(date), "%F %T", &parts);
		strftime(zone, sizeof(zone), "%Z", &parts);
	}
	return format_text("%s.%03lu %s", date, nanoseconds / 1000000 % 1000, zone);
}
