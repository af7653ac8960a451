/*
 * A pattern, and its language: SEQ(A, B+, C) [WITHIN interval] COUNT, or SUM(B.column) and so on.
 *
 * Its positions are numbered from 1, and state n of its automaton means that n of them are matched.
 */
#ifndef GMS_PATTERN_H
#define GMS_PATTERN_H

#include "core/bytes.h"

#define GMS_MAX_POSITIONS 16

/* The values are sent between servers. */
typedef enum GmsAggregate
{
	GMS_AGGREGATE_COUNT,
	GMS_AGGREGATE_SUM,
	GMS_AGGREGATE_AVG,
	GMS_AGGREGATE_MIN,
	GMS_AGGREGATE_MAX
} GmsAggregate;

/* A set of types, positions or states: one bit for each. */
typedef uint32_t GmsMask;

#define GMS_BIT(number) ((GmsMask) 1 << (number))
#define GMS_LONGEST_WINDOW (INT64_C(1) << 62)

/* No sequence of events fits in two ways: of adjacent positions of one type, only the last repeats.
 */
typedef struct GmsPattern
{
	int length;
	int type_count;						 /* types are numbered as they first appear */
	uint8_t type[GMS_MAX_POSITIONS + 1]; /* of each position */
	GmsMask repeated;					 /* the positions under + */
	GmsAggregate aggregate;
	int measured_type; /* the one whose column is aggregated */
	int64_t window;	   /* 0 if there is none */
	bool partitioned;  /* if not, every event's key is 0 */
} GmsPattern;

/* The host reads the interval, and fills in the pattern's `window` and `partitioned`. */
typedef struct GmsSyntax
{
	GmsPattern pattern;
	char *names[GMS_MAX_POSITIONS]; /* of the types */
	char *interval;					/* NULL if there is none, like the column */
	size_t interval_place;
	char *column; /* as it was written */
	const char *error;
	size_t error_place;
	bool is_too_long; /* the error is that */
} GmsSyntax;

/* Returns false, and sets `error`, for bad text. The result is to be freed either way. */
extern bool gms_pattern_parse(const char *text, GmsSyntax *syntax);
extern void gms_syntax_free(GmsSyntax *syntax);

/* Can a type of this name be written without quotes? */
extern bool gms_pattern_is_bare_name(const char *name);

extern void gms_pattern_put(GmsBuffer *out, const GmsPattern *pattern);
extern GmsPattern gms_pattern_get(GmsReader *in);

extern GmsMask gms_pattern_positions_of(const GmsPattern *pattern, int type);
extern GmsMask gms_pattern_types_between(const GmsPattern *pattern, int first, int last);

static inline bool
gms_pattern_seeks_extreme(const GmsPattern *pattern)
{
	return pattern->aggregate >= GMS_AGGREGATE_MIN;
}

static inline int
gms_lowest_bit(GmsMask mask)
{
	return __builtin_ctz(mask);
}

#endif
