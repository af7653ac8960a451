#include "core/voting/quorum.h"

#include <math.h>

#define SHARE_BITS 62

/* Euclid's algorithm yields the continued fraction, whose convergents are the best fractions. */
GmsQuorum
gms_quorum(double share, bool tie_carries)
{
	int64_t dividend = INT64_C(1) << SHARE_BITS;
	int64_t divisor = (int64_t) ceil(ldexp(share, SHARE_BITS));
	GmsQuorum before = {1, 0, tie_carries};
	GmsQuorum best = {0, 1, tie_carries};

	while (divisor != 0 && (double) best.numerator / (double) best.denominator != share)
	{
		int64_t term = dividend / divisor;
		int64_t remainder = dividend % divisor;
		GmsQuorum next = {term * best.numerator + before.numerator,
						  term * best.denominator + before.denominator, tie_carries};

		before = best;
		best = next;
		dividend = divisor;
		divisor = remainder;
	}
	return best;
}
