// SPDX-License-Identifier: Apache-2.0
/* Random calls about applications and nodes, made to scheduler and model. */
#include <string.h>

#include "tests/core/model.h"

/* Return: a live application, or -1. */
int any_app(void)
{
	int a = draw(m.nr_apps);

	return m.apps[a].alive ? a : -1;
}

static int any_leaf(void)
{
	static const int leaves[] = { Q_AX, Q_AY, Q_BUZ, Q_C, Q_CSUB, Q_MADE };

	if (m.nr_queues > Q_MORE && !one_in(5))
		return Q_MORE + draw(m.nr_queues - Q_MORE);
	return leaves[draw(ARRAY_SIZE(leaves))];
}

struct lm_res any_size(void)
{
	struct lm_res size = LM_RES(1024 * (one_in(2) ? 1 : 1 + draw(5)),
				    one_in(4) ? 2 : 1);

	if (with(CROWDS))
		size.v[LM_MEMORY_MB] += 64 * draw(16);
	size.v[2] = one_in(8);
	return size;
}

void step_add_app(void)
{
	int a = draw(m.nr_apps), leaf = any_leaf(), user = draw(3);
	struct lm_app_opts opts =
		LM_INIT(lm_app_opts, .queue = m.queues[leaf].name,
			.user = text("user%d", user),
			.kind = one_in(2) ? text("kind%d", user) : NULL);
	int right = role_error(leaf);

	if (m.apps[a].alive)
		return;
	opts.priority = draw(3) - 1;
	opts.flags = one_in(10) ? LM_APP_HELD : 0;
	opts.gang_size = with(GANGS) && one_in(3) ? 1 + draw(7) : 0;
	opts.limit_ms = one_in(2) ? 1000 * draw(10) : 0;
	if (!right && queue_state(leaf) != LM_QUEUE_RUNNING)
		right = -ESHUTDOWN;
	if (right)
		expect(call(lm_app_add(world.s, a, &opts, NULL)) < 0);
	else
		ok(call(lm_app_add(world.s, a, &opts, &world.err)));
	m.apps[a] = (struct m_app){ .alive = !right,
				    .held = opts.flags,
				    .queue = leaf,
				    .user = user,
				    .gang = opts.gang_size,
				    .has_limit = opts.limit_ms };
}

void step_remove_app(void)
{
	bool linger = one_in(3);
	int a = any_app();

	if (a < 0)
		return;
	ok(call(lm_app_remove(world.s, a, linger ? LM_RELEASE_LINGER : 0)));
	for (int i = m.nr_containers - 1; i >= 0; i--)
		if (m.containers[i].app == a)
			drop_container(&m.containers[i], linger);
	m.apps[a].alive = false;
}

static void charge_app(int a, int sign)
{
	for (int i = 0; i < m.nr_containers; i++)
		if (m.containers[i].app == a)
			charge(&m.containers[i], sign);
}

void step_move_app(void)
{
	int a = any_app(), leaf = any_leaf(), err;
	uint32_t flags = one_in(2) ? LM_MOVE_FORCE : 0;

	if (a < 0 || role_error(leaf))
		return;
	err = call(lm_app_move(world.s, a, m.queues[leaf].name, flags, NULL));
	expect(!err || (!flags && with(LIMITS) &&
			(err == -EDQUOT || err == -ESHUTDOWN)));
	if (err)
		return;
	charge_app(a, -1);
	m.apps[a].queue = leaf;
	charge_app(a, 1);
}

void step_tweak_app(void)
{
	uint32_t places[M_PLACES];
	int a = any_app(), nr = 0;

	if (a < 0)
		return;
	if (one_in(3)) {
		m.apps[a].held = one_in(3);
		ok(call(lm_app_hold(world.s, a, m.apps[a].held)));
	} else if (one_in(3)) {
		ok(call(lm_app_set_priority(world.s, a, draw(5) - 2)));
	} else {
		for (int place = 1; place < M_PLACES; place++)
			if ((m.apps[a].refuses[place] = one_in(6)))
				places[nr++] = m.places[place];
		ok(call(lm_app_blacklist(world.s, a, places, nr)));
	}
}

static size_t draw_counts(struct m_request *r, struct lm_count *counts)
{
	bool local = !one_in(3), strict = local && one_in(4), drop = false;
	size_t nr = 0;

	for (int place = 0; place < M_PLACES; place++) {
		bool is_host = place && place <= M_HOSTS;

		if (place ? !local || one_in(is_host ? 2 : 4) : one_in(8))
			continue;
		r->counts[place] = draw(place ? 4 : 8);
		r->strict[place] = !is_host && strict && !one_in(4);
		counts[nr++] = (struct lm_count){ m.places[place],
						  r->counts[place],
						  r->strict[place] };
		drop |= !place && !r->counts[0];
	}
	if (drop)
		*r = (struct m_request){ .asked = m.step };
	return nr;
}

static struct lm_request draw_request(struct m_request *r, int key,
				      struct lm_count *counts)
{
	struct lm_request request = { .priority = PRIORITY_OF(key),
				      .allocation_id = ALLOCATION_OF(key),
				      .counts = counts };

	if (!r->size.v[LM_MEMORY_MB] || one_in(4)) {
		r->size = any_size();
		r->master = !key && one_in(2);
		r->peak = (struct lm_res){ 0 };
		if (with(PHASES) && !r->master && one_in(2)) {
			r->peak = r->size;
			r->peak.v[LM_MEMORY_MB] += 1024 * draw(4);
			r->peak.v[LM_VCORES] += draw(3);
		}
	}
	if (one_in(6)) {
		request.flags = LM_REQUEST_REPLACE;
		memset(r->counts, 0, sizeof(r->counts));
		memset(r->strict, 0, sizeof(r->strict));
	}
	request.flags |= r->master ? LM_REQUEST_MASTER : 0;
	request.size = r->size;
	request.peak = r->peak;
	r->asked = m.step;
	request.nr_counts = draw_counts(r, counts);
	return request;
}

void step_ask(void)
{
	struct lm_count counts[3][M_PLACES];
	struct lm_request batch[3];
	int a = any_app(), nr = one_in(4) ? 2 + draw(2) : 1;

	if (a < 0)
		return;
	for (int i = 0; i < nr; i++) {
		int key = draw(M_REQUESTS);

		batch[i] = draw_request(&m.apps[a].requests[key], key,
					counts[i]);
	}
	ok(call(lm_ask(world.s, a, batch, nr, &world.err)));
}

void step_add_node(void)
{
	add_random_node(draw(M_NODES));
}

void step_remove_node(void)
{
	int node = draw(M_NODES);

	expect_eq(call(lm_node_remove(world.s, node)),
		  m.nodes[node].alive ? 0 : -ENOENT);
	for (int i = m.nr_containers - 1; i >= 0; i--)
		if (m.containers[i].node == node)
			drop_container(&m.containers[i], false);
	m.nodes[node].alive = false;
}

void change_node(int node, struct lm_res capacity, bool draining)
{
	if (!m.nodes[node].alive)
		return;
	ok(call(lm_node_resize(world.s, node, &capacity)));
	ok(call(lm_node_drain(world.s, node, draining)));
	m.nodes[node].capacity = capacity;
	m.nodes[node].draining = draining;
}

void step_change_node(void)
{
	int node = draw(M_NODES);
	bool draining = one_in(4);

	change_node(node, random_capacity(), draining);
}

void step_reload(void)
{
	reconfigure(false);
}

void pass_time(int ms)
{
	struct lm_notice_ext ext = LM_INIT(lm_notice_ext, .cause = 0);
	struct lm_notice notice;

	ok(lm_set_time(world.s, world.now_ms += ms));
	ok(call(lm_update(world.s)));
	for (struct m_app *app = m.apps; app < m.apps + m.nr_apps; app++)
		app->planned |= m.queues[app->queue].opts.policy ==
				LM_POLICY_PLAN;
	while (call(lm_poll_ext(world.s, &notice, &ext, 1)) == 1) {
		judge_notice(&notice, ext.cause);
		if (notice.type == LM_NOTICE_KILL)
			m.apps[ext.beneficiary].killed_for = true;
	}
}

void step_update(void)
{
	pass_time(one_in(20) ? 20000 : draw(1000));
}

void step_explain(void)
{
	struct lm_why answer;
	int a = any_app();

	if (a < 0)
		return;
	ok(call(lm_explain(world.s, a, &answer)));
	expect(lm_reason_name(answer.reason) && answer.text[0]);
	expect_eq(answer.reason >= LM_WAIT_HELD &&
			  answer.reason <= LM_WAIT_USER_APPS,
		  !m.apps[a].runnable);
	expect(lm_next_timer(world.s) >= world.now_ms);
}
