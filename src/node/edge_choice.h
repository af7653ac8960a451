/* Choosing a histogram's edges, for the keys that it has and those that it is likely to get. */
#ifndef GMSKETCH_EDGE_CHOICE_H
#define GMSKETCH_EDGE_CHOICE_H

#include "node/histogram.h"

/* Uses up the keys. Where the outgrown histogram is fullest tells where they are heading. */
extern Edges edges_choose(Marks keys, const Histogram *outgrown);

#endif
