/*
 * Estimates joins over many seeds, with pins and with a plain sketch of the same memory.
 *
 * It reads lines of "join side node key count", in the order of the joins; one with no side 1 is a
 * self-join. For each join and seed it prints "join seed pins estimate low high plain".
 */
#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "join_trial.h"

#define MAX_LINE 200
#define MOST_NODES 256

static void
fail(const char *problem)
{
	(void) fprintf(stderr, "trials: %s\n", problem);
	exit(2);
}

static int64_t
read_number(char **text, int64_t least, int64_t most)
{
	const char *start = *text;
	int64_t number = strtoll(start, text, 10);

	if (*text == start || number < least || number > most)
		fail("a number is missing or out of range");
	return number;
}

static void
add_key(Join *join, char *fields)
{
	JoinSide *side = &join->sides[read_number(&fields, 0, 1)];
	KeyCount key = {.node = (int) read_number(&fields, 0, MOST_NODES - 1)};

	key.key = read_number(&fields, INT64_MIN, INT64_MAX);
	key.count = read_number(&fields, 0, INT32_MAX);
	if ((side->count & (side->count + 1)) == 0)
		side->keys = gms_realloc(side->keys, 2 * (side->count + 1) * sizeof key);
	side->keys[side->count++] = key;
	if (side != join->sides)
		join->function = GMS_JOIN;
	if (key.node >= join->nodes)
		join->nodes = key.node + 1;
}

static void
run_trials(int64_t number, Join *join, int seeds)
{
	for (int seed = 0; join->nodes > 0 && seed < seeds; seed++)
	{
		GmsShape used;
		GmsInterval pinned =
			trial_with_pins(join, (GmsShape){GMS_DEFAULT_DEPTH, GMS_DEFAULT_WIDTH, 0}, seed, &used);

		printf("%lld\t%d\t%d\t%.17g\t%.17g\t%.17g\t%.17g\n", (long long) number, seed, used.pinned,
			   pinned.estimate, pinned.low, pinned.high,
			   trial_in_same_memory(join, used, seed).estimate);
	}
	for (int i = 0; i < GMS_MAX_INPUTS; i++)
		gms_free(join->sides[i].keys);
	*join = (Join){0};
}

int
main(int argc, char **argv)
{
	char line[MAX_LINE];
	Join join = {0};
	int64_t number = 0;
	int seeds;

	if (argc != 2)
		fail("usage: trials SEEDS <KEYS");
	seeds = (int) read_number(&argv[1], 1, INT32_MAX);
	while (fgets(line, sizeof line, stdin))
	{
		char *fields = line;
		int64_t next = read_number(&fields, 0, INT64_MAX);

		if (next != number)
			run_trials(number, &join, seeds);
		number = next;
		add_key(&join, fields);
	}
	run_trials(number, &join, seeds);
	return 0;
}
