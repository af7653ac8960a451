#include "core/pattern/cutter.h"

#define MAX_CUTS 4

/* Each event of these types begins a gap, this long after its time. */
typedef struct Cut
{
	GmsMask types;
	int64_t shift;
} Cut;

/* One part of one epoch's plan, in one partition. */
typedef struct Review
{
	const GmsCutter *cutter;
	const GmsPattern *pattern;
	GmsPartition *partition;
	GmsPart part;
	int64_t epoch_start;
	int64_t epoch_end;
	Cut cuts[MAX_CUTS];
} Review;

/*
 * An event that ties with the position before belongs to the gap before, where it cannot follow it;
 * one that ties with the position after, to the gap after. The part's own events that come from
 * other sites than its sink each get an instant to themselves.
 */
static void
choose_cuts(Review *review, const GmsPlan *plan)
{
	const GmsPattern *pattern = review->pattern;
	GmsPart part = review->part;
	GmsMask strays = gms_pattern_types_between(pattern, part.first, part.last) & ~plan->everywhere;
	GmsMask before = part.first > 1 ? GMS_BIT(pattern->type[part.first - 1]) : 0;
	GmsMask after = part.last < pattern->length ? GMS_BIT(pattern->type[part.last + 1]) : 0;

	review->cuts[0] = (Cut){before | strays, 1};
	review->cuts[1] = (Cut){after | strays, 0};
	review->cuts[2] = (Cut){
		pattern->window && !before ? GMS_BIT(pattern->type[pattern->length]) : 0, -pattern->window};
	review->cuts[3] =
		(Cut){pattern->window && !after ? GMS_BIT(pattern->type[1]) : 0, pattern->window + 1};
}

/* The first cut after `time`, but no later than `limit`. */
static int64_t
next_cut(const Review *review, int64_t time, int64_t limit)
{
	for (const Cut *cut = review->cuts; cut < review->cuts + MAX_CUTS; cut++)
	{
		int64_t event =
			gms_track_next_of(&review->partition->track, cut->types, time + 1 - cut->shift);

		if (event < GMS_END)
			limit = gms_earlier(limit, event + cut->shift);
	}
	return limit;
}

/* The last cut at or before `time`, but no earlier than `limit`. */
static int64_t
previous_cut(const Review *review, int64_t time, int64_t limit)
{
	for (const Cut *cut = review->cuts; cut < review->cuts + MAX_CUTS; cut++)
	{
		int64_t event =
			gms_track_previous_of(&review->partition->track, cut->types, time - cut->shift);

		if (event > GMS_BEGINNING)
			limit = gms_later(limit, event + cut->shift);
	}
	return limit;
}

/*
 * The earliest time by which the positions from `first` to `last` may be matched, beginning at
 * `time`; or GMS_END. While a type is kept, it may occur at any instant.
 */
static int64_t
earliest_end(const Review *review, int first, int last, int64_t time)
{
	const GmsSchedule *schedule = review->cutter->schedule;

	for (int position = first; position <= last && time < GMS_END; position++)
	{
		GmsMask type = GMS_BIT(review->pattern->type[position]);
		int64_t from = time + (position > first);

		time = gms_track_next_of(&review->partition->track, type, from);
		for (size_t epoch = gms_schedule_find(schedule, from);
			 epoch < schedule->count && schedule->items[epoch].start < time; epoch++)
			if (schedule->items[epoch].plan.kept & type)
				time = gms_earlier(time, gms_later(from, schedule->items[epoch].start));
	}
	return time;
}

/* The mirror image: the latest time at which they may begin, to end by `time`; or GMS_BEGINNING. */
static int64_t
latest_start(const Review *review, int first, int last, int64_t time)
{
	const GmsSchedule *schedule = review->cutter->schedule;

	for (int position = last; position >= first && time > GMS_BEGINNING; position--)
	{
		GmsMask type = GMS_BIT(review->pattern->type[position]);
		int64_t until = time - (position < last);

		time = gms_track_previous_of(&review->partition->track, type, until);
		for (size_t after = gms_schedule_find(schedule, until) + 1;
			 after > 0 && gms_schedule_end_of(schedule, after - 1) > time; after--)
			if (schedule->items[after - 1].plan.kept & type)
				time = gms_later(time,
								 gms_earlier(until, gms_schedule_end_of(schedule, after - 1) - 1));
	}
	return time;
}

static bool
is_needed(const Review *review, int64_t start, int64_t end)
{
	const GmsPattern *pattern = review->pattern;
	GmsPart part = review->part;
	int64_t begun = part.first > 1 ? latest_start(review, 1, part.first - 1, start - 1) : end - 1;
	int64_t ended = part.last < pattern->length
						? earliest_end(review, part.last + 1, pattern->length, end)
						: start;

	return begun > GMS_BEGINNING && ended < GMS_END &&
		   (!pattern->window || ended - begun <= pattern->window);
}

static void
add_gap(const Review *review, int64_t start, int64_t end)
{
	gms_gaps_add(
		review->cutter->gaps, review->pattern,
		&(GmsGap){
			.partition = review->partition, .part = review->part, .start = start, .end = end});
}

/* Returns its end. */
static int64_t
split_at_cuts(const Review *review, GmsGap *gap)
{
	int64_t start = gap->start;
	int64_t end = gap->end;

	if (gap->is_listed || next_cut(review, start, end) == end)
		return end;
	review->cutter->retire(review->cutter->arg, gap);
	for (int64_t cut; start < end; start = cut)
	{
		cut = next_cut(review, start, end);
		add_gap(review, start, cut);
	}
	return end;
}

/* Looks at the gaps that hold any time from `first` to `last`. */
static void
review_stretch(const Review *review, int64_t first, int64_t last)
{
	int position = review->part.first;
	int64_t time = gms_later(first, review->epoch_start);

	while (time <= last && time < review->epoch_end)
	{
		GmsGap *gap = gms_gap_from(review->partition, position, time);
		int64_t start;

		if (gap && gap->start <= time)
		{
			time = split_at_cuts(review, gap);
			continue;
		}
		start = previous_cut(
			review, time,
			gms_later(review->epoch_start, gms_gaps_end_before(review->partition, position, time)));
		time = next_cut(review, time, gms_earlier(review->epoch_end, gap ? gap->start : GMS_END));
		if (is_needed(review, start, time))
			add_gap(review, start, time);
	}
}

/*
 * A new event matters to no gap that already had the whole rest of the pattern in between, nor to
 * one that has no rest at all, nor to one more than a window away.
 */
static void
review_part(const Review *review, int64_t first, int64_t last)
{
	const GmsPattern *pattern = review->pattern;
	GmsPart part = review->part;
	int64_t reach = pattern->window ? pattern->window : GMS_LONGEST_WINDOW;
	int64_t earliest = earliest_end(review, 1, part.first - 1, GMS_BEGINNING);
	int64_t latest = latest_start(review, part.last + 1, pattern->length, GMS_END);
	int64_t from =
		gms_later(latest_start(review, part.last + 1, pattern->length, first - 1), earliest);
	int64_t until = gms_earlier(earliest_end(review, 1, part.first - 1, last + 1), latest);

	review_stretch(review, gms_later(from, first - reach) - 1, gms_earlier(first, latest));
	review_stretch(review, first - 1, last + 1);
	review_stretch(review, gms_later(last, earliest), gms_earlier(until, last + reach) + 1);
	for (const Cut *cut = review->cuts + 2; cut < review->cuts + MAX_CUTS; cut++)
		if (cut->types)
			review_stretch(review, first + cut->shift - 1, last + cut->shift);
}

void
gms_cutter_review(const GmsCutter *cutter, GmsPartition *partition, int64_t first, int64_t last)
{
	const GmsSchedule *schedule = cutter->schedule;
	const GmsPattern *pattern = cutter->pattern;
	int64_t reach = 1 + (pattern->window ? pattern->window : GMS_LONGEST_WINDOW);

	for (size_t epoch = gms_schedule_find(schedule, first - reach);
		 epoch < schedule->count && schedule->items[epoch].start <= last + reach; epoch++)
	{
		const GmsPlan *plan = &schedule->items[epoch].plan;
		Review review = {.cutter = cutter,
						 .pattern = pattern,
						 .partition = partition,
						 .epoch_start = schedule->items[epoch].start,
						 .epoch_end = gms_schedule_end_of(schedule, epoch)};

		while (plan->kept && gms_plan_next_part(pattern, plan, &review.part))
			if (gms_part_is_kept(pattern, plan, review.part))
			{
				choose_cuts(&review, plan);
				review_part(&review, first, last);
			}
	}
}
