/* Turning a statistic's parsed formula into a program, and the expressions that its rows supply. */
#ifndef GMSKETCH_FORMULA_PARSE_H
#define GMSKETCH_FORMULA_PARSE_H

#include "capture/expression.h"

/*
 * Sets the expression's family, `sample_widths` and keys. Each sample has that many keys in turn,
 * and takes the rows in which none of them is NULL. Raises an error for what cannot be kept
 * current.
 */
extern void formula_translate(Expression *expression, Node *tree);

#endif
