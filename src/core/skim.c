#include "core/skim.h"

#include <math.h>

#define MOST_ROUNDS 16

/* In a row's standard deviations. Skimming noise would make the residue look smaller than it is. */
#define SIGNIFICANT 3

static double
within_bounds(double count, GmsCountBounds bounds)
{
	return fmin(fmax(count, (double) bounds.low), (double) bounds.high);
}

static double
estimate_count(const GmsResidue *residue, const GmsCandidate *candidate)
{
	double rows[GMS_MAX_DEPTH] = {0};

	for (int row = 0; row < residue->shape.depth; row++)
	{
		GmsCell cell = gms_cell(candidate->hash, row, residue->shape.width);

		rows[row] = (double) cell.sign *
					(double) residue->counters[(size_t) row * residue->shape.width + cell.column];
	}
	return (double) candidate->skimmed + gms_median(rows, residue->shape.depth);
}

double
gms_skimmed_estimate(const GmsResidue *residue, const GmsCandidate *candidate)
{
	return within_bounds(estimate_count(residue, candidate), candidate->bounds);
}

static void
skim_to(int64_t *counters, GmsShape shape, GmsCandidate *candidate, double count)
{
	int64_t skimmed = (int64_t) within_bounds(count, candidate->bounds);

	gms_sketch_update(counters, shape, &(GmsUpdate){candidate->hash, candidate->skimmed - skimmed},
					  1);
	candidate->skimmed = skimmed;
}

/* Two estimated keys that share most of their counters hide each other's error, so keep that rare.
 */
static size_t
most_estimated(GmsShape shape)
{
	return (size_t) shape.width / (shape.depth >= 5 ? 8 : 32);
}

GmsResidue
gms_skim(int64_t *counters, GmsShape shape, GmsCandidate *candidates, size_t count)
{
	GmsResidue residue = {counters, shape, 0};
	size_t estimated = 0;
	bool changed = true;

	for (size_t i = 0; i < count; i++)
		skim_to(counters, shape, &candidates[i], 0);
	residue.self_join = gms_join_size(counters, counters, shape);

	for (int round = 0; changed && round < MOST_ROUNDS; round++)
	{
		double least = SIGNIFICANT * sqrt(residue.self_join / shape.width);

		changed = false;
		for (GmsCandidate *key = candidates; key < candidates + count; key++)
		{
			double estimate = trunc(gms_skimmed_estimate(&residue, key));

			if (fabs(estimate - (double) key->skimmed) <= least ||
				(!key->estimated && estimated == most_estimated(shape)))
				continue;
			estimated += !key->estimated;
			key->estimated = changed = true;
			skim_to(counters, shape, key, estimate);
		}
		residue.self_join = gms_join_size(counters, counters, shape);
	}
	return residue;
}

GmsInterval
gms_skimmed_count(const GmsResidue *residue, const GmsCandidate *candidate, double confidence)
{
	double estimate = estimate_count(residue, candidate);
	double margin = gms_frequency_margin(residue->self_join, residue->shape, confidence);

	return (GmsInterval){within_bounds(estimate, candidate->bounds),
						 within_bounds(floor(estimate - margin), candidate->bounds),
						 within_bounds(ceil(estimate + margin), candidate->bounds)};
}

/* A count is s + r, skimmed and residual, and the residue's self-join holds the r^2 of its square.
 */
double
gms_skimmed_self_join(const GmsResidue *residue, const GmsCandidate *candidates, size_t count)
{
	double sum = residue->self_join;

	for (const GmsCandidate *key = candidates; key < candidates + count; key++)
	{
		double skimmed = (double) key->skimmed;
		double estimate = estimate_count(residue, key);

		/* Cutting off noise on one side only would add up to a bias over many light keys. */
		if (key->bounds.low == key->bounds.high)
			estimate = skimmed;
		sum += skimmed * (2 * estimate - skimmed);
	}
	return fmax(sum, 0);
}
