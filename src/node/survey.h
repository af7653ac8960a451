/* How a summary fits the catalogs now. Nothing here locks the user's tables. */
#ifndef GMSKETCH_SURVEY_H
#define GMSKETCH_SURVEY_H

#include "capture/leaf.h"

typedef struct Survey
{
	Summary *summary;
	Expression *expression;
	List *tables; /* the OIDs of its table and of all below that */
	List *leaves;
	ErrorData *problem; /* if set, there is no expression and there are no leaves */
} Survey;

/* The first raises an error where the second records a problem. */
extern Survey *survey_strictly(Summary *summary);
extern Survey *survey_leniently(Summary *summary);

/* Did the survey merely run into a change of the catalogs? */
extern bool survey_was_overtaken(const Survey *survey);

#endif
