// SPDX-License-Identifier: Apache-2.0
/* The library, with the knobs that the Hadoop adapter gives it. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/schedule/model.h"

struct host {
	struct lm_sched *s;
	struct lm_beat beat;
	uint32_t places[];
};

static void must(int ret)
{
	if (ret < 0)
		abort();
}

static void set_weight(struct lm_sched *s, const char *queue, int weight)
{
	char name[96], value[16];

	snprintf(name, sizeof(name), "queue.%s.weight", queue);
	snprintf(value, sizeof(value), "%d", weight);
	must(lm_knobs_set(s, LM_LAYER_LIVE, &(struct lm_setting){ name, value },
			  1, NULL, NULL));
}

static void add_app(struct lm_sched *s, const struct shape *shape, int app)
{
	int leaf = leaf_of(shape, app), parent = parent_of(shape, leaf);
	char above[24] = "root", queue[48];

	if (shape->parents)
		snprintf(above, sizeof(above), "root.p%d", parent);
	snprintf(queue, sizeof(queue), "%s.q%d", above, leaf);
	if (app == leaf && shape->weighted) {
		set_weight(s, above, parent_weight(shape, parent));
		set_weight(s, queue, leaf_weight(shape, leaf));
	}
	must(lm_app_add(s, app,
			&(struct lm_app_opts)LM_INIT(lm_app_opts,
						     .queue = queue),
			NULL));
}

static void start(struct model *m)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD |
						     LM_SCHED_MANUAL_CLOCK);
	struct host *h = m->chooser =
		calloc(1, sizeof(*h) + m->nr_places * sizeof(*h->places));

	h->beat.struct_size = sizeof(h->beat);
	must(lm_sched_create(&opts, &h->s));
	for (const struct lm_setting *knob = m->shape.knobs; knob && knob->name;
	     knob++)
		must(lm_knobs_set(h->s, LM_LAYER_LIVE, knob, 1, NULL, NULL));
	for (int node = 0; node < m->shape.nodes; node++) {
		char host[24], rack[24];
		struct lm_node_opts node_opts = LM_INIT(
			lm_node_opts, .host = host, .rack = rack,
			.capacity = LM_RES(INT64_C(1024) * SLOTS, SLOTS));

		snprintf(host, sizeof(host), "h%d", node);
		snprintf(rack, sizeof(rack), "/r%d", node / RACK_NODES);
		must(lm_node_add(h->s, node, &node_opts));
		must(lm_host_id(h->s, host, &h->places[node]));
		must(lm_rack_id(
			h->s, rack,
			&h->places[m->shape.nodes + node / RACK_NODES]));
	}
	for (int app = 0; app < m->shape.apps; app++)
		add_app(h->s, &m->shape, app);
}

static void ask(struct model *m, int app, const struct count *counts, int nr)
{
	struct host *h = m->chooser;
	struct lm_count given[2 * MAX_BACKLOG * (REPLICAS + 2) + 1];
	struct lm_request request = { .size = LM_RES(1024, 1),
				      .counts = given,
				      .nr_counts = nr };

	for (int i = 0; i < nr; i++)
		given[i] = (struct lm_count){ h->places[counts[i].place],
					      counts[i].count, false };
	must(lm_set_time(h->s, m->now_ms));
	if (nr)
		must(lm_ask(h->s, app, &request, 1, NULL));
}

static void heartbeat(struct model *m, int node)
{
	struct host *h = m->chooser;

	must(lm_set_time(h->s, m->now_ms));
	must(lm_heartbeat(h->s, node, &h->beat));
	for (size_t i = 0; i < h->beat.nr_grants; i++)
		model_grant(m, (int)h->beat.grants[i].app, node,
			    h->beat.grants[i].container);
}

static void release(struct model *m, uint64_t container)
{
	must(lm_release(((struct host *)m->chooser)->s, container, 0));
}

static void update(struct model *m)
{
	must(lm_update(((struct host *)m->chooser)->s));
}

static void stop(struct model *m)
{
	struct host *h = m->chooser;

	must(lm_verify(h->s, NULL));
	lm_beat_free(&h->beat);
	lm_sched_destroy(h->s);
	free(h);
}

const struct chooser leftmost = {
	start, ask, heartbeat, release, update, stop
};
