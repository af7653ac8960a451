/*
 * Each kernel is plain C, written once and compiled for each instruction set. The order of every
 * floating-point operation is fixed by the source, so all paths give the same bits.
 */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O3", "fp-contract=off")
#endif

#include "core/vector.h"

#include <string.h>

#define KERNEL static inline __attribute__((always_inline))
#define DOT_LANES 16
#define SIGN_BIT (UINT64_C(1) << 63)

typedef enum Operation
{
	ADD,
	SUBTRACT,
	REPLACE
} Operation;

/* Modulo 2^64. The result's sign bit is set on overflow. */
KERNEL uint64_t
accumulate(int64_t *target, int64_t value, Operation operation)
{
	bool subtract = operation == SUBTRACT;
	uint64_t old = operation == REPLACE ? 0 : (uint64_t) *target;
	uint64_t change = (uint64_t) value;
	uint64_t result = subtract ? old - change : old + change;

	*target = (int64_t) result;
	return (old ^ result) & (subtract ? old ^ change : change ^ result);
}

KERNEL bool
combine(int64_t *target, const int64_t *source, size_t count, Operation operation)
{
	uint64_t overflow = 0;

	for (size_t i = 0; i < count; i++)
		overflow |= accumulate(&target[i], source[i], operation);
	return !(overflow & SIGN_BIT);
}

KERNEL double
double_from_bits(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof value);
	return value;
}

/* Equals a cast, which AVX2 lacks: each half becomes the mantissa of a power of two, exactly. */
KERNEL double
to_double(int64_t value)
{
	uint64_t biased = (uint64_t) value ^ SIGN_BIT;
	double high = double_from_bits((biased >> 32) | UINT64_C(0x4530000000000000));
	double low = double_from_bits((biased & UINT32_MAX) | UINT64_C(0x4330000000000000));

	return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
}

KERNEL double
dot(const int64_t *left, const int64_t *right, size_t count)
{
	double lanes[DOT_LANES] = {0};
	double sum = 0;
	size_t done = 0;

	for (; done + DOT_LANES <= count; done += DOT_LANES)
	{
#pragma GCC unroll 1
		for (size_t lane = 0; lane < DOT_LANES; lane++)
			lanes[lane] += to_double(left[done + lane]) * to_double(right[done + lane]);
	}
	for (size_t lane = 0; lane < DOT_LANES; lane++)
		sum += lanes[lane];
	for (; done < count; done++)
		sum += to_double(left[done]) * to_double(right[done]);
	return sum;
}

KERNEL size_t
count_nonzero(const int64_t *counters, size_t count)
{
	size_t nonzero = 0;

	for (size_t i = 0; i < count; i++)
		nonzero += counters[i] != 0;
	return nonzero;
}

/* Copies a little-endian integer to or from a native one. */
KERNEL void
copy_integer(void *target, const void *source, size_t size)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	memcpy(target, source, size);
#else
	for (size_t i = 0; i < size; i++)
		((uint8_t *) target)[i] = ((const uint8_t *) source)[size - 1 - i];
#endif
}

KERNEL size_t
packed_size(const int64_t *counters, size_t count)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < count; i++)
		bits |= gms_zigzag(counters[i]);
	if (bits > UINT16_MAX)
		return bits > UINT32_MAX ? 8 : 4;
	return bits > UINT8_MAX ? 2 : bits > 0;
}

#define PACK_AS(type)                                                                              \
	for (size_t i = 0; i < count; i++)                                                             \
	copy_integer(out + 1 + i * sizeof(type), &(type){(type) counters[i]}, sizeof(type))

KERNEL size_t
pack_block(uint8_t *restrict out, const int64_t *restrict counters, size_t count)
{
	size_t size = packed_size(counters, count);

	out[0] = (uint8_t) size;
	if (size == 1)
		PACK_AS(int8_t);
	else if (size == 2)
		PACK_AS(int16_t);
	else if (size == 4)
		PACK_AS(int32_t);
	else if (size == 8)
		PACK_AS(int64_t);
	return 1 + size * count;
}

KERNEL void
pack(GmsBuffer *out, const int64_t *counters, size_t count)
{
	const size_t most = 1 + GMS_PACKED_BLOCK * sizeof(int64_t);

	for (; count >= GMS_PACKED_BLOCK; count -= GMS_PACKED_BLOCK, counters += GMS_PACKED_BLOCK)
		out->length += pack_block(gms_buffer_reserve(out, most), counters, GMS_PACKED_BLOCK);
	if (count > 0)
		out->length += pack_block(gms_buffer_reserve(out, most), counters, count);
}

#define ADD_AS(type)                                                                               \
	for (size_t i = 0; i < count; i++)                                                             \
	{                                                                                              \
		type value;                                                                                \
                                                                                                   \
		copy_integer(&value, bytes + i * sizeof value, sizeof value);                              \
		overflow |= accumulate(&target[i], value, operation);                                      \
	}

KERNEL uint64_t
add_block(int64_t *restrict target, GmsReader *in, size_t count, Operation operation)
{
	size_t size = gms_get_byte(in);
	const uint8_t *restrict bytes = gms_get_bytes(in, size * count);
	uint64_t overflow = 0;

	if (operation == REPLACE && size == 0)
		memset(target, 0, count * sizeof(int64_t));
	if (!bytes || size == 0)
		return 0;
	if (size == 1)
		ADD_AS(int8_t)
	else if (size == 2)
		ADD_AS(int16_t)
	else if (size == 4)
		ADD_AS(int32_t)
	else if (size == 8)
		ADD_AS(int64_t)
	else
		gms_reader_fail(in);
	return overflow;
}

KERNEL bool
add_packed(int64_t *target, GmsReader *in, size_t count, Operation operation)
{
	uint64_t overflow = 0;

	for (; count >= GMS_PACKED_BLOCK; count -= GMS_PACKED_BLOCK, target += GMS_PACKED_BLOCK)
		overflow |= add_block(target, in, GMS_PACKED_BLOCK, operation);
	if (count > 0)
		overflow |= add_block(target, in, count, operation);
	return !(overflow & SIGN_BIT);
}

typedef struct Kernels
{
	bool (*combine)(int64_t *target, const int64_t *source, size_t count, Operation operation);
	double (*dot)(const int64_t *left, const int64_t *right, size_t count);
	size_t (*count_nonzero)(const int64_t *counters, size_t count);
	void (*pack)(GmsBuffer *out, const int64_t *counters, size_t count);
	bool (*add_packed)(int64_t *target, GmsReader *in, size_t count, Operation operation);
} Kernels;

/* NOLINTBEGIN(bugprone-macro-parentheses): attributes cannot stand in parentheses */
#define DEFINE_KERNELS(path, attributes)                                                           \
	static attributes bool path##_combine(int64_t *target, const int64_t *source, size_t count,    \
										  Operation operation)                                     \
	{                                                                                              \
		return operation == ADD ? combine(target, source, count, ADD)                              \
								: combine(target, source, count, SUBTRACT);                        \
	}                                                                                              \
	static attributes double path##_dot(const int64_t *left, const int64_t *right, size_t count)   \
	{                                                                                              \
		return dot(left, right, count);                                                            \
	}                                                                                              \
	static attributes size_t path##_count_nonzero(const int64_t *counters, size_t count)           \
	{                                                                                              \
		return count_nonzero(counters, count);                                                     \
	}                                                                                              \
	static attributes void path##_pack(GmsBuffer *out, const int64_t *counters, size_t count)      \
	{                                                                                              \
		pack(out, counters, count);                                                                \
	}                                                                                              \
	static attributes bool path##_add_packed(int64_t *target, GmsReader *in, size_t count,         \
											 Operation operation)                                  \
	{                                                                                              \
		if (operation == REPLACE)                                                                  \
			return add_packed(target, in, count, REPLACE);                                         \
		return operation == ADD ? add_packed(target, in, count, ADD)                               \
								: add_packed(target, in, count, SUBTRACT);                         \
	}                                                                                              \
	static const Kernels path = {path##_combine, path##_dot, path##_count_nonzero, path##_pack,    \
								 path##_add_packed}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_KERNELS(portable, );
#ifdef __x86_64__
DEFINE_KERNELS(avx2, __attribute__((target("avx2"))));
DEFINE_KERNELS(avx512, __attribute__((target("avx512f,avx512bw,avx512vl"))));
#endif

static const Kernels *chosen_kernels;

static const Kernels *
supported_kernels(GmsVectorPath path)
{
#ifdef __x86_64__
	if (path == GMS_VECTOR_AVX2 && __builtin_cpu_supports("avx2"))
		return &avx2;
	if (path == GMS_VECTOR_AVX512 && __builtin_cpu_supports("avx512bw") &&
		__builtin_cpu_supports("avx512vl"))
		return &avx512;
#endif
	return path == GMS_VECTOR_PORTABLE ? &portable : NULL;
}

bool
gms_vector_use(GmsVectorPath path)
{
	const Kernels *supported = supported_kernels(path);

	if (supported)
		chosen_kernels = supported;
	return supported != NULL;
}

static const Kernels *
kernels(void)
{
	for (int path = GMS_VECTOR_PATHS - 1; !chosen_kernels; path--)
		gms_vector_use((GmsVectorPath) path);
	return chosen_kernels;
}

bool
gms_vector_add(int64_t *target, const int64_t *source, size_t count)
{
	return kernels()->combine(target, source, count, ADD);
}

bool
gms_vector_subtract(int64_t *target, const int64_t *source, size_t count)
{
	return kernels()->combine(target, source, count, SUBTRACT);
}

double
gms_vector_dot(const int64_t *left, const int64_t *right, size_t count)
{
	return kernels()->dot(left, right, count);
}

size_t
gms_vector_count_nonzero(const int64_t *counters, size_t count)
{
	return kernels()->count_nonzero(counters, count);
}

void
gms_vector_pack(GmsBuffer *out, const int64_t *counters, size_t count)
{
	kernels()->pack(out, counters, count);
}

bool
gms_vector_add_packed(int64_t *target, GmsReader *in, size_t count, int sign)
{
	return kernels()->add_packed(target, in, count, sign < 0 ? SUBTRACT : ADD);
}

void
gms_vector_unpack(int64_t *target, GmsReader *in, size_t count)
{
	kernels()->add_packed(target, in, count, REPLACE);
}
