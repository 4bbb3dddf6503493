// SPDX-License-Identifier: Apache-2.0
/*
 * Min-Min and Max-Min. Each step finds, for every waiting task, the machine on
 * which it would end soonest, and places the task for which that is earliest
 * (Min-Min) or latest (Max-Min). Ties go to the lower row and machine.
 *
 * Tasks that share a row are looked at once. Loads only grow, so a row's answer
 * holds until its machine gets a task, and after that it is still a lower
 * bound. A row is searched again only if its bounds say that it could win.
 */
#include <math.h>

#include "core/class/plan/solver.h"

#define NO_TASK UINT32_MAX

/**
 * struct row - tasks that wait, and have the same run times
 * @task:    The first; the others follow in greedy.next.
 * @machine: Where one would have ended soonest, when last searched.
 * @took:    Its run time there.
 * @end:     When it would have ended.
 */
struct row {
	const double *times;
	uint32_t task;
	uint32_t machine;
	double took;
	double end;
};

struct greedy {
	struct lm_solver *sv;
	struct row *rows;
	uint32_t nr_rows;
	uint32_t *next;
};

static void search(struct lm_solver *sv, struct row *row)
{
	const double *load = sv->load, *times = row->times;
	double soonest = INFINITY;
	uint32_t best = 0;

	for (uint32_t m = 0; m < sv->machines; m++) {
		if (__builtin_expect(load[m] + times[m] < soonest, 0)) {
			soonest = load[m] + times[m];
			best = m;
		}
	}
	row->machine = best;
	row->took = times[best];
	row->end = soonest;
	lm_solver_spend(sv, sv->machines);
}

static double end_now(const struct lm_solver *sv, const struct row *row)
{
	return sv->load[row->machine] + row->took;
}

static void refresh(struct lm_solver *sv, struct row *row)
{
	if (end_now(sv, row) != row->end)
		search(sv, row);
}

static struct row *earliest_row(struct greedy *g)
{
	struct row *best = g->rows;

	refresh(g->sv, best);
	for (struct row *row = best + 1; row < g->rows + g->nr_rows; row++) {
		if (row->end >= best->end)
			continue;
		refresh(g->sv, row);
		if (row->end < best->end)
			best = row;
	}
	return best;
}

/* A row's end on any machine is an upper bound: try its own and the best's. */
static struct row *latest_row(struct greedy *g)
{
	struct row *best = g->rows;
	struct lm_solver *sv = g->sv;

	refresh(sv, best);
	for (struct row *row = best + 1; row < g->rows + g->nr_rows; row++) {
		uint32_t m = best->machine;

		if (end_now(sv, row) <= best->end ||
		    sv->load[m] + row->times[m] <= best->end)
			continue;
		refresh(sv, row);
		if (row->end > best->end)
			best = row;
	}
	return best;
}

static void place(struct greedy *g, struct row *row, uint32_t *plan)
{
	plan[row->task] = row->machine;
	g->sv->load[row->machine] = row->end;
	row->task = g->next[row->task];
}

static void drop_row(struct greedy *g, struct row *row)
{
	g->nr_rows--;
	memmove(row, row + 1, (g->rows + g->nr_rows - row) * sizeof(*row));
}

static void gather_rows(struct greedy *g)
{
	struct lm_solver *sv = g->sv;

	for (uint32_t r = 0; r < sv->rows; r++)
		g->rows[r] = (struct row){ .times = lm_solver_row(sv, r),
					   .task = NO_TASK };
	for (uint32_t task = sv->tasks; task--;) {
		struct row *row = &g->rows[sv->row_of[task]];

		g->next[task] = row->task;
		row->task = task;
	}
	for (uint32_t r = 0; r < sv->rows; r++) {
		if (g->rows[r].task == NO_TASK)
			continue;
		search(sv, &g->rows[r]);
		g->rows[g->nr_rows++] = g->rows[r];
	}
}

static int place_all(struct greedy *g, bool latest, uint32_t *plan)
{
	struct row *row;

	while (g->nr_rows && lm_solver_spend(g->sv, g->nr_rows)) {
		row = latest ? latest_row(g) : earliest_row(g);
		place(g, row, plan);
		if (row->task == NO_TASK)
			drop_row(g, row);
	}
	for (row = g->rows; row < g->rows + g->nr_rows; row++) {
		while (row->task != NO_TASK) {
			refresh(g->sv, row);
			place(g, row, plan);
		}
	}
	return g->nr_rows ? -ETIMEDOUT : 0;
}

int lm_greedy_plan(struct lm_solver *sv, enum lm_plan_method method,
		   uint32_t *plan)
{
	struct greedy g = {
		.sv = sv,
		.rows = lm_heap_alloc(&sv->heap, sv->rows * sizeof(*g.rows)),
		.next = lm_heap_alloc(&sv->heap, sv->tasks * sizeof(*g.next)),
	};

	if (sv->heap.failed)
		return -ENOMEM;
	memcpy(sv->load, sv->ready, sv->machines * sizeof(*sv->load));
	gather_rows(&g);
	return place_all(&g, method == LM_PLAN_MAX_MIN, plan);
}
