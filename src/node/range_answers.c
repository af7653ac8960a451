#include "node/range_answers.h"

#include "utils/guc.h"

#include "node/range_count.h"

/* What a node has without scanning. */
typedef struct KeptHistogram
{
	const Count *count;
	bool is_ready;
	Histogram histogram;
} KeptHistogram;

/* Only a key that is wrongly marked IMMUTABLE can leave fewer rows than none. */
static bool
is_plausible(const Histogram *histogram)
{
	for (int i = 0; i < HISTOGRAM_WIDTH; i++)
		if (histogram->buckets[i] < 0)
			return false;
	return rows_before(histogram->buckets, 2 * histogram->edges.count + 1) == histogram->rows;
}

static KeptHistogram
read_kept(Summary *summary, ScanObserver keep_alive)
{
	KeptHistogram kept = {0};
	Count *count;

	if (summary->spec->kind != SUMMARY_HISTOGRAM)
		wire_report_malformed();
	count = read_count(summary, keep_alive);
	kept.count = count;
	kept.histogram = (Histogram){edges_of(count->survey->expression), delta_vector(&count->sum),
								 (int64) count->sum.totals[TOTAL_WEIGHT], 0};
	kept.is_ready = count_status(count).state == STATE_READY && is_plausible(&kept.histogram);
	return kept;
}

static bool
is_tolerable(int64 doubt, const Histogram *histogram)
{
	return (double) doubt <= RANGE_ERROR_SHARE * (double) histogram->rows;
}

/* The key's type may have changed since the histogram was read, so the scan decides the order. */
static KeyPart *
begin_collecting(const Expression *expression, void *collector)
{
	*(Collector **) collector = collector_create(expression->order);
	return collector_intake(*(Collector **) collector);
}

static Marks
scan_marks(const KeptHistogram *kept, ScanObserver keep_alive)
{
	Collector *collector = NULL;

	scan_summary_keys(kept->count, begin_collecting, &collector, keep_alive);
	return collector_finish(collector);
}

static Bound
get_end(GmsReader *request)
{
	Bound end;

	end.value = wire_get_text(request);
	end.type = wire_get_text(request);
	return end;
}

/* As in a query of the caller's, whose time zone and date style give the ends their meaning. */
static RowCount
count_between(const Histogram *histogram, const Spec *asked)
{
	int level = spec_apply_settings(asked);
	RowCount count = key_range_count(
		key_range_parse(histogram->edges.order, &asked->low, &asked->high), histogram);

	AtEOXact_GUC(false, level);
	return count;
}

void
put_range_count(GmsBuffer *reply, GmsReader *request, bool is_local, ScanObserver keep_alive)
{
	Summary *summary = summary_get(request, is_local, &(uint64){0});
	Spec asked = {0};
	KeptHistogram kept;
	RowCount count;

	for (int i = 0; i < list_length(summary->spec->settings); i++)
		asked.settings = lappend(asked.settings, wire_get_required_text(request));
	asked.low = get_end(request);
	asked.high = get_end(request);
	wire_check_finished(request);

	/* Even if it is not ready, so that a bad end is refused before any scan. */
	kept = read_kept(summary, keep_alive);
	count = count_between(&kept.histogram, &asked);
	if (!kept.is_ready || !is_tolerable(count.most - count.least, &kept.histogram))
	{
		Marks marks = scan_marks(&kept, keep_alive);

		kept.histogram = histogram_of_marks(&marks);
		count = count_between(&kept.histogram, &asked);
	}
	gms_put_varint(reply, kept.histogram.edges.order->type);
	gms_put_varint(reply, count.least);
	gms_put_varint(reply, count.guess - count.least);
	gms_put_varint(reply, count.most - count.guess);
}

void
put_ranks(GmsBuffer *reply, Summary *summary, ScanObserver keep_alive)
{
	KeptHistogram kept = read_kept(summary, keep_alive);
	const int64 *buckets = kept.histogram.buckets;
	Marks list;

	if (kept.is_ready && is_tolerable(buckets[fullest_gap(buckets)], &kept.histogram))
		list = histogram_marks(&kept.histogram);
	else
	{
		list = scan_marks(&kept, keep_alive);
		marks_thin(&list, MAX_EDGES);
	}
	gms_put_varint(reply, list.order->type);
	for (const Mark *mark = list.marks; mark < list.marks + list.count; mark++)
		if (mark->rows > 0)
		{
			gms_put_varint(reply, mark->rows);
			ordered_put(reply, list.order, mark->key);
		}
}
