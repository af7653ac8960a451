/*
 * The coordinator's side of the published protocols: an exact copy of what each site last sent,
 * their total, and the total's row products. A mirror counts `growth` times in the total.
 */
#ifndef GMS_EXACT_MIRRORS_H
#define GMS_EXACT_MIRRORS_H

#include "core/protocol/band.h"
#include "core/protocol/method.h"
#include "core/protocol/wire.h"

typedef struct GmsExactMirror
{
	int64_t *counters;
	double squares[GMS_MAX_DEPTH]; /* each row's squared length, before growth */
	double growth;
	GmsDriftReceiver *receiver; /* while the site is attached */
} GmsExactMirror;

/* The sum of one counter over the mirrors is low + wraps * 2^64. */
typedef struct GmsExactSum
{
	int64_t low;
	int64_t wraps;
} GmsExactSum;

typedef struct GmsExactInput
{
	GmsExactMirror *mirrors; /* by site */
	GmsExactSum *sums;
	double *grown;	   /* what growth adds to the sums */
	double grown_wear; /* the lengths of all that has passed through `grown` */
	int64_t *drift;	   /* the one being read; otherwise zeros */
	uint32_t *changed; /* where it is not zero, row after row, perhaps twice */
	size_t changes;
	bool came_as_keys; /* the last drift read */
	GmsKeyList keys;
} GmsExactInput;

/* The function of a row is the product of its left and right sides. */
typedef struct GmsRowProducts
{
	double squares[2];
	double value;
} GmsRowProducts;

typedef struct GmsExactMirrors
{
	const GmsCoordinator *coordinator;
	GmsRows rows;
	size_t counters;
	GmsExactInput inputs[GMS_MAX_INPUTS];
	GmsKeyList keys;  /* room for reading */
	double *sides[2]; /* the total of input 0; and itself, that of input 1, or the constant */
	GmsRowProducts products[GMS_MAX_DEPTH]; /* current after gms_exact_mirrors_answer */
	double products_wear;					/* the size of the terms added since they were summed */
} GmsExactMirrors;

extern GmsExactMirrors *gms_exact_mirrors_create(const GmsCoordinator *coordinator);
extern void gms_exact_mirrors_destroy(GmsExactMirrors *mirrors);
extern void gms_exact_mirrors_attach(GmsExactMirrors *mirrors, int site);
extern void gms_exact_mirrors_detach(GmsExactMirrors *mirrors, int site);

/*
 * Reads the drifts of the inputs that have a bit in `inputs`, which must end the message, and adds
 * them to the mirrors, whose growth returns to 1. A joining site's replace the mirrors. Returns
 * false, with no mirror changed, if the message is bad.
 */
extern bool gms_exact_mirrors_receive(GmsExactMirrors *mirrors, int site, unsigned inputs,
									  GmsReader *in);
extern void gms_exact_mirrors_grow(GmsExactMirrors *mirrors, int site, int input, double growth);

/* The sum of the mirrors, without growth. Returns false unless all are site counters. */
extern bool gms_exact_mirrors_total(const GmsExactMirrors *mirrors, int input, int64_t *total);

/* The answer if no site had drifted. */
extern GmsAnswer gms_exact_mirrors_answer(GmsExactMirrors *mirrors);

/* The methods of a coordinator whose state starts with the pointer to its mirrors. */
extern void gms_exact_mirrors_recall(const GmsCoordinator *coordinator, int site, int input,
									 int64_t *counters);
extern void gms_exact_mirrors_assume(GmsCoordinator *coordinator, int site, int input,
									 const int64_t *counters);

#endif
