#include "core/protocol/coder.h"

/* A bit model holds the odds of a 1 in 4096ths, less a half, above a count of its uses. */
#define ODDS_BITS 12
#define EVEN_ODDS (1 << (ODDS_BITS - 1))
#define LEAST_ODDS 8
#define USE_BITS 4
#define MOST_USES ((1 << USE_BITS) - 1)

#define BELOW_TOP_BYTE ((UINT64_C(1) << 56) - 1)
#define LEAST_RANGE (UINT64_C(1) << 32)
#define RAW_CHUNK_BITS 16

/* How far a model moves towards a bit, in 256ths, by its uses so far. */
static const uint8_t learning_rates[MOST_USES + 1] = {112, 80, 60, 48, 40, 34, 29, 25,
													  22,  19, 16, 14, 12, 10, 8,  5};

static uint8_t
byte_at(const GmsReader *in, size_t place)
{
	return place < gms_remaining(in) ? in->next[place] : 0;
}

GmsCoder
gms_coder_writing(GmsBuffer *out)
{
	return (GmsCoder){.high = UINT64_MAX, .out = out};
}

GmsCoder
gms_coder_reading(GmsReader *in)
{
	GmsCoder coder = {.high = UINT64_MAX, .in = in};

	for (size_t i = 0; i < sizeof coder.window; i++)
		coder.window = coder.window << 8 | byte_at(in, i);
	return coder;
}

static void
shift_byte(GmsCoder *coder)
{
	if (coder->in)
	{
		coder->window =
			coder->window << 8 | byte_at(coder->in, coder->shifted + sizeof coder->window);
		gms_coder_require(coder, coder->shifted < gms_remaining(coder->in));
	}
	else
		gms_put_byte(coder->out, (uint8_t) (coder->low >> 56));
	coder->shifted++;
	coder->low <<= 8;
	coder->high = coder->high << 8 | 0xff;
}

/* A narrow range across a byte's boundary gives up its upper part, so that nothing carries. */
static inline void
widen_range(GmsCoder *coder)
{
	while ((coder->low ^ coder->high) <= BELOW_TOP_BYTE || coder->high - coder->low < LEAST_RANGE)
	{
		if ((coder->low ^ coder->high) > BELOW_TOP_BYTE)
			coder->high = coder->low | BELOW_TOP_BYTE;
		shift_byte(coder);
	}
}

bool
gms_coder_finish(GmsCoder *coder)
{
	int bytes = 0;
	uint64_t free_bits = UINT64_MAX;
	uint64_t start = 0;

	/* The fewest bytes that stay within the range, whatever follows them. */
	while (start < coder->low || (start | free_bits) > coder->high)
	{
		bytes++;
		free_bits >>= 8;
		start = (coder->low + free_bits) & ~free_bits;
	}
	if (coder->in)
	{
		gms_coder_require(coder, (coder->window & ~free_bits) == start);
		gms_get_bytes(coder->in, coder->shifted + (size_t) bytes);
	}
	else
		for (int i = 0; i < bytes; i++)
			gms_put_byte(coder->out, (uint8_t) (start >> (56 - 8 * i)));
	return !gms_coder_failed(coder);
}

bool
gms_code_bit(GmsCoder *coder, GmsBitModel *model, bool bit)
{
	unsigned odds = (unsigned) (*model >> USE_BITS) ^ EVEN_ODDS;
	unsigned uses = *model & MOST_USES;
	uint64_t split = coder->low + ((coder->high - coder->low) >> ODDS_BITS) * odds;

	if (coder->in)
		bit = coder->window <= split;
	if (bit)
	{
		coder->high = split;
		odds += ((2 * EVEN_ODDS - LEAST_ODDS - odds) * learning_rates[uses] + 255) >> 8;
	}
	else
	{
		coder->low = split + 1;
		odds -= ((odds - LEAST_ODDS) * learning_rates[uses] + 255) >> 8;
	}
	*model = (GmsBitModel) ((odds ^ EVEN_ODDS) << USE_BITS | (uses + (uses < MOST_USES)));
	widen_range(coder);
	return bit;
}

uint64_t
gms_code_raw(GmsCoder *coder, uint64_t bits, int count)
{
	uint64_t coded = 0;

	for (int done = 0; done < count; done += RAW_CHUNK_BITS)
	{
		int size = count - done < RAW_CHUNK_BITS ? count - done : RAW_CHUNK_BITS;
		uint64_t share = (coder->high - coder->low) >> size;
		uint64_t chunk = coder->in ? (coder->window - coder->low) / share : bits >> done;

		chunk &= (UINT64_C(1) << size) - 1;
		coder->low += chunk * share;
		coder->high = coder->low + share - 1;
		widen_range(coder);
		coded |= chunk << done;
	}
	return coded;
}

static int
length_context(int length)
{
	return length < GMS_MODELLED_LENGTHS ? length : GMS_MODELLED_LENGTHS - 1;
}

/* Elias gamma of value + 1, with learnt odds for its length and its second bit. */
uint64_t
gms_code_number(GmsCoder *coder, GmsNumberModel *model, uint64_t value, uint64_t most)
{
	int wanted = gms_bit_length(value + 1) - 1;
	int longest = gms_bit_length(most + 1) - 1;
	int length = 0;
	uint64_t coded = 1;

	while (length < longest &&
		   gms_code_bit(coder, &model->is_longer[length_context(length)], length < wanted))
		length++;
	if (length > 0)
	{
		coded = 2 + gms_code_bit(coder, &model->second_bit[length_context(length)],
								 (value + 1) >> (length - 1) & 1);
		coded = coded << (length - 1) | gms_code_raw(coder, value + 1, length - 1);
	}
	gms_coder_require(coder, coded - 1 <= most);
	return gms_coder_failed(coder) ? 0 : coded - 1;
}

static int64_t
code_sign(GmsCoder *coder, GmsNumberModel *model, int64_t value, uint64_t magnitude)
{
	if (magnitude > 0 && gms_code_bit(coder, &model->is_negative, value < 0))
		return -(int64_t) magnitude;
	return (int64_t) magnitude;
}

int64_t
gms_code_signed(GmsCoder *coder, GmsNumberModel *model, int64_t value, uint64_t most)
{
	return code_sign(coder, model, value,
					 gms_code_number(coder, model, gms_magnitude(value), most));
}

int64_t
gms_code_nonzero(GmsCoder *coder, GmsNumberModel *model, int64_t value, uint64_t most)
{
	return code_sign(coder, model, value,
					 gms_code_number(coder, model, gms_magnitude(value) - 1, most - 1) + 1);
}
