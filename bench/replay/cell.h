/* One cell of the benchmark: a stream, its division among nodes, and the question asked of it. */
#ifndef REPLAY_CELL_H
#define REPLAY_CELL_H

#include "core/protocol/protocol.h"

/* Each field is the command-line setting of the same name; docs/protocols.md describes them. */
typedef struct Cell
{
	const char *function;
	const char *protocols;
	const char *data;
	const char *keys;
	const char *right_keys;
	const char *split;
	double nodes;
	double tolerance;
	double threshold;
	double depth;
	double width;
	double batch;
	double warmup;
	double give_up;
	double seed;
	double rows;
	double domain;
	double zipf;
	double shift;
	double window;
	double drift;
	double bursts;
	double busy;
	double low;
	double high;
} Cell;

/* Reads NAME=VALUE arguments over the defaults. */
extern Cell cell_parse(int count, char **arguments);

/* The problem, but for its protocol and constant. */
extern GmsProblem cell_problem(const Cell *cell);

[[noreturn]] extern void fail(const char *message, const char *subject);

#endif
