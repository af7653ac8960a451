/*
 * An adaptive binary range coder. A coder either writes or reads, through the same calls: each
 * takes the value to write, ignores it when reading, and returns the value that was coded. So one
 * function states a format for both ends.
 */
#ifndef GMS_CODER_H
#define GMS_CODER_H

#include "core/bytes.h"

#define GMS_MODELLED_LENGTHS 16

/* A model learns the odds of what it codes. A zeroed one knows nothing yet. */
typedef uint16_t GmsBitModel;

typedef struct GmsNumberModel
{
	GmsBitModel is_longer[GMS_MODELLED_LENGTHS];
	GmsBitModel second_bit[GMS_MODELLED_LENGTHS];
	GmsBitModel is_negative;
} GmsNumberModel;

typedef struct GmsCoder
{
	uint64_t low;
	uint64_t high;
	uint64_t window; /* when reading, the next eight bytes */
	size_t shifted;	 /* how many bytes are behind `low` and `high` */
	GmsBuffer *out;
	GmsReader *in;
} GmsCoder;

extern GmsCoder gms_coder_writing(GmsBuffer *out);
extern GmsCoder gms_coder_reading(GmsReader *in);
/* Ends the code on a whole byte, so that anything may follow. Returns false after bad input. */
extern bool gms_coder_finish(GmsCoder *coder);

extern bool gms_code_bit(GmsCoder *coder, GmsBitModel *model, bool bit);
/* The low `count` bits, up to 64, at even odds. */
extern uint64_t gms_code_raw(GmsCoder *coder, uint64_t bits, int count);

/* A value read that is further from zero than `most` fails the reader. `most` is below 2^63. */
extern uint64_t gms_code_number(GmsCoder *coder, GmsNumberModel *model, uint64_t value,
								uint64_t most);
extern int64_t gms_code_signed(GmsCoder *coder, GmsNumberModel *model, int64_t value,
							   uint64_t most);
extern int64_t gms_code_nonzero(GmsCoder *coder, GmsNumberModel *model, int64_t value,
								uint64_t most);

static inline bool
gms_coder_failed(const GmsCoder *coder)
{
	return coder->in && coder->in->failed;
}

/* Fails the reader unless `condition` holds. */
static inline void
gms_coder_require(GmsCoder *coder, bool condition)
{
	if (coder->in && !condition)
		coder->in->failed = true;
}

static inline int
gms_bit_length(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static inline uint64_t
gms_magnitude(int64_t value)
{
	return value < 0 ? 0 - (uint64_t) value : (uint64_t) value;
}

#endif
