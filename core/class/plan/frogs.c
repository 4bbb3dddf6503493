// SPDX-License-Identifier: Apache-2.0
/*
 * The shuffled frog leaping algorithm. A frog is a plan. Each iteration ranks
 * the frogs and deals them into memeplexes like cards, so that memeplex i is
 * frogs[i], frogs[i + MEMEPLEXES] and so on. In each, the worst frog leaps
 * towards the memeplex's best, failing that towards the best of all, and
 * failing that gives way to a random frog.
 *
 * Nothing ever replaces frogs[0] but a better plan, so it is always the answer.
 */
#include "core/class/plan/solver.h"

#define MEMEPLEXES 4
#define FROGS	   (5 * MEMEPLEXES)
#define LEAPS	   4 /* in each memeplex, between shuffles */
#define ELITE	   MEMEPLEXES /* the best of each */
#define PATIENCE   50 /* iterations without gain that make a frog stagnant */
#define SEEDS	   2
#define SEED_SHARE 0.25

struct frog {
	uint32_t *plan;
	double makespan;
	uint64_t born; /* the iteration that made this plan */
};

/**
 * struct pond - the state of a search
 * @descent: NULL without local search.
 * @trial:   A candidate, which changes places with the frog that it beats.
 */
struct pond {
	struct lm_solver *sv;
	struct lm_descent *descent;
	struct frog frogs[FROGS];
	struct frog trial;
	uint64_t iteration;
};

static void rate(struct pond *pond, struct frog *frog)
{
	frog->makespan = lm_solver_makespan(pond->sv, frog->plan);
	frog->born = pond->iteration;
}

static void randomize(struct pond *pond, struct frog *frog)
{
	struct lm_solver *sv = pond->sv;

	for (uint32_t task = 0; task < sv->tasks; task++)
		frog->plan[task] = lm_solver_below(sv, sv->machines);
	rate(pond, frog);
}

static void exchange(struct frog *a, struct frog *b)
{
	struct frog was = *a;

	*a = *b;
	*b = was;
}

/* Sorts every @stride-th frog from @first. Stable, so that runs repeat. */
static void rank(struct frog *frogs, int first, int stride)
{
	for (int i = first + stride; i < FROGS; i += stride) {
		for (int j = i; j > first; j -= stride) {
			if (frogs[j].makespan >= frogs[j - stride].makespan)
				break;
			exchange(&frogs[j], &frogs[j - stride]);
		}
	}
}

/* Machines have no order, so part of the way is part of the tasks. */
static void aim_trial(struct pond *pond, const struct frog *from,
		      const struct frog *to)
{
	struct lm_solver *sv = pond->sv;
	uint32_t reach = lm_solver_random(sv);

	for (uint32_t task = 0; task < sv->tasks; task++) {
		uint32_t here = from->plan[task], there = to->plan[task];

		pond->trial.plan[task] = lm_solver_random(sv) < reach ? there :
									here;
	}
}

static bool adopt_trial(struct pond *pond, struct frog *frog)
{
	if (pond->trial.makespan >= frog->makespan)
		return false;
	exchange(frog, &pond->trial);
	return true;
}

/* To land on the leader fails too, or the pond would fill with its copies. */
static bool leap(struct pond *pond, struct frog *frog,
		 const struct frog *leader)
{
	aim_trial(pond, frog, leader);
	rate(pond, &pond->trial);
	return pond->trial.makespan != leader->makespan &&
	       adopt_trial(pond, frog);
}

static void evolve_memeplex(struct pond *pond, int first)
{
	struct frog *worst = &pond->frogs[FROGS - MEMEPLEXES + first];

	for (int i = 0; i < LEAPS && !pond->sv->late; i++) {
		if (!leap(pond, worst, &pond->frogs[first]) &&
		    !leap(pond, worst, &pond->frogs[0]))
			randomize(pond, worst);
		rank(pond->frogs, first, MEMEPLEXES);
	}
}

/* Local search: by turns from the best frog, and from between two elite. */
static void evolve_elite(struct pond *pond)
{
	uint32_t choice = pond->iteration % 2 ? ELITE : 1;
	struct frog *frog = &pond->frogs[lm_solver_below(pond->sv, choice)];
	struct frog *mate = &pond->frogs[lm_solver_below(pond->sv, choice)];

	aim_trial(pond, frog, mate);
	lm_descent_run(pond->descent, pond->trial.plan);
	rate(pond, &pond->trial);
	adopt_trial(pond, frog);
	rank(pond->frogs, 0, 1);
}

static void renew_stagnant(struct pond *pond)
{
	for (int i = 1; i < FROGS; i++)
		if (pond->iteration - pond->frogs[i].born >= PATIENCE)
			randomize(pond, &pond->frogs[i]);
	rank(pond->frogs, 0, 1);
}

/* Return: whether the caller wants another. */
static bool iterate(struct pond *pond, const struct lm_plan_opts *opts)
{
	if (pond->descent)
		evolve_elite(pond);
	for (int i = 0; i < MEMEPLEXES; i++)
		evolve_memeplex(pond, i);
	rank(pond->frogs, 0, 1);
	if (!(opts->flags & LM_PLAN_NO_RENEWAL))
		renew_stagnant(pond);
	pond->iteration++;
	return (!opts->progress ||
		opts->progress(opts->progress_ctx, pond->iteration,
			       pond->frogs[0].makespan)) &&
	       pond->iteration != opts->iterations;
}

/* A seed takes quadratic time, so each gets only a share of the budget. */
static int seed(struct pond *pond, const struct lm_plan_opts *opts)
{
	for (int i = 0; i < SEEDS; i++) {
		struct frog *frog = &pond->frogs[i];

		lm_solver_allow(pond->sv, opts->seconds * SEED_SHARE * (i + 1));
		if (lm_greedy_plan(pond->sv,
				   i ? LM_PLAN_MAX_MIN : LM_PLAN_MIN_MIN,
				   frog->plan) == -ENOMEM)
			return -ENOMEM;
		rate(pond, frog);
	}
	lm_solver_allow(pond->sv, opts->seconds);
	return 0;
}

int lm_frogs_plan(struct lm_solver *sv, const struct lm_plan_opts *opts,
		  uint32_t *plan)
{
	bool seeding = !(opts->flags & LM_PLAN_NO_SEEDING);
	size_t plan_size = sv->tasks * sizeof(*plan);
	struct pond pond = { .sv = sv };

	pond.trial.plan = lm_heap_alloc(&sv->heap, plan_size);
	for (int i = 0; i < FROGS; i++)
		pond.frogs[i].plan = lm_heap_alloc(&sv->heap, plan_size);
	if (!(opts->flags & LM_PLAN_NO_LOCAL_SEARCH))
		pond.descent = lm_descent_create(sv);
	if (sv->heap.failed || (seeding && seed(&pond, opts)))
		return -ENOMEM;
	for (int i = seeding ? SEEDS : 0; i < FROGS; i++)
		randomize(&pond, &pond.frogs[i]);
	rank(pond.frogs, 0, 1);
	while (!sv->late && iterate(&pond, opts))
		;
	memcpy(plan, pond.frogs[0].plan, plan_size);
	return 0;
}
