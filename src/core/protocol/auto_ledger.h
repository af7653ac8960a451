/*
 * The coordinator's side of the terms: what each site has promised, what it should promise, and
 * when a change is worth its messages. Only the promises bear on the guarantee; the rest is thrift.
 */
#ifndef GMS_AUTO_LEDGER_H
#define GMS_AUTO_LEDGER_H

#include "core/protocol/auto_bounds.h"

/* What a message is taken to cost beyond its own bytes. */
#define GMS_MESSAGE_COST 16.0

typedef struct GmsAccount
{
	bool is_open;		/* the site is tracking */
	bool needs_report;	/* the next plan must ask for one */
	bool awaits_report; /* the last plan did, and no other may follow until it comes */
	bool plan_is_due;	/* `wanted` is unsent, or needs_report is set */
	int open_plans;		/* those sent since the terms in force */
	GmsTerms in_force;	/* as of the last report */
	GmsTerms plans[GMS_MAX_OPEN_PLANS];
	GmsTerms wanted;
	GmsBudgets pressures; /* recent cost times budget: the cost is taken to fall as 1 / budget */
	double inertia;		  /* what it costs, once, to divide a residue budget by e */
	GmsTermsModel model;
} GmsAccount;

typedef struct GmsLedger
{
	const GmsCoordinator *coordinator;
	GmsAccount *accounts;
	uint8_t references[GMS_MAX_INPUTS]; /* the slots that every site should hold */
	int16_t gains[GMS_MAX_BUDGETS];
	bool must_plan;
	double margin; /* the part of the tolerance that a plan leaves unused */
	double spent_under_plan;
	double spent;  /* since the last review */
	double regret; /* what a new plan would have saved since the last one */

	/* Sums over the accounts. A site holds the loosest terms that it may be obeying. */
	bool sums_are_stale;
	GmsBudgets wanted;
	GmsBudgets held;
	int awaited;
} GmsLedger;

/* How a report begins. */
typedef struct GmsHeading
{
	bool is_first;
	bool is_prompted; /* a plan may have caused the report, and not the data */
	int plans_had;
	GmsTerms terms; /* those that the rest of the report is written under */
} GmsHeading;

extern void gms_ledger_create(GmsLedger *ledger, const GmsCoordinator *coordinator);
extern void gms_ledger_destroy(GmsLedger *ledger);
extern void gms_ledger_close(GmsLedger *ledger, int site);

extern GmsHeading gms_ledger_read(GmsLedger *ledger, GmsCoder *coder, int site);
extern void gms_ledger_accept(GmsLedger *ledger, int site, const GmsHeading *heading);
extern void gms_ledger_charge(GmsLedger *ledger, int site, int budget, double cost);
extern GmsDemand gms_ledger_demand(const GmsLedger *ledger);

/* Has every site `input`'s current reference, and so given up the one before? */
extern bool gms_ledger_reference_is_shared(const GmsLedger *ledger, int input);
/* `growth` is the new reference's scale over the old one's, or 0 if there was none. */
extern void gms_ledger_change_reference(GmsLedger *ledger, int input, int slot, double growth);

/* Plans if that is needed or pays. The bounds mean nothing unless the answer is settled. */
extern GmsAnswer gms_ledger_step(GmsLedger *ledger, const GmsView *view);

/* Starts a plan. Its caller adds the references in which `wanted` differs from `in_force`. */
extern void gms_ledger_write_plan(GmsLedger *ledger, GmsCoder *coder, int site);

static inline bool
gms_ledger_has_plan(const GmsLedger *ledger, int site)
{
	return ledger->accounts[site].plan_is_due && !ledger->accounts[site].awaits_report;
}

#endif
