/*
 * The push protocol of Cormode and Garofalakis. Both ends predict a site's vector to be a multiple,
 * its growth, of the one last sent. The site stays silent while each of its rows is within a part,
 * the slack, of the predicted row's length from the prediction.
 *
 * The paper's growth follows a clock. Here time is logical, and passes only when the site sends a
 * tick, so a stream that falls silent leaves its prediction where it is.
 *
 * The paper's slack bounds the error of a self-join only in expectation, and that of a join only
 * against the self-join sizes. So the coordinator bounds the value from the slack, and lowers the
 * slack for as long as the tolerance needs it.
 *
 * Up:   a header, each ticking input's signed number of ticks, each reporting input's drift.
 * Down: a level, which the next header acknowledges. No other is sent until then.
 */
#ifndef GMS_PUSH_H
#define GMS_PUSH_H

#include <math.h>

#include "core/protocol/method.h"

/* The header has a bit for each input that reports, and one for each that ticks. */
#define GMS_PUSH_INPUT_BITS 3U
#define GMS_PUSH_TICK_SHIFT 2
#define GMS_PUSH_ACKNOWLEDGES 16U

/* The slack halves with every so many levels. At the last, which a site starts at, it is zero. */
#define GMS_PUSH_OCTAVE 16
#define GMS_PUSH_EXACT_LEVEL (24 * GMS_PUSH_OCTAVE)

/* A tick adds this part of the slack to the growth, which stays within these limits. */
#define GMS_PUSH_TICK 0.125
#define GMS_PUSH_MIN_GROWTH 0.25
#define GMS_PUSH_MAX_GROWTH 64.0

extern const GmsSiteMethods gms_push_site;
extern const GmsSiteMethods gms_push_static_site;
extern const GmsCoordinatorMethods gms_push_coordinator;
/* Not in the paper: raises the slack above the paper's, when the bounds allow it. */
extern const GmsCoordinatorMethods gms_push_wide_coordinator;

/* Level 0 is twice the part by which a length may change before its square leaves the tolerance. */
static inline double
gms_push_slack(const GmsProblem *problem, int level)
{
	double widest = problem->only_thresholds ? 1 : 2 - 2 / sqrt(1 + problem->tolerance);

	return level == GMS_PUSH_EXACT_LEVEL ? 0 : widest * exp2(-(double) level / GMS_PUSH_OCTAVE);
}

#endif
