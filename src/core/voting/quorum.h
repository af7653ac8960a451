/* Ballots, and the share of them that carries a vote. All comparisons are exact. */
#ifndef GMS_QUORUM_H
#define GMS_QUORUM_H

#include <stdint.h>

/* In a whole tree. The sum of this much from each of 511 edges still fits. */
#define GMS_MAX_BALLOTS (INT64_C(1) << 54)

typedef struct GmsBallots
{
	int64_t yes;
	int64_t total;
} GmsBallots;

typedef struct GmsQuorum
{
	int64_t numerator;
	int64_t denominator;
	bool tie_carries; /* though no ballots at all never do */
} GmsQuorum;

/* Takes a share from 0 to 1 as the simple fraction that it was rounded from, such as 2/3 or 1/10.
 */
extern GmsQuorum gms_quorum(double share, bool tie_carries);

/* The excess, yes - quorum * total, times the denominator. */
static inline __int128
gms_scaled_excess(const GmsQuorum *quorum, GmsBallots ballots)
{
	return (__int128) ballots.yes * quorum->denominator -
		   (__int128) ballots.total * quorum->numerator;
}

/* Ordering ballots by the sign of their difference keeps their sums in order. */
static inline int
gms_excess_sign(const GmsQuorum *quorum, GmsBallots ballots)
{
	__int128 excess = gms_scaled_excess(quorum, ballots);

	if (excess == 0 && quorum->tie_carries)
		excess = ballots.total;
	return (excess > 0) - (excess < 0);
}

static inline bool
gms_carries(const GmsQuorum *quorum, GmsBallots ballots)
{
	return gms_excess_sign(quorum, ballots) > 0;
}

static inline GmsBallots
gms_ballots_add(GmsBallots left, GmsBallots right)
{
	return (GmsBallots) {left.yes + right.yes, left.total + right.total};
}

static inline GmsBallots
gms_ballots_subtract(GmsBallots left, GmsBallots right)
{
	return (GmsBallots) {left.yes - right.yes, left.total - right.total};
}

static inline bool
gms_ballots_are_none(GmsBallots ballots)
{
	return ballots.yes == 0 && ballots.total == 0;
}

#endif
