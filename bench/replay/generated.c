/* Generated rows: Zipf keys, which may drift, come in bursts, or favour one node. */
#include "stream.h"

#include "core/memory.h"

#include <math.h>

/* The part of each period between bursts that the burst fills, and its own key's part of that. */
#define BURST_DUTY 0.2
#define BURST_KEY_SHARE 0.5

typedef struct Generator
{
	const Cell *cell;
	uint64_t state;
	size_t domain;
	double *cumulative; /* the weight of the ranks up to each */
} Generator;

/* Uniform in [0, 1). */
static double
draw(Generator *generator)
{
	generator->state += 0x9e3779b97f4a7c15;
	return (double) (scramble(generator->state) >> 11) * 0x1p-53;
}

static int64_t
draw_rank(Generator *generator)
{
	double target = draw(generator) * generator->cumulative[generator->domain - 1];
	size_t first = 0;

	for (size_t span = generator->domain; span > 1; span -= span / 2)
		first += generator->cumulative[first + span / 2 - 1] <= target ? span / 2 : 0;
	return (int64_t) first;
}

static int32_t
draw_site(Generator *generator)
{
	const Cell *cell = generator->cell;

	return draw(generator) < cell->busy ? 0 : (int32_t) (draw(generator) * cell->nodes);
}

/* A burst falls on one node, and brings a key never seen before. */
static void
apply_burst(Generator *generator, double progress, Change *row)
{
	const Cell *cell = generator->cell;
	double period;

	if (modf(progress * cell->bursts, &period) < 1 - BURST_DUTY)
		return;
	row->site = (int32_t) (scramble((uint64_t) (period + cell->seed)) % (uint64_t) cell->nodes);
	if (draw(generator) < BURST_KEY_SHARE)
		row->key = (int64_t) (cell->domain + cell->shift + period);
}

void
generate_rows(Stream *stream, const Cell *cell)
{
	Generator generator = {cell, scramble(~(uint64_t) cell->seed), (size_t) cell->domain, NULL};
	bool is_join = cell_problem(cell).function == GMS_JOIN;
	double total = 0;

	generator.cumulative = gms_alloc(generator.domain * sizeof(double));
	for (size_t rank = 0; rank < generator.domain; rank++)
	{
		total += pow((double) rank + 1, -cell->zipf);
		generator.cumulative[rank] = total;
	}
	for (size_t i = 0; i < (size_t) cell->rows; i++)
	{
		double progress = (double) i / cell->rows;
		Change row = {.weight = 1};

		/* At each step of the drift a new key takes first place, and the rest move down. */
		row.key = draw_rank(&generator) - (int64_t) (progress * cell->drift);
		row.site = draw_site(&generator);
		if (is_join && draw(&generator) < 0.5)
		{
			row.input = 1;
			row.key += (int64_t) cell->shift;
		}
		apply_burst(&generator, progress, &row);
		stream_append(stream, row);
	}
	gms_free(generator.cumulative);
}
