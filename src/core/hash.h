/* The hash of canonical key bytes: XXH3, seeded. Every result is part of the stored format. */
#ifndef GMS_HASH_H
#define GMS_HASH_H

#include <stddef.h>
#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t
gms_little_endian(uint64_t value)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	return __builtin_bswap64(value);
#else
	return value;
#endif
}

static inline uint64_t
gms_hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes, size, seed);
}

/* Flattened, so that knowing the length leaves only a few instructions of XXH3. */
static inline __attribute__((flatten)) uint64_t
gms_hash_word(uint64_t word, uint64_t seed)
{
	word = gms_little_endian(word);
	return gms_hash_bytes(&word, sizeof word, seed);
}

/* Also extends the hash of a sequence by one element. */
static inline __attribute__((flatten)) uint64_t
gms_hash_pair(uint64_t first, uint64_t second, uint64_t seed)
{
	uint64_t words[2] = {gms_little_endian(first), gms_little_endian(second)};

	return gms_hash_bytes(words, sizeof words, seed);
}

/* XXH3 barely mixes its seed into short input, so neighbouring seeds are scattered first. */
static inline uint64_t
gms_hash_seed(int64_t seed)
{
	return gms_hash_word((uint64_t) seed, 0);
}

#endif
