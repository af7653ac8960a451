/* Estimating given keys' counts from a sketch, with the heavy ones taken out of each other's way.
 */
#ifndef GMS_SKIM_H
#define GMS_SKIM_H

#include "core/census.h"
#include "core/estimate.h"

typedef struct GmsCandidate
{
	uint64_t hash;
	GmsCountBounds bounds;
	int64_t skimmed; /* what has been subtracted from the sketch for it */
	bool estimated;	 /* some of that came from the sketch itself */
} GmsCandidate;

/* A sketch less its candidates' `skimmed`, and the self-join size of that. */
typedef struct GmsResidue
{
	const int64_t *counters;
	GmsShape shape;
	double self_join;
} GmsResidue;

/* Turns the counters into the residue. The candidates are distinct, the likeliest first. */
extern GmsResidue gms_skim(int64_t *counters, GmsShape shape, GmsCandidate *candidates,
						   size_t count);

/* Both stay within the candidate's bounds. */
extern double gms_skimmed_estimate(const GmsResidue *residue, const GmsCandidate *candidate);
extern GmsInterval gms_skimmed_count(const GmsResidue *residue, const GmsCandidate *candidate,
									 double confidence);

/* The self-join size of the sketch as it was before skimming. */
extern double gms_skimmed_self_join(const GmsResidue *residue, const GmsCandidate *candidates,
									size_t count);

#endif
