/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What the parts of lm_plan_solve() share. All of it belongs to one call, on
 * one thread. A plan is an array that holds each task's machine.
 */
#ifndef CORE_CLASS_PLAN_SOLVER_H
#define CORE_CLASS_PLAN_SOLVER_H

#include "core/lib/heap.h"

#include <leftmost/plan.h>

/**
 * struct lm_problem - a struct lm_plan_problem, with what the plan policy adds
 * @rows:   In @etc. Read only with @row_of; without, each task has its own.
 * @row_of: Optional. Each task's row, so that like tasks share one.
 * @ready:  Optional. The time at which each machine becomes free. One that gets
 *          no task does not count towards the makespan.
 */
struct lm_problem {
	uint32_t tasks, machines, rows;
	const double *etc;
	const uint32_t *row_of;
	const double *ready;
};

/* In all else it is lm_plan_solve(). */
int lm_problem_solve(const struct lm_problem *problem,
		     const struct lm_plan_opts *given, uint32_t *assignment,
		     double *makespan);

/**
 * struct lm_solver - a checked problem, and what is left of its budget
 * @heap:      Holds all of the call's memory.
 * @row_of:    Never NULL.
 * @ready:     Never NULL.
 * @load:      Scratch: when each machine ends.
 * @plan:      The answer, until the call is sure to succeed.
 * @deadline:  In monotonic seconds, like @start; 0 for none.
 * @unclocked: Work done since the clock was read.
 * @late:      The deadline has passed.
 */
struct lm_solver {
	struct lm_heap heap;
	uint32_t tasks, machines, rows;
	const double *etc;
	uint32_t *row_of;
	double *ready;
	double *load;
	uint32_t *plan;
	uint64_t random;
	double start, deadline;
	size_t unclocked;
	bool late;
};

static inline const double *lm_solver_row(const struct lm_solver *sv,
					  uint32_t row)
{
	return sv->etc + (size_t)row * sv->machines;
}

/* The run time of @task on each machine. */
static inline const double *lm_solver_times(const struct lm_solver *sv,
					    uint32_t task)
{
	return lm_solver_row(sv, sv->row_of[task]);
}

/* A 64-bit linear congruential generator, of which the high half is good. */
static inline uint32_t lm_solver_random(struct lm_solver *sv)
{
	sv->random = sv->random * 6364136223846793005U + 1442695040888963407U;
	return sv->random >> 32;
}

static inline uint32_t lm_solver_below(struct lm_solver *sv, uint32_t bound)
{
	return (uint64_t)lm_solver_random(sv) * bound >> 32;
}

/* Sets the deadline @seconds after the start of the call; 0 for none. */
void lm_solver_allow(struct lm_solver *sv, double seconds);

/* Counts @work, in run times looked at. Return: whether time is left. */
bool lm_solver_spend(struct lm_solver *sv, size_t work);

/* Return: when the last task of @plan ends. Leaves the loads in @sv->load. */
double lm_solver_makespan(struct lm_solver *sv, const uint32_t *plan);

/*
 * Min-Min or Max-Min. Return: 0, -ENOMEM, or -ETIMEDOUT with a plan in which
 * the tasks that were left are placed row by row.
 */
int lm_greedy_plan(struct lm_solver *sv, enum lm_plan_method method,
		   uint32_t *plan);

int lm_frogs_plan(struct lm_solver *sv, const struct lm_plan_opts *opts,
		  uint32_t *plan);

/* Return: NULL if memory is short. */
struct lm_descent *lm_descent_create(struct lm_solver *sv);

/* Replaces @plan by the best found on a walk from it, which may be worse. */
void lm_descent_run(struct lm_descent *d, uint32_t *plan);

#endif
