/*
 * The choice of each round's kind by its measured bytes for each change. The cheapest kind holds
 * the floor, and another is tried once the bytes sent since its last try dwarf what that wasted.
 */
#ifndef GMS_ROUND_POLICY_H
#define GMS_ROUND_POLICY_H

typedef enum GmsRoundKind
{
	GMS_ROUND_STREAMED,
	GMS_ROUND_RADIAL, /* the sites know only how far they may drift */
	GMS_ROUND_FULL,	  /* they know the reference */
	GMS_ROUND_KINDS
} GmsRoundKind;

typedef struct GmsKindRecord
{
	double bytes; /* of its recent rounds, the older ones counting less */
	double changes;
	double due; /* how many more bytes until it is tried */
	int losses; /* less its wins; each doubles that wait */
} GmsKindRecord;

typedef struct GmsRoundPolicy
{
	unsigned kinds; /* a bit for each that may be chosen */
	int sites;
	GmsRoundKind holder;
	GmsRoundKind next; /* the choice */
	bool is_warming;   /* the next round brings views up to date, and so is no fair sample */
	double trial_bytes;
	double trial_changes;
	GmsKindRecord records[GMS_ROUND_KINDS];
} GmsRoundPolicy;

extern GmsRoundPolicy gms_policy_create(unsigned kinds, int sites);
extern void gms_policy_learn(GmsRoundPolicy *policy, GmsRoundKind kind, double bytes,
							 double changes);
/* How many bytes until another kind is due. */
extern double gms_policy_patience(const GmsRoundPolicy *policy);

#endif
