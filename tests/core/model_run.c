// SPDX-License-Identifier: Apache-2.0
/* One run: steps drawn at random, and then a drain. */
#include <stdio.h>

#include "tests/core/model.h"

#define STEP(step, ...)                          \
	{                                        \
		.name = #step, step, __VA_ARGS__ \
	}

static const struct step {
	const char *name;
	void (*take)(void);
	int weight;
	unsigned int needs;
} steps[] = {
	STEP(step_heartbeat, 60, 0),
	STEP(step_ask, 50, 0),
	STEP(step_grant_now, 20, 0),
	STEP(step_release, 40, 0),
	STEP(step_update, 20, 0),
	STEP(step_add_app, 20, 0),
	STEP(step_remove_app, 4, 0),
	STEP(step_tweak_app, 6, 0),
	STEP(step_take_back, 2, 0),
	STEP(step_explain, 4, 0),
	STEP(turn_a_knob, 3, 0),
	STEP(step_add_node, 3, 0),
	STEP(step_remove_node, 1, UPHEAVAL),
	STEP(step_change_node, 2, UPHEAVAL),
	STEP(step_reload, 1, UPHEAVAL),
	STEP(step_move_app, 4, UPHEAVAL),
	STEP(step_recover, 2, UPHEAVAL),
	STEP(step_resize, 30, PHASES),
};

static const struct step *any_step(void)
{
	for (;;) {
		const struct step *step = &steps[draw(ARRAY_SIZE(steps))];

		if (draw(60) < step->weight && !(step->needs & ~m.features))
			return step;
	}
}

/* At the worst moment for the scheduler, each task asks for its peak. */
static void move_tasks_along(void)
{
	for (int i = m.nr_containers - 1; i >= 0; i--) {
		struct m_container *c = &m.containers[i];

		if (c->paused && !c->doomed)
			continue;
		if (c->peak.v[LM_MEMORY_MB] && !c->peaked && !c->doomed) {
			c->peaked = true;
			model_resize(c, c->peak, LM_RESIZE_PAUSE);
		} else {
			model_release(c, LM_RELEASE_FINISHED);
		}
	}
}

/* A paused task cannot end, so give back what an upheaval took from it. */
static void make_amends(void)
{
	for (int q = 1; q < Q_MORE; q++) {
		m.queues[q].state = LM_QUEUE_RUNNING;
		model_set(text("queue.%s.state", m.queues[q].name), NULL);
	}
	for (int a = 0; a < m.nr_apps; a++) {
		m.apps[a].held = false;
		lm_app_hold(world.s, a, false);
		check_books();
	}
	if (!with(UPHEAVAL))
		return;
	reconfigure(true);
	for (int node = 0; node < M_NODES; node++)
		change_node(node, (struct lm_res){ { 1 << 17, 64, 16 } },
			    false);
}

/* No more is asked for, and whatever can end does. Nothing may be left. */
static void drain(void)
{
	if (with(PHASES))
		make_amends();
	for (int round = 0, quiet = 0; quiet < 3 * M_NODES; round++) {
		m.step++;
		expect(round < 2000);
		move_tasks_along();
		pass_time(1000);
		check_books();
		for (int node = 0; node < M_NODES; node++)
			judge_heartbeat((node + round) % M_NODES);
		quiet = m.nr_containers ? 0 : quiet + 1;
	}
	judge_rest();
}

void model_run(unsigned int features, int seed, int nr, enum lm_picker picker)
{
	char run[64];

	snprintf(run, sizeof(run), "features %u, seed %d", features, seed);
	note("%s", run);
	model_start(features, seed, picker);
	for (m.step = 1; m.step <= nr; m.step++) {
		const struct step *step = any_step();

		note("%s, step %d, %s", run, m.step, step->name);
		step->take();
		check_books();
	}
	note("%s, draining", run);
	drain();
	world_end();
}
