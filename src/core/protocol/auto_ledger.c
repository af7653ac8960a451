#include "core/protocol/auto_ledger.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/protocol/auto_draft.h"

/* A plan leaves a margin of the tolerance unused, so that it lasts. */
#define FIRST_MARGIN 0.06
#define LEAST_MARGIN 0.02
#define MOST_MARGIN 0.5
/* What mending a plan that the value has outrun costs, in messages for each site. */
#define MENDING_MESSAGES 1.5
#define MOST_MARGIN_GROWTH 2.5

/* Costs are reviewed whenever they come to this many messages, and these for each site. */
#define REVIEW_MESSAGES 6.0
#define REVIEW_MESSAGES_A_SITE 0.5
#define PRESSURE_DECAY 0.95
/* What a plan is taken to cost, in messages for each site. */
#define PLAN_MESSAGES 1.2
/* A budget is raised only by this many levels or more. */
#define LEAST_RAISE 2
#define MOST_HALVINGS 8

void
gms_ledger_create(GmsLedger *ledger, const GmsCoordinator *coordinator)
{
	*ledger = (GmsLedger){.coordinator = coordinator, .margin = FIRST_MARGIN};
	ledger->accounts = gms_alloc((size_t) coordinator->sites * sizeof(GmsAccount));
}

void
gms_ledger_destroy(GmsLedger *ledger)
{
	gms_free(ledger->accounts);
}

void
gms_ledger_close(GmsLedger *ledger, int site)
{
	ledger->accounts[site] = (GmsAccount){0};
	ledger->sums_are_stale = true;
}

static const GmsTerms *
last_sent(const GmsAccount *account)
{
	return account->open_plans ? &account->plans[account->open_plans - 1] : &account->in_force;
}

static bool
lacks_references(const GmsAccount *account, const GmsTerms *terms)
{
	return memcmp(terms->references, account->wanted.references, sizeof terms->references) != 0;
}

static int
held_level(const GmsAccount *account, int budget)
{
	int level = account->in_force.levels[budget];

	for (int plan = 0; plan < account->open_plans; plan++)
		if (account->plans[plan].levels[budget] > level)
			level = account->plans[plan].levels[budget];
	return level > account->wanted.levels[budget] ? level : account->wanted.levels[budget];
}

static bool
holds_more_than(const GmsAccount *account, const GmsTerms *terms)
{
	for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
		if (held_level(account, budget) > terms->levels[budget])
			return true;
	return false;
}

static void
note_change(GmsLedger *ledger, GmsAccount *account)
{
	account->needs_report |= lacks_references(account, last_sent(account));
	account->plan_is_due = account->needs_report ||
						   memcmp(last_sent(account), &account->wanted, sizeof(GmsTerms)) != 0;
	ledger->sums_are_stale = true;
}

GmsHeading
gms_ledger_read(GmsLedger *ledger, GmsCoder *coder, int site)
{
	GmsAccount *account = &ledger->accounts[site];
	GmsHeading heading = {.is_first = !account->is_open, .terms = account->in_force};

	if (!heading.is_first)
		heading.plans_had =
			(int) gms_code_number(coder, &account->model.plans_had, 0, GMS_MAX_OPEN_PLANS);
	gms_coder_require(coder, heading.plans_had <= account->open_plans);
	if (heading.plans_had > 0 && !gms_coder_failed(coder))
		heading.terms = account->plans[heading.plans_had - 1];
	heading.is_prompted = heading.is_first || account->awaits_report ||
						  (heading.plans_had > 0 && holds_more_than(account, &heading.terms));
	gms_code_own_levels(coder, &account->model, ledger->coordinator->problem.function,
						heading.terms, &heading.terms);
	return heading;
}

void
gms_ledger_accept(GmsLedger *ledger, int site, const GmsHeading *heading)
{
	GmsAccount *account = &ledger->accounts[site];

	if (heading->is_first)
	{
		account->is_open = true;
		memcpy(account->model.last_plan.levels, heading->terms.levels,
			   sizeof heading->terms.levels);
		ledger->must_plan |= ledger->references[0] || ledger->references[1];
	}
	else if (heading->plans_had == 0 &&
			 memcmp(&account->in_force, &heading->terms, sizeof(GmsTerms)) == 0)
		return;
	account->in_force = heading->terms;
	account->open_plans -= heading->plans_had;
	memmove(account->plans, account->plans + heading->plans_had,
			(size_t) account->open_plans * sizeof(GmsTerms));
	account->awaits_report &= account->open_plans > 0;
	if (account->open_plans == 0 && !account->plan_is_due)
		account->wanted = account->in_force;
	note_change(ledger, account);
}

void
gms_ledger_charge(GmsLedger *ledger, int site, int budget, double cost)
{
	GmsAccount *account = &ledger->accounts[site];

	account->pressures.of[budget] +=
		cost * gms_effective_budget(budget, account->in_force.levels[budget]);
	ledger->spent += cost;
	ledger->spent_under_plan += cost;
}

GmsDemand
gms_ledger_demand(const GmsLedger *ledger)
{
	GmsDemand demand = {.present = ledger->wanted};

	for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
	{
		double root = 0;

		for (int site = 0; site < ledger->coordinator->sites; site++)
			root += sqrt(ledger->accounts[site].pressures.of[budget]);
		demand.pressures.of[budget] = root * root;
	}
	for (int site = 0; site < ledger->coordinator->sites; site++)
		demand.inertia += ledger->accounts[site].inertia;
	return demand;
}

bool
gms_ledger_reference_is_shared(const GmsLedger *ledger, int input)
{
	for (int site = 0; site < ledger->coordinator->sites; site++)
		if (ledger->accounts[site].is_open &&
			ledger->accounts[site].in_force.references[input] != ledger->references[input])
			return false;
	return true;
}

void
gms_ledger_change_reference(GmsLedger *ledger, int input, int slot, double growth)
{
	int budget = gms_budget(gms_other_input(ledger->coordinator->inputs, input), GMS_SCALAR);

	ledger->references[input] = (uint8_t) slot;
	ledger->must_plan = true;
	for (int site = 0; site < ledger->coordinator->sites; site++)
		ledger->accounts[site].pressures.of[budget] *= growth;
}

static void
refresh_sums(GmsLedger *ledger)
{
	unsigned in_use = gms_budgets_in_use(ledger->coordinator->problem.function);

	if (!ledger->sums_are_stale)
		return;
	ledger->sums_are_stale = false;
	ledger->wanted = ledger->held = (GmsBudgets){0};
	ledger->awaited = 0;
	for (int site = 0; site < ledger->coordinator->sites; site++)
	{
		const GmsAccount *account = &ledger->accounts[site];

		ledger->awaited += account->needs_report || lacks_references(account, &account->in_force);
		for (int budget = 0; in_use >> budget; budget++)
		{
			ledger->wanted.of[budget] += gms_level_value(account->wanted.levels[budget]);
			ledger->held.of[budget] += gms_level_value(held_level(account, budget));
		}
	}
}

static bool
is_worth_sending(const GmsAccount *account, const GmsTerms *terms)
{
	for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
	{
		int raise = terms->levels[budget] - account->wanted.levels[budget];

		if (raise < 0 || raise >= LEAST_RAISE || (raise > 0 && raise == terms->levels[budget]))
			return true;
	}
	return lacks_references(account, terms);
}

static void
adopt(GmsLedger *ledger, const GmsDraft *draft)
{
	for (int site = 0; site < ledger->coordinator->sites; site++)
	{
		GmsAccount *account = &ledger->accounts[site];

		if (account->is_open && is_worth_sending(account, &draft->terms[site]))
		{
			account->wanted = draft->terms[site];
			note_change(ledger, account);
		}
	}
	memcpy(ledger->gains, draft->gains, sizeof ledger->gains);
	ledger->must_plan = false;
	ledger->regret = 0;
	ledger->spent_under_plan = 0;
	refresh_sums(ledger);
}

/* The first draft fits unless rounding is in the way; budgets of zero always do. */
static void
replan(GmsLedger *ledger, const GmsView *view)
{
	for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++)
	{
		GmsDraft draft = gms_draft_plan(
			ledger, view, halvings < MOST_HALVINGS ? ldexp(1 - ledger->margin, -halvings) : 0);

		adopt(ledger, &draft);
		gms_free(draft.terms);
		if (gms_bound_value(view, &ledger->wanted).settled)
			return;
	}
}

static double
cost_under(const GmsAccount *account, const GmsTerms *terms)
{
	double cost = 0;

	for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
		if (account->pressures.of[budget] > 0)
			cost +=
				account->pressures.of[budget] / gms_effective_budget(budget, terms->levels[budget]);
	return cost;
}

/*
 * If a plan lasts in proportion to its margin and this one ends now, then the margin at which
 * mending plans costs as much as the tolerance left unused.
 */
static double
best_margin(const GmsLedger *ledger)
{
	double mending = MENDING_MESSAGES * GMS_MESSAGE_COST * ledger->coordinator->tracking;
	double margin = sqrt(ledger->margin * mending / (ledger->spent_under_plan + 1));

	return fmax(fmin(margin, fmin(MOST_MARGIN_GROWTH * ledger->margin, MOST_MARGIN)), LEAST_MARGIN);
}

/* A new plan pays once the reports that it would have spared come to what it costs. */
static bool
plan_pays(GmsLedger *ledger, const GmsView *view)
{
	GmsDraft draft = gms_draft_plan(ledger, view, 1 - fmin(ledger->margin, best_margin(ledger)));
	double present = 0;
	double possible = 0;

	for (int site = 0; site < ledger->coordinator->sites; site++)
	{
		GmsAccount *account = &ledger->accounts[site];

		present += cost_under(account, &account->wanted);
		possible += cost_under(account, &draft.terms[site]);
		for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
			account->pressures.of[budget] *= PRESSURE_DECAY;
	}
	gms_free(draft.terms);
	if (present > 0)
		ledger->regret = fmax(ledger->regret + ledger->spent * (1 - possible / present), 0);
	ledger->spent = 0;
	return ledger->regret > PLAN_MESSAGES * GMS_MESSAGE_COST * ledger->coordinator->tracking;
}

static bool
review_is_due(const GmsLedger *ledger)
{
	return ledger->spent > GMS_MESSAGE_COST * (REVIEW_MESSAGES + REVIEW_MESSAGES_A_SITE *
																	 ledger->coordinator->tracking);
}

/* Returns true if it has planned anew. */
static bool
review(GmsLedger *ledger, const GmsView *view, bool wanted_terms_fit)
{
	if (!wanted_terms_fit && !ledger->must_plan)
		ledger->margin = best_margin(ledger);
	else if (ledger->must_plan || (review_is_due(ledger) && plan_pays(ledger, view)))
		ledger->margin = fmin(ledger->margin, best_margin(ledger));
	else
		return false;
	replan(ledger, view);
	return true;
}

static void
ask_for_reports(GmsLedger *ledger)
{
	for (int site = 0; site < ledger->coordinator->sites; site++)
	{
		GmsAccount *account = &ledger->accounts[site];

		if (!account->awaits_report && !account->needs_report &&
			holds_more_than(account, &account->wanted))
		{
			account->needs_report = true;
			note_change(ledger, account);
		}
	}
}

GmsAnswer
gms_ledger_step(GmsLedger *ledger, const GmsView *view)
{
	const GmsCoordinator *coordinator = ledger->coordinator;
	GmsAnswer answer;

	refresh_sums(ledger);
	answer = gms_bound_value(view, &ledger->held);
	/* Until the first contributions are in, any plan would be for the wrong value. */
	if (coordinator->joining == 0 || coordinator->contributed == coordinator->sites)
	{
		if (review(ledger, view, answer.settled || gms_bound_value(view, &ledger->wanted).settled))
			answer = gms_bound_value(view, &ledger->held);
		if (!answer.settled)
			ask_for_reports(ledger);
	}
	answer.settled &= coordinator->joining == 0 && ledger->awaited == 0;
	return answer;
}

void
gms_ledger_write_plan(GmsLedger *ledger, GmsCoder *coder, int site)
{
	GmsAccount *account = &ledger->accounts[site];
	GmsPlan plan;

	account->awaits_report =
		gms_code_bit(coder, &account->model.wants_report,
					 account->needs_report || account->open_plans == GMS_MAX_OPEN_PLANS - 1);
	memcpy(plan.levels, account->wanted.levels, sizeof plan.levels);
	memcpy(plan.gains, ledger->gains, sizeof plan.gains);
	gms_code_plan(coder, &account->model, ledger->coordinator->problem.function, plan);
	account->plans[account->open_plans++] = account->wanted;
	account->needs_report = false;
	note_change(ledger, account);
}
