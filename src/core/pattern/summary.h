/*
 * State summaries. The summary of a stretch of time has an entry for each two states `from` < `to`:
 * the weight of the matches of positions from + 1 to `to` that lie wholly within the stretch.
 *
 * Summaries of successive stretches compose. An entry depends on no other position, so the block
 * of a summary between two states is the summary for the automaton of that part of the pattern.
 */
#ifndef GMS_SUMMARY_H
#define GMS_SUMMARY_H

#include "core/pattern/weight.h"

#define GMS_MAX_STATES (GMS_MAX_POSITIONS + 1)
#define GMS_MAX_ENTRIES (GMS_MAX_POSITIONS * GMS_MAX_STATES / 2)

typedef struct GmsSummary
{
	GmsMask reached_from[GMS_MAX_STATES]; /* both tell which entries are not zero */
	GmsMask leading_to[GMS_MAX_STATES];
	GmsNumber numbers[];
} GmsSummary;

/* A pattern, with the tables and the scratch space for working on its summaries. */
typedef struct GmsAutomaton
{
	GmsPattern pattern;
	int width;
	GmsMask positions_of[GMS_MAX_POSITIONS];
	uint8_t entry[GMS_MAX_STATES][GMS_MAX_STATES];
	uint8_t entry_from[GMS_MAX_ENTRIES];
	uint8_t entry_to[GMS_MAX_ENTRIES];
	GmsSummary *instant; /* empty between uses */
	void (*pause)(void); /* called now and then during long work, and need not return; or NULL */
} GmsAutomaton;

extern void gms_automaton_init(GmsAutomaton *automaton, const GmsPattern *pattern);
extern void gms_automaton_free(GmsAutomaton *automaton);

extern GmsSummary *gms_summary_create(const GmsAutomaton *automaton);
/* A smaller copy, of only the entries from state 0. It can be the earlier of two stretches. */
extern GmsSummary *gms_summary_copy_starts(const GmsAutomaton *automaton,
										   const GmsSummary *summary);
extern void gms_summary_clear(const GmsAutomaton *automaton, GmsSummary *summary);
/* Accepts NULL. */
extern void gms_summary_free(const GmsAutomaton *automaton, GmsSummary *summary);

/* Adds the matches of an entry that begin in the earlier stretch and end in the later one. */
extern void gms_summary_stitch(const GmsAutomaton *automaton, GmsNumber *target,
							   const GmsSummary *earlier, const GmsSummary *later, int from,
							   int to);

/* Adds those too that lie wholly in the later one. */
extern void gms_summary_add_ended(const GmsAutomaton *automaton, GmsNumber *target,
								  const GmsSummary *earlier, const GmsSummary *later, int from,
								  int to);

extern void gms_summary_append(const GmsAutomaton *automaton, GmsSummary *summary,
							   const GmsSummary *later);
extern void gms_summary_prepend(const GmsAutomaton *automaton, GmsSummary *summary,
								const GmsSummary *earlier);

static inline const GmsNumber *
gms_summary_entry(const GmsAutomaton *automaton, const GmsSummary *summary, int from, int to)
{
	return &summary->numbers[automaton->entry[from][to] * automaton->width];
}

/* For adding to an entry. */
static inline GmsNumber *
gms_summary_open_entry(const GmsAutomaton *automaton, GmsSummary *summary, int from, int to)
{
	summary->reached_from[from] |= GMS_BIT(to);
	summary->leading_to[to] |= GMS_BIT(from);
	return &summary->numbers[automaton->entry[from][to] * automaton->width];
}

/* Moves a weight into an entry, and leaves it zero. */
static inline void
gms_summary_absorb(const GmsAutomaton *automaton, GmsSummary *summary, int from, int to,
				   GmsNumber *weight)
{
	if (gms_number_is_zero(weight))
		return;
	gms_weight_add(&automaton->pattern, gms_summary_open_entry(automaton, summary, from, to),
				   weight);
	gms_weight_clear(&automaton->pattern, weight);
}

#endif
