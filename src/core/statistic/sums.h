/*
 * A formula's sums as a vector of counters, which is stored and sent as a sketch of one row is.
 *
 * First come the samples' counts of rows, and then their counts of values that are not finite. The
 * limbs follow, place by place, so that those in use stand close together.
 */
#ifndef GMS_SUMS_H
#define GMS_SUMS_H

#include "core/statistic/addend.h"
#include "core/statistic/formula.h"

#define GMS_MAX_ROW_UPDATES (GMS_MOMENTS * GMS_PLACES)

extern GmsShape gms_sums_shape(const GmsFormula *formula);

/*
 * Writes what one row of the sample adds to the counters, and returns how many updates that takes.
 * `values` are its x and y, in the sample's radix; those that no sum needs are not read.
 */
extern int gms_sums_of_row(const GmsFormula *formula, int sample, const GmsAddend *values,
						   GmsUpdate *updates);

/* Writes each sum, as if every x and y were less by its pivot. `pivots` has a place for each sum.
 */
extern void gms_sums_read(const GmsFormula *formula, const int64_t *counters, const double *pivots,
						  GmsRatio *sums);

/* Makes the limbs small, and keeps the sums. */
extern void gms_sums_carry(const GmsFormula *formula, int64_t *counters);

#endif
