// SPDX-License-Identifier: Apache-2.0
/* The planner's entry point: checks a problem, and keeps its time budget. */
#include "core/class/plan/solver.h"

#define DEFAULT_ITERATIONS 100
#define WORK_PER_CLOCK	   32768 /* some tens of microseconds */

void lm_solver_allow(struct lm_solver *sv, double seconds)
{
	sv->deadline = seconds ? sv->start + seconds : 0;
	sv->late = false;
}

bool lm_solver_spend(struct lm_solver *sv, size_t work)
{
	sv->unclocked += work;
	if (sv->deadline && sv->unclocked >= WORK_PER_CLOCK) {
		sv->unclocked = 0;
		sv->late = lm_clock_ns(CLOCK_MONOTONIC) * 1e-9 >= sv->deadline;
	}
	return !sv->late;
}

double lm_solver_makespan(struct lm_solver *sv, const uint32_t *plan)
{
	double makespan = 0;

	memcpy(sv->load, sv->ready, sv->machines * sizeof(*sv->load));
	for (uint32_t task = 0; task < sv->tasks; task++) {
		double end = sv->load[plan[task]] +=
			lm_solver_times(sv, task)[plan[task]];

		makespan = end > makespan ? end : makespan;
	}
	lm_solver_spend(sv, sv->tasks + sv->machines);
	return makespan;
}

static bool times_valid(const double *times, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!(times[i] >= 0 && times[i] <= LM_PLAN_MAX_TIME))
			return false;
	return true;
}

static int check_problem(const struct lm_problem *p)
{
	uint64_t cells = (uint64_t)p->rows * p->machines;

	if (p->tasks > LM_PLAN_MAX_TASKS ||
	    p->machines > LM_PLAN_MAX_MACHINES || cells > LM_PLAN_MAX_CELLS)
		return -ENOSPC;
	if (!p->machines || (cells && !p->etc) || !times_valid(p->etc, cells))
		return -EINVAL;
	if (p->ready && !times_valid(p->ready, p->machines))
		return -EINVAL;
	for (uint32_t task = 0; p->row_of && task < p->tasks; task++)
		if (p->row_of[task] >= p->rows)
			return -EINVAL;
	return 0;
}

static int run(struct lm_solver *sv, const struct lm_problem *p,
	       struct lm_plan_opts *opts)
{
	sv->row_of = lm_heap_alloc(&sv->heap, p->tasks * sizeof(*sv->row_of));
	sv->ready = lm_heap_alloc(&sv->heap, p->machines * sizeof(*sv->ready));
	sv->load = lm_heap_alloc(&sv->heap, p->machines * sizeof(*sv->load));
	sv->plan = lm_heap_alloc(&sv->heap, p->tasks * sizeof(*sv->plan));
	if (sv->heap.failed)
		return -ENOMEM;
	for (uint32_t task = 0; task < p->tasks; task++)
		sv->row_of[task] = p->row_of ? p->row_of[task] : task;
	if (p->ready)
		memcpy(sv->ready, p->ready, p->machines * sizeof(*sv->ready));
	lm_solver_allow(sv, opts->seconds);
	if (!p->tasks)
		return 0;
	if (opts->method != LM_PLAN_SFLA)
		return lm_greedy_plan(sv, opts->method, sv->plan);
	if (!opts->seconds && !opts->iterations)
		opts->iterations = DEFAULT_ITERATIONS;
	return lm_frogs_plan(sv, opts, sv->plan);
}

int lm_problem_solve(const struct lm_problem *problem,
		     const struct lm_plan_opts *given, uint32_t *assignment,
		     double *makespan)
{
	struct lm_problem p = *problem;
	struct lm_plan_opts opts = { 0 };
	struct lm_solver sv;
	int err;

	if ((given && lm_sized_read(&opts, given)) ||
	    opts.method > LM_PLAN_MAX_MIN || (opts.flags & ~LM_PLAN_BASIC) ||
	    !times_valid(&opts.seconds, 1) || (p.tasks && !assignment))
		return -EINVAL;
	if (!p.row_of)
		p.rows = p.tasks;
	sv = (struct lm_solver){ .tasks = p.tasks,
				 .machines = p.machines,
				 .rows = p.rows,
				 .etc = p.etc,
				 .random = opts.seed,
				 .start = lm_clock_ns(CLOCK_MONOTONIC) * 1e-9 };
	err = check_problem(&p) ?: run(&sv, &p, &opts);
	if (!err && p.tasks)
		memcpy(assignment, sv.plan, p.tasks * sizeof(*sv.plan));
	if (!err && makespan)
		*makespan = lm_solver_makespan(&sv, assignment);
	lm_heap_free(&sv.heap);
	return err;
}

int lm_plan_solve(const struct lm_plan_problem *p,
		  const struct lm_plan_opts *opts, uint32_t *assignment,
		  double *makespan)
{
	if (!lm_sized(p))
		return -EINVAL;
	return lm_problem_solve(&(struct lm_problem){ p->tasks, p->machines,
						      .etc = p->etc },
				opts, assignment, makespan);
}
