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

/* A view or foreign table of that name is how a coordinator commonly reaches the nodes' rows. */
static inline bool
error_is_lack_of_table(const ErrorData *error)
{
	return error && (error->sqlerrcode == ERRCODE_UNDEFINED_TABLE ||
					 error->sqlerrcode == ERRCODE_WRONG_OBJECT_TYPE);
}

/* False if the table was counted once and is gone, or if any partition of it holds rows here. */
extern bool survey_lacks_table(const Survey *survey);

#endif
