/*
 * A pattern is a stream whose summary is its events, and a monitor of the same name. The stream's
 * key is `partition_by`.
 */
#ifndef GMSKETCH_PATTERN_H
#define GMSKETCH_PATTERN_H

#include "catalog/spec.h"
#include "core/pattern/pattern.h"
#include "core/protocol/protocol.h"

#define UNPARTITIONED_KEY "true"

typedef enum PatternField
{
	PATTERN_TEXT,
	PATTERN_TYPE_COLUMN,
	PATTERN_TIME_COLUMN,
	PATTERN_FIELDS
} PatternField;

/* Raises an error that points at its place in the text. */
extern GmsSyntax pattern_compile(const Spec *spec);

extern GmsProblem pattern_problem(const GmsPattern *pattern);

#endif
