/*
 * The geometric method of Sharfman, Schuster and Keren, over sketches as in Athanasoglou's thesis.
 * The sum of k sites' vectors is the mean of the points reference + k * drift, so each site tests
 * the covering ball of its own point, and flushes when that leaves the zone.
 *
 * The coordinator then balances: it has more sites flush until the mean of their drifts is safe,
 * and gives each of them that mean as its slack. If too many are needed, the round ends.
 */
#ifndef GMS_GEOMETRIC_H
#define GMS_GEOMETRIC_H

#include "core/protocol/method.h"

/* These anchor the balls at the reference, and never stream by choice. */
extern const GmsSiteMethods gms_geometric_static_site;
extern const GmsCoordinatorMethods gms_geometric_static_coordinator;

/* These anchor them at the dynamic reference vector. */
extern const GmsSiteMethods gms_geometric_site;
extern const GmsCoordinatorMethods gms_geometric_dynamic_coordinator;
/* Not in the thesis: also streams for as long as rounds cost more. */
extern const GmsCoordinatorMethods gms_geometric_coordinator;

#endif
