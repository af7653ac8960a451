/* cmocka with the headers that it needs, and seeded random counters. */
#ifndef GMS_UNIT_TEST_H
#define GMS_UNIT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t
draw_bits(uint64_t *state)
{
	++*state;
	return XXH64(state, sizeof *state, 0);
}

/* Counters of up to `bits` bits, often at the very ends of that range; `percent` are nonzero. */
static inline void
draw_counters(uint64_t *state, int64_t *counters, size_t count, int bits, unsigned percent)
{
	for (size_t i = 0; i < count; i++)
	{
		int64_t value = (int64_t) draw_bits(state);

		if (draw_bits(state) % 8 == 0)
			value = value < 0 ? INT64_MIN : INT64_MAX;
		counters[i] = draw_bits(state) % 100 < percent ? value >> (64 - bits) : 0;
	}
}

#endif
