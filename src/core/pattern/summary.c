#include "core/pattern/summary.h"

void
gms_automaton_init(GmsAutomaton *automaton, const GmsPattern *pattern)
{
	uint8_t entries = 0;

	*automaton = (GmsAutomaton){.pattern = *pattern, .width = gms_weight_width(pattern)};
	for (int type = 0; type < pattern->type_count; type++)
		automaton->positions_of[type] = gms_pattern_positions_of(pattern, type);
	for (int from = 0; from < pattern->length; from++)
		for (int to = from + 1; to <= pattern->length; to++)
		{
			automaton->entry_from[entries] = (uint8_t) from;
			automaton->entry_to[entries] = (uint8_t) to;
			automaton->entry[from][to] = entries++;
		}
	automaton->instant = gms_summary_create(automaton);
}

void
gms_automaton_free(GmsAutomaton *automaton)
{
	gms_summary_free(automaton, automaton->instant);
}

static GmsSummary *
allocate(const GmsAutomaton *automaton, int entries)
{
	return gms_alloc(sizeof(GmsSummary) +
					 (size_t) (entries * automaton->width) * sizeof(GmsNumber));
}

GmsSummary *
gms_summary_create(const GmsAutomaton *automaton)
{
	return allocate(automaton, automaton->pattern.length * (automaton->pattern.length + 1) / 2);
}

GmsSummary *
gms_summary_copy_starts(const GmsAutomaton *automaton, const GmsSummary *summary)
{
	GmsSummary *copy = allocate(automaton, automaton->pattern.length);

	for (GmsMask states = summary->reached_from[0]; states; states &= states - 1)
		gms_weight_add(&automaton->pattern,
					   gms_summary_open_entry(automaton, copy, 0, gms_lowest_bit(states)),
					   gms_summary_entry(automaton, summary, 0, gms_lowest_bit(states)));
	return copy;
}

void
gms_summary_clear(const GmsAutomaton *automaton, GmsSummary *summary)
{
	for (int from = 0; from < automaton->pattern.length; from++)
	{
		for (GmsMask states = summary->reached_from[from]; states; states &= states - 1)
			gms_weight_clear(&automaton->pattern, gms_summary_open_entry(automaton, summary, from,
																		 gms_lowest_bit(states)));
		summary->reached_from[from] = 0;
	}
	for (int to = 1; to <= automaton->pattern.length; to++)
		summary->leading_to[to] = 0;
}

void
gms_summary_free(const GmsAutomaton *automaton, GmsSummary *summary)
{
	if (summary)
		gms_summary_clear(automaton, summary);
	gms_free(summary);
}

/* From the state that it reached, a match goes on to the next position, or repeats its last. */
void
gms_summary_stitch(const GmsAutomaton *automaton, GmsNumber *target, const GmsSummary *earlier,
				   const GmsSummary *later, int from, int to)
{
	for (int repeats = 0; repeats <= 1; repeats++)
	{
		GmsMask states = earlier->reached_from[from] & later->leading_to[to] << repeats;

		if (repeats)
			states &= automaton->pattern.repeated;
		for (; states; states &= states - 1)
		{
			int state = gms_lowest_bit(states);

			gms_weight_add_product(&automaton->pattern, target,
								   gms_summary_entry(automaton, earlier, from, state),
								   gms_summary_entry(automaton, later, state - repeats, to));
		}
	}
}

void
gms_summary_add_ended(const GmsAutomaton *automaton, GmsNumber *target, const GmsSummary *earlier,
					  const GmsSummary *later, int from, int to)
{
	gms_summary_stitch(automaton, target, earlier, later, from, to);
	if (later->leading_to[to] & GMS_BIT(from))
		gms_weight_add(&automaton->pattern, target, gms_summary_entry(automaton, later, from, to));
}

/* The order is such that no entry is read after it has changed; likewise below. */
void
gms_summary_append(const GmsAutomaton *automaton, GmsSummary *summary, const GmsSummary *later)
{
	GmsWeight gain = {0};

	for (int to = automaton->pattern.length; to > 0; to--)
		for (int from = 0; later->leading_to[to] && from < to; from++)
		{
			gms_summary_add_ended(automaton, gain.numbers, summary, later, from, to);
			gms_summary_absorb(automaton, summary, from, to, gain.numbers);
		}
}

void
gms_summary_prepend(const GmsAutomaton *automaton, GmsSummary *summary, const GmsSummary *earlier)
{
	GmsWeight gain = {0};

	for (int from = 0; from < automaton->pattern.length; from++)
		for (int to = from + 1; earlier->reached_from[from] && to <= automaton->pattern.length;
			 to++)
		{
			gms_summary_stitch(automaton, gain.numbers, earlier, summary, from, to);
			if (earlier->reached_from[from] & GMS_BIT(to))
				gms_weight_add(&automaton->pattern, gain.numbers,
							   gms_summary_entry(automaton, earlier, from, to));
			gms_summary_absorb(automaton, summary, from, to, gain.numbers);
		}
}
