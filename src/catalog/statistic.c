#include "catalog/statistic.h"

#include "catalog/wire.h"
#include "core/statistic/sums.h"

static bool
holds_program(const char *family)
{
	return strncmp(family, STATISTIC_FAMILY_PREFIX, strlen(STATISTIC_FAMILY_PREFIX)) == 0;
}

GmsFormula *
statistic_compile(const char *family)
{
	GmsFormula *formula = family && holds_program(family)
							  ? gms_formula_compile(family + strlen(STATISTIC_FAMILY_PREFIX))
							  : NULL;

	if (!formula || formula->sample_count == 0)
		wire_report_malformed();
	return formula;
}

GmsFormula *
statistic_for(const Question *question)
{
	GmsFormula *formula = statistic_compile(question->program);

	if (question->shape.depth != 1 || question->shape.width != gms_sums_shape(formula).width)
		wire_report_malformed();
	return formula;
}

void
statistic_complete_spec(StreamDefinition *stream)
{
	GmsFormula *formula;

	if (stream->spec.kind != SUMMARY_STATISTIC && !holds_program(stream->family))
		return;
	formula = statistic_compile(stream->family);
	stream->spec.kind = SUMMARY_STATISTIC;
	stream->spec.program = stream->family;
	stream->spec.shape = gms_sums_shape(formula);
	gms_formula_free(formula);
}

StreamDefinition *
stream_with_sketch(StreamDefinition *stream)
{
	if (stream->spec.kind == SUMMARY_EVENTS)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("stream \"%s\" holds a pattern's events, not a sketch", stream->name));
	if (stream->spec.kind == SUMMARY_STATISTIC)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("stream \"%s\" holds a statistic's sums, not a sketch", stream->name));
	return stream;
}
