/*
 * A statistic is a stream whose key is a formula, and a monitor of the same name.
 *
 * Only the nodes can parse the formula, since they have the table. Each turns it into a program
 * (see core/statistic/formula.h), and gives that as its key family. So the check that all nodes
 * have one family also shows that they mean the same by the formula, and hands the coordinator the
 * program.
 */
#ifndef GMSKETCH_STATISTIC_H
#define GMSKETCH_STATISTIC_H

#include "catalog/definitions.h"
#include "core/statistic/formula.h"

#define STATISTIC_FAMILY_PREFIX "formula: "

/* Raises an error unless the family holds a sound program. */
extern GmsFormula *statistic_compile(const char *family);

/* The same for a question's program, which must also suit the question's shape. */
extern GmsFormula *statistic_for(const Question *question);

/* If the stream's family is a statistic's, fills in what its spec takes from that. */
extern void statistic_complete_spec(StreamDefinition *stream);

/* Raises an error for a statistic's stream, and returns any other. */
extern StreamDefinition *stream_with_sketch(StreamDefinition *stream);

#endif
