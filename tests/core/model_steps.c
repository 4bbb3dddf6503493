// SPDX-License-Identifier: Apache-2.0
/* Random calls, each applied to the scheduler and to the model. */
#include <stdio.h>
#include <string.h>

#include "tests/core/model.h"

#define call(expression) FALLIBLE(world.s, expression)

/* Return: a live application, or -1. */
static int any_app(void)
{
	int a = draw(m.nr_apps);

	return m.apps[a].alive ? a : -1;
}

static struct m_container *any_container(void)
{
	return m.nr_containers ? &m.containers[draw(m.nr_containers)] : NULL;
}

static int any_leaf(void)
{
	static const int leaves[] = { Q_AX, Q_AY, Q_BUZ, Q_C, Q_CSUB, Q_MADE };

	if (m.nr_queues > Q_MORE && !one_in(5))
		return Q_MORE + draw(m.nr_queues - Q_MORE);
	return leaves[draw(ARRAY_SIZE(leaves))];
}

static struct lm_res any_size(void)
{
	struct lm_res size = LM_RES(1024 * (one_in(2) ? 1 : 1 + draw(5)),
				    one_in(4) ? 2 : 1);

	if (with(CROWDS))
		size.v[LM_MEMORY_MB] += 64 * draw(16);
	size.v[2] = one_in(8);
	return size;
}

static void step_add_app(void)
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

static void step_remove_app(void)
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

static void step_move_app(void)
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

static void step_tweak_app(void)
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

static void step_ask(void)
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

static void forget_grant(struct m_container *c)
{
	if (m.apps[c->app].requests[c->key].asked < c->granted)
		move_counts(c, 1);
	drop_container(c, false);
}

static void take_back(struct m_container *c)
{
	int a = c->app;

	ok(call(lm_take_back(world.s, c->id)));
	if (!(c->flags & LM_CONTAINER_GANG)) {
		forget_grant(c);
		return;
	}
	for (int i = m.nr_containers - 1; i >= 0; i--) {
		c = &m.containers[i];
		if (c->app == a && (c->flags & LM_CONTAINER_GANG)) {
			forget_grant(c);
			m.apps[a].gang++;
		}
	}
}

/* A host takes a gang back at once or never. */
static void step_heartbeat(void)
{
	int nr = judge_heartbeat(draw(M_NODES));
	const struct lm_grant *grant;

	if (!nr || !one_in(10))
		return;
	grant = &world.beat.grants[draw(nr)];
	if (!(grant->flags & LM_CONTAINER_GROWN))
		take_back(find_container(grant->container));
}

static void step_take_back(void)
{
	struct m_container *c = any_container();

	if (c && c->granted && !(c->flags & LM_CONTAINER_GANG))
		take_back(c);
}

static void release(struct m_container *c, uint32_t flags)
{
	ok(call(lm_release(world.s, c->id, flags)));
	drop_container(c, flags & LM_RELEASE_LINGER);
}

static void step_release(void)
{
	struct m_container *c = any_container();

	for (int i = 0; i < m.nr_containers; i++)
		if (m.containers[i].doomed || m.containers[i].app < 0)
			c = one_in(2) ? &m.containers[i] : c;
	if (c)
		release(c, (one_in(4) ? LM_RELEASE_LINGER : 0) |
				   (c->id % 4 ? LM_RELEASE_FINISHED : 0));
}

/* Within its declared peak, only an upheaval can make a growth impossible. */
static void resize(struct m_container *c, struct lm_res size, uint32_t flags)
{
	static const struct lm_res nothing;
	struct lm_res held, right = size;
	int waits = call(lm_resize(world.s, c->id, &size, flags, &held));

	if (waits < 0) {
		expect(waits == -E2BIG || waits == -EDEADLK);
		expect(with(UPHEAVAL) || !fits(&size, &nothing, &c->peak));
		return;
	}
	expect_eq(waits, !(flags & LM_RESIZE_FORCE) &&
				 !fits(&size, &nothing, &c->size));
	for_each_resource(i) {
		if (waits && right.v[i] > c->size.v[i])
			right.v[i] = c->size.v[i];
		if (waits && i != LM_MEMORY_MB && (flags & LM_RESIZE_PAUSE))
			right.v[i] = 0;
	}
	expect(same(&held, &right));
	charge(c, -1);
	c->size = held;
	c->next = size;
	c->growing = waits;
	c->paused = waits && (flags & LM_RESIZE_PAUSE);
	c->granted = 0;
	if ((c->paused || c->peak_mb) && c->peak_mb < size.v[LM_MEMORY_MB])
		c->peak_mb = size.v[LM_MEMORY_MB];
	charge(c, 1);
}

static void step_resize(void)
{
	struct m_container *c = any_container();
	uint32_t flags = one_in(4) ? 0 : LM_RESIZE_PAUSE;
	struct lm_res size = any_size();

	if (!c || c->app < 0)
		return;
	if (c->peak.v[LM_MEMORY_MB] && !one_in(10))
		for_each_resource(i)
			size.v[i] = c->peak.v[i] / (1 + draw(2));
	if (with(UPHEAVAL) && one_in(10))
		flags = LM_RESIZE_FORCE;
	resize(c, size, flags);
}

static void step_recover(void)
{
	struct m_container c = { .id = (UINT64_C(1) << 63) + m.step };
	struct lm_running running;

	c.app = any_app();
	c.node = draw(M_NODES);
	c.size = any_size();
	c.flags = one_in(5) ? LM_CONTAINER_MASTER : 0;
	if (c.app < 0 || !m.nodes[c.node].alive)
		return;
	running = (struct lm_running){ c.id, c.app, c.flags, c.size, c.peak };
	ok(call(lm_recover(world.s, c.node, &running, 1)));
	add_container(&c);
	m.apps[c.app].runnable = !m.apps[c.app].held;
	if (!c.flags)
		m.apps[c.app].gang = 0;
}

static void step_add_node(void)
{
	add_random_node(draw(M_NODES));
}

static void step_remove_node(void)
{
	int node = draw(M_NODES);

	expect_eq(call(lm_node_remove(world.s, node)),
		  m.nodes[node].alive ? 0 : -ENOENT);
	for (int i = m.nr_containers - 1; i >= 0; i--)
		if (m.containers[i].node == node)
			drop_container(&m.containers[i], false);
	m.nodes[node].alive = false;
}

static void change_node(int node, struct lm_res capacity, bool draining)
{
	if (!m.nodes[node].alive)
		return;
	ok(call(lm_node_resize(world.s, node, &capacity)));
	ok(call(lm_node_drain(world.s, node, draining)));
	m.nodes[node].capacity = capacity;
	m.nodes[node].draining = draining;
}

static void step_change_node(void)
{
	int node = draw(M_NODES);
	bool draining = one_in(4);

	change_node(node, random_capacity(), draining);
}

static void step_reload(void)
{
	reconfigure(false);
}

static void pass_time(int ms)
{
	struct lm_notice notice;

	ok(lm_set_time(world.s, world.now_ms += ms));
	ok(call(lm_update(world.s)));
	while (call(lm_poll(world.s, &notice, 1)) == 1)
		judge_notice(&notice);
}

static void step_update(void)
{
	pass_time(one_in(20) ? 20000 : draw(1000));
}

static void step_explain(void)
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

#define STEP(name, weight, needs)          \
	{                                  \
#name, name, weight, needs \
	}

static const struct step {
	const char *name;
	void (*take)(void);
	int weight;
	unsigned int needs;
} steps[] = {
	STEP(step_heartbeat, 60, 0),
	STEP(step_ask, 50, 0),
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
			resize(c, c->peak, LM_RESIZE_PAUSE);
		} else {
			release(c, LM_RELEASE_FINISHED);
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
