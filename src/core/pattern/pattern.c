#include "core/pattern/pattern.h"

#include "core/pattern/tuning.h"

GmsPatternTuning gms_pattern_tuning = {
	.leaf_items = 128, .offered_events = 4096, .message_events = 262144};

GmsMask
gms_pattern_positions_of(const GmsPattern *pattern, int type)
{
	GmsMask positions = 0;

	for (int position = 1; position <= pattern->length; position++)
		if (pattern->type[position] == type)
			positions |= GMS_BIT(position);
	return positions;
}

GmsMask
gms_pattern_types_between(const GmsPattern *pattern, int first, int last)
{
	GmsMask types = 0;

	for (int position = first; position <= last; position++)
		types |= GMS_BIT(pattern->type[position]);
	return types;
}

void
gms_pattern_put(GmsBuffer *out, const GmsPattern *pattern)
{
	gms_put_varint(out, (uint64_t) pattern->length - 1);
	for (int position = 1; position <= pattern->length; position++)
		gms_put_varint(out, pattern->type[position]);
	gms_put_varint(out, pattern->repeated >> 1);
	gms_put_varint(out, pattern->aggregate);
	gms_put_varint(out, (uint64_t) pattern->measured_type);
	gms_put_varint(out, (uint64_t) pattern->window);
	gms_put_varint(out, pattern->partitioned);
}

GmsPattern
gms_pattern_get(GmsReader *in)
{
	GmsPattern pattern = {.length = 1 + (int) gms_get_bounded(in, GMS_MAX_POSITIONS - 1)};

	for (int position = 1; position <= pattern.length; position++)
	{
		pattern.type[position] = (uint8_t) gms_get_bounded(in, (uint64_t) pattern.type_count);
		pattern.type_count += pattern.type[position] == pattern.type_count;
	}
	pattern.repeated = (GmsMask) gms_get_bounded(in, GMS_BIT(pattern.length) - 1) << 1;
	pattern.aggregate = (GmsAggregate) gms_get_bounded(in, GMS_AGGREGATE_MAX);
	pattern.measured_type = (int) gms_get_bounded(in, (uint64_t) pattern.type_count - 1);
	pattern.window = (int64_t) gms_get_bounded(in, GMS_LONGEST_WINDOW);
	pattern.partitioned = gms_get_bounded(in, 1);
	return pattern;
}
