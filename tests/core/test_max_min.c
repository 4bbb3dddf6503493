// SPDX-License-Identifier: Apache-2.0
/*
 * Under sustained demand, random trees three levels deep settle at their
 * weighted max-min shares. The reference fills the cluster with a fluid, one
 * drop at a time, always for the neediest queue at each level.
 */
#include <math.h>
#include <stdio.h>

#include "tests/common/random.h"
#include "tests/core/world.h"

#define NODES	     40
#define NODE_SLOTS   64
#define CLUSTER	     (NODES * NODE_SLOTS)
#define MAX_BRANCHES 40
#define DROP	     1e-4

/* Amounts are parts of the cluster: memory, then vcores. */
struct branch {
	char name[32];
	struct branch *children[3];
	int nr_children;
	double weight;
	double min;
	double max;
	struct lm_res unit;
	double owed[2];
	double held[2];
};

static struct branch branches[MAX_BRANCHES];
static int nr_branches;
static bool drf, two_shapes;

static double measure(const double amounts[2])
{
	return drf ? fmax(amounts[0], amounts[1]) : amounts[0];
}

static bool has_room(const struct branch *b)
{
	bool any = !b->nr_children;

	for (int i = 0; i < b->nr_children && !any; i++)
		any = has_room(b->children[i]);
	return any && fmax(b->owed[0], b->owed[1]) < b->max;
}

/* Below 0 while it is under its minimum. */
static double need_order(const struct branch *b)
{
	double owed = measure(b->owed);

	return owed < b->min ? owed / b->min - 1 : owed / b->weight;
}

static const struct lm_res *pour_drop(struct branch *b)
{
	struct branch *neediest = NULL;
	const struct lm_res *unit;

	for (int i = 0; i < b->nr_children; i++)
		if (has_room(b->children[i]) &&
		    (!neediest ||
		     need_order(b->children[i]) < need_order(neediest)))
			neediest = b->children[i];
	unit = neediest ? pour_drop(neediest) : &b->unit;
	b->owed[0] += DROP * gb(*unit);
	b->owed[1] += DROP * unit->v[LM_VCORES];
	return unit;
}

static int draw(int bound)
{
	return random_below(&world.random, bound);
}

/* @even is what it would get if every weight were 1, with no bounds. */
static struct branch *grow(const char *name, int depth, double even)
{
	struct branch *b = &branches[nr_branches++];
	struct lm_queue_opts *q = queue(name);

	*b = (struct branch){ .weight = 1 + draw(4), .max = 1 };
	snprintf(b->name, sizeof(b->name), "%s", name);
	if (depth && !draw(4))
		b->max = even * (50 + draw(50)) / 100;
	else if (depth && !draw(3))
		b->min = even * (50 + draw(50)) / 100;
	q->weight = b->weight;
	q->policy = drf ? LM_POLICY_DRF : LM_POLICY_FAIR;
	q->min = SLOTS((int)(b->min * CLUSTER));
	q->max.part[LM_MEMORY_MB] = q->max.part[LM_VCORES] = b->max;
	b->nr_children = depth < 3 ? 2 + draw(2) : 0;
	for (int i = 0; i < b->nr_children; i++)
		b->children[i] =
			grow(text("%s.%c", name, 'a' + i), depth + 1,
			     fmin(even, b->max) / 2 / (b->nr_children - 1));
	return b;
}

static void load_leaf(struct branch *b, int app)
{
	int multiple = 1 << draw(3);

	b->unit = drf ? LM_RES(1024, 2) : GB(1);
	if (two_shapes && draw(2))
		b->unit = LM_RES(2048, 1);
	add_app(app, .queue = b->name);
	ask(app, ENDLESS,
	    .size = LM_RES(b->unit.v[0] * multiple, b->unit.v[1] * multiple));
	world.apps[app].task_ms = 10000 + 5000 * draw(3);
}

static void sample(int seconds)
{
	for (int second = 0; second < seconds; second++) {
		run(1);
		for (struct branch *b = branches; b < branches + nr_branches;
		     b++) {
			struct lm_res used = queue_stats(b->name).used;

			b->held[0] += gb(used) / CLUSTER / seconds;
			b->held[1] += (double)used.v[1] / CLUSTER / seconds;
		}
	}
}

/* Two shapes leave scraps on the nodes, so the fluid gets only what was used. */
static bool covers(const double owed[2], const double held[2])
{
	return owed[0] + owed[1] >= held[0] + held[1];
}

static void check_random_tree(int seed)
{
	struct branch *root;

	restart();
	world.random = seed;
	world.jitter = true;
	nr_branches = 0;
	root = grow("root", 0, 1);
	configure();
	add_nodes(NODES, SLOTS(NODE_SLOTS));
	for (int i = 0; i < nr_branches; i++)
		if (!branches[i].nr_children)
			load_leaf(&branches[i], i);
	run(90);
	sample(60);
	while (has_room(root) &&
	       !(two_shapes && covers(root->owed, root->held)))
		pour_drop(root);

	for (struct branch *b = branches + 1; b < branches + nr_branches; b++) {
		note("seed %d, %s", seed, b->name);
		expect_near(measure(b->held), measure(b->owed), 0.02);
	}
	while (has_room(root))
		pour_drop(root);
	expect(measure(root->held) > 0.93 * measure(root->owed));
}

SCENARIO(max_min, fair_queues_settle)
{
	for (int seed = 1; seed <= 12; seed++)
		check_random_tree(seed);
}

SCENARIO(max_min, drf_queues_settle)
{
	drf = true;
	for (int seed = 1; seed <= 12; seed++)
		check_random_tree(seed);
}

SCENARIO(max_min, drf_queues_with_unlike_dominant_resources_settle)
{
	drf = two_shapes = true;
	for (int seed = 1; seed <= 12; seed++)
		check_random_tree(seed);
}
