/* A sketch of one row can serve as a plain vector, if the hash of each update is chosen to suit. */
#ifndef GMS_COLUMN_HASH_H
#define GMS_COLUMN_HASH_H

#include <stdint.h>

/* The inverse of gms_row_multipliers[0], modulo 2^64. */
#define GMS_FIRST_ROW_INVERSE UINT64_C(0xb5985b5898ba94f)

/* The hash whose cell in the first row is this column, with a sign of 1. */
static inline uint64_t
gms_hash_of_column(int column, int width)
{
	uint64_t fraction = (((uint64_t) column << 32) + (uint64_t) width - 1) / (uint64_t) width;

	return (fraction << 32) * GMS_FIRST_ROW_INVERSE;
}

#endif
