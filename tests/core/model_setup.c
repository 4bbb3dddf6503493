// SPDX-License-Identifier: Apache-2.0
/* Random configurations, knobs and nodes. */
#include <stdio.h>
#include <string.h>

#include "tests/core/model.h"

static const struct {
	const char *name;
	int parent;
} tree[Q_MORE] = {
	[Q_ROOT] = { "root", -1 },	  [Q_A] = { "root.a", Q_ROOT },
	[Q_AX] = { "root.a.x", Q_A },	  [Q_AY] = { "root.a.y", Q_A },
	[Q_B] = { "root.b", Q_ROOT },	  [Q_BU] = { "root.b.u", Q_B },
	[Q_BUZ] = { "root.b.u.z", Q_BU }, [Q_C] = { "root.c", Q_ROOT },
	[Q_CSUB] = { "root.c.sub", Q_C }, [Q_MADE] = { "root.made", Q_ROOT },
};

void model_set(const char *knob, const char *value)
{
	struct lm_setting setting = { knob, value };

	ok(FALLIBLE(world.s, lm_knobs_set(world.s, LM_LAYER_LIVE, &setting, 1,
					  NULL, &world.err)));
}

static bool is_parent(int q)
{
	return q == Q_ROOT || q == Q_A || q == Q_B || q == Q_BU ||
	       (q == Q_C && m.c_is_parent);
}

static void draw_limits(struct lm_queue_opts *opts, bool parent)
{
	int resource = draw(M_RESOURCES);

	if (one_in(4))
		opts->max.amount.v[resource] = (resource ? 1 : 1024) * draw(16);
	else if (one_in(6))
		opts->max.part[resource] = 0.25 * (1 + draw(3));
	if (one_in(8))
		opts->max_containers = draw(12);
	if (one_in(8))
		opts->max_running_apps = draw(6);
	if (!parent)
		opts->max_master_share = one_in(4) ? -1 : 0.25 * draw(5);
}

static void draw_queue(struct lm_queue_opts *opts, int q, bool generous)
{
	bool parent = is_parent(q);

	opts->weight = draw(5);
	opts->policy = draw(parent ? 2 : LM_POLICY_PLAN + with(DELAYS));
	if (q != Q_ROOT && one_in(4))
		opts->min = LM_RES(1024 * draw(12), draw(6));
	if (with(LIMITS) && !generous && (q != Q_ROOT || one_in(4)))
		draw_limits(opts, parent);
	if (!with(PREEMPTION))
		return;
	if (q == Q_ROOT || one_in(4)) {
		opts->min_timeout_ms = 1000 * draw(3);
		opts->fair_timeout_ms = 1000 * draw(3);
		opts->fair_threshold = 0.5 * (1 + draw(2));
	}
	if (q != Q_ROOT && one_in(10))
		opts->flags |= LM_QUEUE_NO_PREEMPT;
}

void reconfigure(bool generous)
{
	struct lm_queue_opts listed[M_QUEUES];
	struct lm_user_limit users = { NULL, LM_UNLIMITED };
	struct lm_config config = LM_INIT(lm_config, .queues = listed,
					  .users = &users, .nr_users = 1);

	m.c_is_parent = one_in(4);
	if (with(LIMITS) && !generous && one_in(4))
		users.max_running_apps = 1 + draw(6);
	m.user_limit = users.max_running_apps;
	for (int q = 0; q < m.nr_queues; q++) {
		struct lm_queue_opts *opts = &m.queues[q].opts;

		ok(lm_queue_opts_init(opts, sizeof(*opts)));
		if (q == Q_MADE || (q == Q_CSUB && !m.c_is_parent) ||
		    ((q == Q_AY || q >= Q_MORE) && one_in(3)))
			continue;
		opts->name = m.queues[q].name;
		draw_queue(opts, q, generous);
		listed[config.nr_queues++] = *opts;
	}
	ok(FALLIBLE(world.s, lm_configure(world.s, &config, &world.err)));
}

static void limit_heartbeats(void)
{
	int how = draw(6);

	model_set("sched.spread", how == 0 ? "1" : "0");
	model_set("sched.assign_half", how == 1 ? "1" : "0");
	model_set("sched.max_assign", how == 2 ? text("%d", 1 + draw(3)) : "0");
	m.exhaustive = how > 2;
}

static void set_queue_knob(int q, const char *knob, const char *value)
{
	model_set(text("queue.%s.%s", m.queues[q].name, knob), value);
}

void turn_a_knob(void)
{
	static const char *const states[] = { "running", "draining",
					      "stopped" };
	int q = 1 + draw(Q_MORE - 1);

	switch (draw(7)) {
	case 0:
		limit_heartbeats();
		break;
	case 1:
		model_set("sched.scan_depth", text("%d", 1 + draw(8)));
		model_set("sched.size_based_weight", one_in(3) ? "1" : "0");
		break;
	case 2:
		model_set("sched.half_life_ms", one_in(3) ? "0" : NULL);
		break;
	case 3:
		set_queue_knob(q, "weight",
			       one_in(2) ? text("%d", draw(9)) : NULL);
		break;
	case 4:
		set_queue_knob(q, "per_user", one_in(3) ? "0" : "1");
		break;
	case 5:
		set_queue_knob(q, "placement", one_in(2) ? "pack" : "spread");
		break;
	default:
		m.queues[q].state = with(LIMITS) && one_in(3) ? 1 + draw(2) : 0;
		set_queue_knob(q, "state", states[m.queues[q].state]);
	}
}

struct lm_res random_capacity(void)
{
	return (struct lm_res){ { 1024 * (2 + draw(11)), 2 + draw(9),
				  one_in(2) ? draw(4) : 0 } };
}

void add_random_node(int node)
{
	struct lm_node_opts opts = LM_INIT(lm_node_opts,
					   .host = text("h%d", HOST_OF(node)),
					   .rack = text("/r%d", RACK_OF(node)),
					   .capacity = random_capacity());
	int err = FALLIBLE(world.s, lm_node_add(world.s, node, &opts));

	expect_eq(err, m.nodes[node].alive ? -EEXIST : 0);
	if (!err)
		m.nodes[node] = (struct m_node){ .alive = true,
						 .capacity = opts.capacity };
}

static void name_queues_and_places(void)
{
	for (int q = 0; q < m.nr_queues; q++) {
		struct m_queue *mine = &m.queues[q];

		mine->parent = q < Q_MORE ? tree[q].parent :
			       q % 5	  ? Q_ROOT :
					    Q_B;
		snprintf(mine->name, sizeof(mine->name), "%s",
			 q < Q_MORE ?
				 tree[q].name :
				 text("%s.q%d", tree[mine->parent].name, q));
	}
	for (int i = 1; i <= M_HOSTS; i++)
		ok(FALLIBLE(world.s,
			    lm_host_id(world.s, text("h%d", i), &m.places[i])));
	for (int i = 1 + M_HOSTS; i < M_PLACES; i++)
		ok(FALLIBLE(world.s, lm_rack_id(world.s, text("/r%d", i),
						&m.places[i])));
}

void model_start(unsigned int features, int seed, enum lm_picker picker)
{
	memset(&m, 0, sizeof(m));
	m.features = features;
	m.nr_apps = with(CROWDS) ? M_APPS : 12;
	m.nr_queues = with(CROWDS) && seed % 2 ? M_QUEUES : Q_MORE;
	m.picker = picker;
	world_start(picker);
	world.random = (uint64_t)seed << 8 | features;
	expect_eq(FALLIBLE(world.s, lm_resource_define(world.s, "gpu")), 2);
	name_queues_and_places();
	model_set("locality.node_delay_ms", with(DELAYS) ? "1000" : "0");
	model_set("locality.rack_delay_ms", with(DELAYS) ? "1000" : "0");
	model_set("reserve.nodes", with(RESERVATIONS) ? "0.3" : "0");
	model_set("reserve.min_mb", one_in(2) ? "2048" : "0");
	m.masters_go_anywhere = one_in(2);
	model_set("sched.master_nodes", m.masters_go_anywhere ? "1" : "0.5");
	model_set("preempt.enabled", with(PREEMPTION) ? "1" : "0");
	model_set("preempt.grace_ms", "1000");
	model_set("preempt.utilization", "0.3");
	model_set("gang.patience_ms", "3000");
	model_set("phase.patience_ms", "3000");
	limit_heartbeats();
	reconfigure(false);
	for (int node = 0; node < M_NODES - 2; node++)
		add_random_node(node);
}
