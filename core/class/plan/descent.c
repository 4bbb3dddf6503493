// SPDX-License-Identifier: Apache-2.0
/*
 * Local search for the elite frogs.
 *
 * The makespan itself is a poor guide: only the busiest machine affects it, and
 * a change that saves time elsewhere earns nothing. So tasks are moved and
 * swapped to lower a smooth cost, the sum over the machines of
 *
 *	softness * price * over + stiffness * max(over, 0)^2
 *
 * where "over" is the load less the level: the mean load, weighted by price.
 * The first term sends a task where its time is cheapest, and the second evens
 * the loads. A walk goes in stages from soft to hard. After each, a machine
 * above the level gets dearer and one below it cheaper. As in the method of
 * multipliers, prices so estimate the duals of the linear relaxation. They are
 * kept for the next walk.
 *
 * The cost is convex, so a move can gain only if it does at the present slopes,
 * and a swap only if one of its halves does. That one comparison rules out most
 * pairs of task and machine.
 */
#include <math.h>

#include "core/class/plan/solver.h"

#define STAGES	    16
#define STAGE_WORK  6 /* times the size of the problem */
#define SOFTEST	    64 /* mean run times; a walk starts at 1/8 of it or more */
#define HARDENING   0.65
#define PRICE_STEP  0.05
#define LEAST_PRICE 1e-6 /* of the greatest */
#define TARGETS	    16 /* machines tried for a task at a time */
#define PARTNERS    32 /* tasks there that are tried for a swap */

/**
 * struct machine - one machine during a walk
 * @stiffness: The root of @price, so that it is not too cheap to overload a
 *             slow machine.
 * @cost:      Its term of the sum.
 * @slope:     The derivative of @cost by @load.
 * @first:     A task in its ring, if @count is not 0.
 */
struct machine {
	double load, price, stiffness;
	double cost, slope;
	uint32_t first, count;
};

struct task {
	const double *times;
	uint32_t next, prev; /* the ring of the tasks on its machine */
};

/**
 * struct lm_descent - the state of a walk
 * @plan:   Where it is now.
 * @cursor: The task to try next.
 * @work:   Run times looked at for the task being tried.
 */
struct lm_descent {
	struct lm_solver *sv;
	struct machine *machines;
	struct task *tasks;
	uint32_t *plan;
	uint32_t cursor;
	double level, softness;
	size_t work;
};

/* max(x, 0) without a branch, which would be mispredicted half the time. */
static double positive_part(double x)
{
	return 0.5 * (x + fabs(x));
}

static double cost_at(const struct lm_descent *d, const struct machine *m,
		      double load)
{
	double over = load - d->level;

	return over *
	       (m->price * d->softness + m->stiffness * positive_part(over));
}

static void set_load(const struct lm_descent *d, struct machine *m, double load)
{
	m->load = load;
	m->cost = cost_at(d, m, load);
	m->slope = m->price * d->softness +
		   m->stiffness * 2 * positive_part(load - d->level);
}

static void put_task(struct lm_descent *d, uint32_t task, uint32_t machine)
{
	struct machine *m = &d->machines[machine];
	struct task *t = &d->tasks[task];

	if (!m->count++)
		m->first = t->prev = task;
	t->next = m->first;
	t->prev = d->tasks[t->next].prev;
	d->tasks[t->prev].next = task;
	d->tasks[t->next].prev = task;
	d->plan[task] = machine;
	set_load(d, m, m->load + t->times[machine]);
}

static void move_task(struct lm_descent *d, uint32_t task, uint32_t to)
{
	struct machine *m = &d->machines[d->plan[task]];
	struct task *t = &d->tasks[task];

	d->tasks[t->prev].next = t->next;
	d->tasks[t->next].prev = t->prev;
	m->first = t->next;
	m->count--;
	set_load(d, m, m->load - t->times[d->plan[task]]);
	put_task(d, task, to);
}

/* Moves @task to @to, alone or in the best swap, if that lowers the cost. */
static bool try_machine(struct lm_descent *d, uint32_t task, uint32_t to)
{
	uint32_t from = d->plan[task], partner = task;
	struct machine *a = &d->machines[from], *b = &d->machines[to];
	double load_a = a->load - d->tasks[task].times[from];
	double load_b = b->load + d->tasks[task].times[to];
	double best = cost_at(d, a, load_a) + cost_at(d, b, load_b);
	uint32_t left = b->count < PARTNERS ? b->count : PARTNERS;
	uint32_t other = b->first;

	d->work += left + 1;
	for (; left; left--, other = d->tasks[other].next) {
		const double *times = d->tasks[other].times;
		double cost = cost_at(d, a, load_a + times[from]) +
			      cost_at(d, b, load_b - times[to]);

		if (cost < best) {
			best = cost;
			partner = other;
		}
	}
	b->first = other; /* the next try starts with those not seen */
	if (best >= a->cost + b->cost)
		return false;
	move_task(d, task, to);
	if (partner != task)
		move_task(d, partner, from);
	return true;
}

static bool try_task(struct lm_descent *d, uint32_t task)
{
	uint32_t machines = d->sv->machines, from = d->plan[task];
	uint32_t left = machines < TARGETS ? machines : TARGETS;
	uint32_t to = lm_solver_below(d->sv, machines);
	const double *times = d->tasks[task].times;
	double saving = d->machines[from].slope * times[from];

	d->work = left;
	for (; left; left--, to = to + 1 < machines ? to + 1 : 0)
		if (d->machines[to].slope * times[to] < saving && to != from &&
		    try_machine(d, task, to))
			return true;
	return false;
}

/* Goes round the tasks until none gains, or the stage's work is done. */
static void descend(struct lm_descent *d)
{
	struct lm_solver *sv = d->sv;
	size_t size = (size_t)sv->rows * sv->machines + sv->tasks;
	uint32_t failures = 0;

	for (size_t spent = 0; spent < STAGE_WORK * size; spent += d->work) {
		failures = try_task(d, d->cursor) ? 0 : failures + 1;
		d->cursor = d->cursor + 1 < sv->tasks ? d->cursor + 1 : 0;
		if (!lm_solver_spend(sv, d->work) || failures == sv->tasks)
			break;
	}
}

static double mean_load(const struct lm_descent *d)
{
	double sum = 0, prices = 0;

	for (uint32_t i = 0; i < d->sv->machines; i++) {
		const struct machine *m = &d->machines[i];

		if (m->count) {
			sum += m->price * m->load;
			prices += m->price;
		}
	}
	return sum / prices;
}

static double makespan(const struct lm_descent *d)
{
	double last = 0;

	for (uint32_t i = 0; i < d->sv->machines; i++)
		if (d->machines[i].count)
			last = lm_fmax(d->machines[i].load, last);
	return last;
}

/* Only ratios matter. Idle machines set no scale: they may be out of reach. */
static void normalize_prices(struct lm_descent *d)
{
	struct machine *m, *end = d->machines + d->sv->machines;
	double greatest = LEAST_PRICE;

	for (m = d->machines; m < end; m++)
		if (m->count && m->price > greatest)
			greatest = m->price;
	for (m = d->machines; m < end; m++)
		m->price = lm_fclamp(m->price / greatest, LEAST_PRICE, 1);
}

/* A load that is @scale or more from the level moves its price a full step. */
static void adjust_prices(struct lm_descent *d, double scale)
{
	double level = mean_load(d);

	for (uint32_t i = 0; i < d->sv->machines; i++) {
		struct machine *m = &d->machines[i];
		double error = lm_fclamp((m->load - level) / scale, -1, 1);

		m->price *= 1 + PRICE_STEP * error;
	}
}

static void start_stage(struct lm_descent *d)
{
	normalize_prices(d);
	d->level = mean_load(d);
	for (uint32_t i = 0; i < d->sv->machines; i++) {
		struct machine *m = &d->machines[i];

		m->stiffness = sqrt(m->price);
		set_load(d, m, m->load);
	}
	lm_solver_spend(d->sv, d->sv->machines);
}

/* Return: the mean run time in @plan. */
static double start_walk(struct lm_descent *d, const uint32_t *plan)
{
	struct lm_solver *sv = d->sv;
	double total = 0;

	for (uint32_t i = 0; i < sv->machines; i++) {
		d->machines[i].load = sv->ready[i];
		d->machines[i].count = 0;
	}
	for (uint32_t task = 0; task < sv->tasks; task++) {
		put_task(d, task, plan[task]);
		total += d->tasks[task].times[plan[task]];
	}
	return total / sv->tasks;
}

void lm_descent_run(struct lm_descent *d, uint32_t *plan)
{
	struct lm_solver *sv = d->sv;
	double grain = start_walk(d, plan), best = INFINITY;

	if (!grain)
		return;
	d->softness = grain * SOFTEST / (1 << lm_solver_below(sv, 4));
	for (int stage = 0; stage < STAGES && !sv->late; stage++) {
		double reached;

		start_stage(d);
		descend(d);
		reached = makespan(d);
		if (reached < best) {
			best = reached;
			memcpy(plan, d->plan, sv->tasks * sizeof(*plan));
		}
		adjust_prices(d, fmax(d->softness / 2, grain));
		d->softness *= HARDENING;
	}
}

/* A first guess: a machine is worth its speed, relative to each row's best. */
static void guess_prices(struct lm_descent *d)
{
	struct lm_solver *sv = d->sv;

	for (uint32_t row = 0; row < sv->rows; row++) {
		const double *times = lm_solver_row(sv, row);
		double least = INFINITY;

		for (uint32_t i = 0; i < sv->machines; i++)
			least = times[i] < least ? times[i] : least;
		for (uint32_t i = 0; i < sv->machines; i++)
			d->machines[i].price += times[i] ? least / times[i] : 1;
	}
}

struct lm_descent *lm_descent_create(struct lm_solver *sv)
{
	struct lm_descent *d = lm_heap_alloc(&sv->heap, sizeof(*d));

	if (!d)
		return NULL;
	d->sv = sv;
	d->machines = lm_heap_alloc(&sv->heap,
				    sv->machines * sizeof(*d->machines));
	d->tasks = lm_heap_alloc(&sv->heap, sv->tasks * sizeof(*d->tasks));
	d->plan = lm_heap_alloc(&sv->heap, sv->tasks * sizeof(*d->plan));
	if (sv->heap.failed)
		return NULL;
	for (uint32_t task = 0; task < sv->tasks; task++)
		d->tasks[task].times = lm_solver_times(sv, task);
	guess_prices(d);
	return d;
}
