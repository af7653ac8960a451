/* A formula's value. Only roots, logarithms and the like round, until the result itself does. */
#ifndef GMS_VALUE_H
#define GMS_VALUE_H

#include "core/statistic/formula.h"

typedef struct GmsValue
{
	bool is_null;  /* as in SQL, and also where SQL would divide by zero or leave a domain */
	double number; /* NaN if it is NULL */
} GmsValue;

extern GmsValue gms_formula_value(const GmsFormula *formula, const int64_t *counters);

/* x ln x - x + 1, given x - 1. */
extern long double gms_divergence(long double excess);

#endif
