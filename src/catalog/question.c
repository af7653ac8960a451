#include "catalog/question.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "catalog/pattern.h"
#include "catalog/statistic.h"
#include "catalog/wire.h"
#include "core/answer.h"
#include "core/statistic/rounds.h"
#include "type/key.h"

void
question_put(GmsBuffer *out, const Question *question)
{
	wire_put_text(out, question->protocol);
	gms_put_varint(out, question->function);
	gms_put_double(out, question->tolerance);
	wire_put_shape(out, question->shape);
	gms_put_varint(out, question->shape.pinned);
	gms_put_signed(out, question->seed);
	gms_put_signed(out, question->low);
	gms_put_signed(out, question->high);
	if (question->function == GMS_STATISTIC)
		wire_put_text(out, question->program);
	if (question->function == GMS_PATTERN)
		gms_pattern_put(out, &question->pattern);
}

Question
question_get(GmsReader *in)
{
	Question question = {0};

	question.protocol = wire_get_required_text(in);
	question.function = (GmsFunction) gms_get_bounded(in, GMS_PATTERN);
	question.tolerance = gms_get_double(in);
	question.shape = wire_get_shape(in);
	question.shape.pinned = (int) gms_get_bounded(in, question.shape.width - 1);
	question.seed = gms_get_signed(in);
	question.low = gms_get_signed(in);
	question.high = gms_get_signed(in);
	if (question.function == GMS_STATISTIC)
		question.program = wire_get_required_text(in);
	if (question.function == GMS_PATTERN)
		question.pattern = gms_pattern_get(in);
	in->failed |= question.function == GMS_COUNT && gms_shape_counters(question.shape) != 1;
	return question;
}

static const GmsProtocol *
find_protocol(const Question *question)
{
	return question->program ? gms_statistic_protocol_find(question->protocol)
							 : gms_protocol_find(question->protocol);
}

static char *
protocol_names(const Question *question)
{
	const char *(*name)(int) = question->program ? gms_statistic_protocol_name : gms_protocol_name;
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; name(i); i++)
		appendStringInfo(&names, "%s'%s'", i > 0 ? ", " : "", name(i));
	return names.data;
}

void
question_check(const Question *question)
{
	if (!find_protocol(question))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown protocol \"%s\"", question->protocol),
				errhint("The protocols are %s.", protocol_names(question)));
	if (question->only_alerts && !gms_protocol_can_move_thresholds(find_protocol(question)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("protocol \"%s\" needs a tolerance", question->protocol),
				errhint("The default protocol can watch alerts alone."));
	if (!(question->tolerance > 0 && question->tolerance < 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("tolerance must be above 0 and below 1, not %g", question->tolerance));
	if (question->low <= question->high &&
		(uint64) question->high - (uint64) question->low >= MAX_SKETCHED_RANGE)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("method 'sketch' takes a range of at most %d integers", MAX_SKETCHED_RANGE),
				errhint("The default method has no such limit."));
}

static KeyHasher *
integer_hasher(int64 seed)
{
	return key_hasher_create(1, &(Oid){INT8OID}, &(int32){-1}, &(Oid){InvalidOid}, seed);
}

const char *
sketched_range_family(void)
{
	return key_hasher_family(integer_hasher(0));
}

static int64 *
sketch_of_range(const Question *question)
{
	int64 *counters = palloc0(gms_shape_counters(question->shape) * sizeof(int64));
	KeyHasher *hasher = integer_hasher(question->seed);

	for (int64 key = question->low; key <= question->high; key++)
	{
		GmsUpdate update = {.weight = 1};

		key_hash(hasher, &(Datum){Int64GetDatum(key)}, &(bool){false}, &update.hash);
		gms_sketch_update(counters, question->shape, &update, 1);
		if (key == PG_INT64_MAX)
			break;
	}
	return counters;
}

GmsProblem
question_problem(const Question *question)
{
	if (question->function == GMS_PATTERN)
		return pattern_problem(&question->pattern);
	question_check(question);
	return (GmsProblem){.protocol = find_protocol(question),
						.formula = question->program ? statistic_for(question) : NULL,
						.function = question->function,
						.shape = question->shape,
						.tolerance = question->tolerance,
						.constant =
							question->function == GMS_LINEAR ? sketch_of_range(question) : NULL};
}

double
problem_constant_size(const GmsProblem *problem)
{
	return problem->constant ? gms_join_size(problem->constant, problem->constant, problem->shape)
							 : 0;
}

GmsInterval
problem_interval(const GmsProblem *problem, const GmsAnswer *answer, double constant_size,
				 bool has_weights)
{
	GmsInterval interval = gms_answer_interval(problem, answer, constant_size, CONFIDENCE);

	return has_weights || problem->formula || problem->pattern ? interval
															   : gms_interval_of_count(interval);
}

GmsInterval
problem_fresh_interval(const GmsProblem *problem, const int64 *const *inputs, bool has_weights)
{
	GmsAnswer answer = gms_exact_answer(problem, inputs);

	return problem_interval(problem, &answer, problem_constant_size(problem), has_weights);
}
