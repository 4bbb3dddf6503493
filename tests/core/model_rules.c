// SPDX-License-Identifier: Apache-2.0
/* What a heartbeat may grant, and what it must. */
#include "tests/core/model.h"

#define FORBIDDEN (-1)

static const struct lm_res nothing;

/* The node whose heartbeat is being judged. */
static int beating;

/* Return: the best enum lm_locality that @r can have on @node, or FORBIDDEN. */
static int locality_on(const struct m_request *r, int node)
{
	if (r->counts[0] <= 0)
		return FORBIDDEN;
	if (r->counts[RACK_OF(node)] > 0 && r->counts[HOST_OF(node)] > 0)
		return LM_NODE_LOCAL;
	if (r->strict[RACK_OF(node)])
		return FORBIDDEN;
	if (r->counts[RACK_OF(node)] > 0)
		return LM_RACK_LOCAL;
	if (r->strict[0])
		return FORBIDDEN;
	for (int place = 1; place < M_PLACES; place++)
		if (r->counts[place] > 0)
			return LM_OFF_RACK;
	return LM_NO_PREFERENCE;
}

static bool queues_have_room(int leaf, const struct lm_res *size,
			     int containers)
{
	for_each_ancestor(q, leaf) {
		struct lm_res max = queue_max(q);

		if (!fits(size, &m.queues[q].used, &max) ||
		    (containers && m.queues[q].containers + containers >
					   m.queues[q].opts.max_containers))
			return false;
	}
	return true;
}

/* Everything but room on the node, and the masters' share. */
static bool is_welcome(const struct m_app *app, const struct m_request *r,
		       int node)
{
	return app->alive && app->runnable && m.nodes[node].alive &&
	       !m.nodes[node].draining && !app->refuses[HOST_OF(node)] &&
	       !app->refuses[RACK_OF(node)] &&
	       locality_on(r, node) != FORBIDDEN &&
	       queue_state(app->queue) != LM_QUEUE_STOPPED &&
	       queues_have_room(app->queue, &r->size, 1);
}

static bool fits_node(const struct lm_res *size, int node)
{
	return fits(size, &m.nodes[node].used, &m.nodes[node].capacity);
}

static bool masters_have_their_part(int leaf, const struct lm_res *size)
{
	for_each_ancestor(q, leaf) {
		struct lm_res half = queue_max(q);
		int64_t nr = 1;

		for_each_resource(i)
			half.v[i] /= 2;
		for (int i = 0; i < m.nr_containers; i++)
			nr += !!(m.containers[i].flags & LM_CONTAINER_MASTER);
		if (!fits(size, &m.queues[q].masters, &half) ||
		    2 * nr > m.queues[q].opts.max_containers)
			return false;
	}
	return true;
}

/*
 * Their share comes from the last pass, which the model does not repeat. They
 * never take the last of a resource, nor what a paused task may be waiting for.
 */
static bool master_must_run(int leaf, const struct lm_res *size, int node)
{
	struct lm_res share = queue_stats(m.queues[leaf].name).max_masters;
	struct lm_res cluster = stats().capacity;

	for_each_resource(i)
		cluster.v[i]--;
	for (int i = 0; i < m.nr_containers; i++)
		if (m.containers[i].node == node &&
		    m.containers[i].promise.v[LM_MEMORY_MB])
			return false;
	return m.masters_go_anywhere && !role_error(leaf) &&
	       masters_have_their_part(leaf, size) &&
	       fits(size, &m.queues[leaf].masters, &share) &&
	       fits(size, &m.queues[Q_ROOT].masters, &cluster);
}

/*
 * Against a maximum, a task with phases counts at its peak, and one large
 * container may have a reservation.
 */
static bool fits_beside_promises(int leaf, const struct lm_res *size)
{
	static const struct lm_res largest = { { 6144, 2, 1 } };

	for_each_ancestor(q, leaf) {
		struct lm_res used = m.queues[q].used, max = queue_max(q);

		for_each_resource(i) {
			used.v[i] += m.queues[q].promised.v[i];
			if (with(RESERVATIONS) && !m.at_rest)
				used.v[i] += largest.v[i];
			if (size->v[i] > max.v[i] - used.v[i])
				return false;
		}
	}
	return true;
}

static bool has_peak(const struct lm_res *peak)
{
	return !same(peak, &nothing);
}

/* A node that is over-committed in one resource need not lend the others. */
static bool is_overcommitted(int node)
{
	return !fits(&m.nodes[node].used, &nothing, &m.nodes[node].capacity);
}

static int workers_asked(const struct m_app *app)
{
	int nr = 0;

	for (int key = 0; key < M_REQUESTS; key++)
		nr += app->requests[key].master ? 0 :
						  app->requests[key].counts[0];
	return nr;
}

/* Only such a gang can hold room, or be refused and so get no master. */
static bool is_whole_gang(const struct m_app *app)
{
	return app->gang && workers_asked(app) >= app->gang;
}

/* Whether a more urgent request could use @node, once it had room or had waited. */
static bool may_be_outranked(const struct m_app *app, const struct m_request *r,
			     int node)
{
	for (int key = 0; PRIORITY_OF(key) < PRIORITY_OF(r - app->requests);
	     key++)
		if (is_welcome(app, &app->requests[key], node) &&
		    fits(&app->requests[key].size, &nothing,
			 &m.nodes[node].capacity))
			return true;
	return false;
}

/* @waited: Long enough for any locality, and for a plan to give way. */
static bool must_run(const struct m_app *app, const struct m_request *r,
		     int node, bool waited)
{
	int locality = locality_on(r, node);

	return is_welcome(app, r, node) && fits_node(&r->size, node) &&
	       (waited || (locality == LM_NODE_LOCAL && !r->served) ||
		(locality == LM_NO_PREFERENCE && !app->planned)) &&
	       (r->master ?
			!is_whole_gang(app) &&
				master_must_run(app->queue, &r->size, node) :
			!app->gang) &&
	       !is_overcommitted(node) &&
	       fits_beside_promises(app->queue, &r->size);
}

static bool is_given_room(int app)
{
	return with(PREEMPTION) &&
	       strstr(why(app).text, "Preemption is making");
}

/* Gangs, growth and preemption may keep room idle without reporting it. */
static bool room_may_be_kept(int node)
{
	for (int a = 0; a < m.nr_apps; a++)
		if (m.apps[a].alive &&
		    (is_whole_gang(&m.apps[a]) || is_given_room(a)))
			return true;
	for (const struct m_container *c = m.containers;
	     c < m.containers + m.nr_containers; c++)
		if (c->node == node &&
		    (c->growing || (with(PREEMPTION) && has_peak(&c->promise))))
			return true;
	return false;
}

/* One with phases is also refused where it might deadlock. */
static void expect_nothing_can_run(int node, bool waited)
{
	for (int a = 0; a < m.nr_apps; a++) {
		for (int key = 0; m.apps[a].alive && key < M_REQUESTS; key++) {
			const struct m_request *r = &m.apps[a].requests[key];

			if (has_peak(&r->peak) ||
			    !must_run(&m.apps[a], r, node, waited) ||
			    may_be_outranked(&m.apps[a], r, node))
				continue;
			fail_with(text(
				"app %d could run key %d on node %d; it is told: %s",
				a, key, node, why(a).text));
		}
	}
}

static void judge_growth(const struct lm_grant *grant)
{
	struct m_container *c = find_container(grant->container);
	struct lm_res more = { 0 };

	cr_assert_not_null(c);
	expect(c->growing && same(&grant->size, &c->next));
	expect_eq(grant->node, c->node);
	expect_eq(grant->app, c->app);
	for_each_resource(i)
		more.v[i] = c->next.v[i] - c->size.v[i];
	expect(fits_node(&more, c->node));
	/* What was promised is kept, though the maximum has since fallen. */
	for_each_resource(i)
		if (with(UPHEAVAL) && c->promise.v[i] >= c->next.v[i])
			more.v[i] = 0;
	expect(queues_have_room(m.apps[c->app].queue, &more, 0));
	charge(c, -1);
	c->size = c->next;
	c->growing = c->paused = false;
	charge(c, 1);
	tally.growths++;
}

static void judge_order_within_app(const struct m_container *c)
{
	const struct m_app *app = &m.apps[c->app];

	if (with(RESERVATIONS | PREEMPTION | GANGS | PHASES) ||
	    c->node != beating)
		return;
	for (int key = 0; PRIORITY_OF(key) < PRIORITY_OF(c->key); key++)
		expect(!must_run(app, &app->requests[key], c->node,
				 !with(DELAYS) ||
					 (!app->planned &&
					  m.picker == LM_PICKER_LEFTMOST)));
}

static void judge_grant(const struct lm_grant *grant)
{
	int key = 2 * grant->priority + grant->allocation_id;
	struct m_container c = { .id = grant->container,
				 .app = grant->app,
				 .node = grant->node,
				 .key = key,
				 .locality = grant->locality,
				 .flags = grant->flags,
				 .granted = m.step,
				 .size = grant->size };
	const struct m_request *r;
	const struct m_app *app;

	expect(grant->app < M_APPS && grant->node < M_NODES);
	expect(key >= 0 && key < M_REQUESTS && c.id <= INT64_MAX);
	app = &m.apps[c.app];
	r = &app->requests[key];
	expect(is_welcome(app, r, c.node));
	expect(fits_node(&r->size, c.node));
	expect(same(&c.size, &r->size));
	expect_eq(c.locality, locality_on(r, c.node));
	expect_eq(!!(c.flags & LM_CONTAINER_MASTER), r->master);
	expect_eq(!!(c.flags & LM_CONTAINER_GANG), app->gang && !r->master);
	/* The limit moves with the shares, and for such a one held at the kill. */
	if (r->master && !app->killed_for && !role_error(app->queue) &&
	    !same(&m.queues[app->queue].masters, &nothing))
		expect(fits(&r->size, &m.queues[app->queue].masters,
			    &m.queues[app->queue].max_masters));
	judge_order_within_app(&c);

	m.apps[c.app].killed_for &= !r->master;
	m.apps[c.app].requests[key].served = true;
	c.peak = c.promise = r->peak;
	add_container(&c);
	move_counts(&c, -1);
	tally.grants[c.locality]++;
}

/* Return: the number of grants that it was made of. */
static int judge_gang(const struct lm_grant *grants, int nr)
{
	struct m_app *app = &m.apps[grants->app];

	expect(app->gang > 0 && app->gang <= nr);
	nr = app->gang;
	for (int i = 0; i < nr; i++) {
		expect_eq(grants[i].app, grants->app);
		expect_eq(grants[i].flags, LM_CONTAINER_GANG);
		judge_grant(&grants[i]);
	}
	app->gang = 0;
	tally.gangs++;
	return nr;
}

static void judge_reservation(const struct lm_reservation *kept, int node)
{
	const struct m_app *app = &m.apps[kept->app];
	const struct m_request *r =
		&app->requests[2 * kept->priority + kept->allocation_id];

	expect(with(RESERVATIONS | PREEMPTION));
	/* Later grants of the same heartbeat may have filled its queue. */
	expect(world.beat.nr_grants || is_welcome(app, r, node));
	expect(same(&kept->size, &r->size));
	expect(fits(&r->size, &nothing, &m.nodes[node].capacity));
	tally.reservations++;
}

/* Return: the number of grants. */
void step_grant_now(void)
{
	int app = any_app(), nr;

	if (app < 0)
		return;
	nr = FALLIBLE(world.s, lm_grant_now(world.s, app, &world.beat));
	expect_eq(nr, world.beat.nr_grants);
	for (size_t i = 0; i < world.beat.nr_grants; i++) {
		expect_eq(world.beat.grants[i].app, app);
		expect(!(world.beat.grants[i].flags & LM_CONTAINER_GANG));
		beating = world.beat.grants[i].node;
		judge_grant(&world.beat.grants[i]);
	}
}

int judge_heartbeat(int node)
{
	int nr = FALLIBLE(world.s, lm_heartbeat(world.s, node, &world.beat));
	const struct lm_grant *grants = world.beat.grants;

	if (!m.nodes[node].alive) {
		expect_eq(nr, -ENOENT);
		return 0;
	}
	beating = node;
	expect_eq(nr, world.beat.nr_grants);
	for (int i = 0; i < nr;) {
		if (grants[i].flags & LM_CONTAINER_GROWN) {
			judge_growth(&grants[i++]);
		} else if (grants[i].flags & LM_CONTAINER_GANG) {
			i += judge_gang(&grants[i], nr - i);
		} else {
			judge_grant(&grants[i++]);
		}
	}
	if (nr && (!m.exhaustive || fault_was_survived()))
		return nr;
	if (world.beat.reservation.active) {
		judge_reservation(&world.beat.reservation, node);
	} else if (!room_may_be_kept(node)) {
		expect_nothing_can_run(node, !with(DELAYS));
		tally.idle_heartbeats_judged++;
	}
	return nr;
}

static bool is_protected(int leaf)
{
	for_each_ancestor(q, leaf)
		if (m.queues[q].opts.flags & LM_QUEUE_NO_PREEMPT)
			return true;
	return false;
}

/* Without preemption, only a borrower of a gang's room, or a waiting gang's master, is killed. */
void judge_notice(const struct lm_notice *notice, enum lm_cause cause)
{
	struct m_container *c = find_container(notice->container);
	bool may_borrow;

	if (notice->type >= LM_NOTICE_GANG_BROKEN) {
		expect(with(notice->type == LM_NOTICE_SPARED ? PREEMPTION :
							       GANGS));
		return;
	}
	cr_assert_not_null(c);
	expect_eq(notice->app, c->app);
	expect_eq(notice->node, c->node);
	expect(!c->doomed);
	may_borrow = with(GANGS) && m.apps[c->app].has_limit;
	if (cause == LM_CAUSE_DEADLOCK)
		expect(m.apps[c->app].gang && (c->flags & LM_CONTAINER_MASTER));
	expect(may_borrow ||
	       ((with(PREEMPTION) || cause == LM_CAUSE_DEADLOCK) &&
		!is_protected(m.apps[c->app].queue)));
	if (notice->type == LM_NOTICE_WARN) {
		c->warned = true;
		return;
	}
	expect(c->warned || may_borrow);
	c->doomed = true;
	tally.kills++;
}

/* Only the plainest are judged: one size, no strictness, no phases. */
static bool gang_must_run(const struct m_app *app)
{
	for (const struct m_request *r = app->requests;
	     r < app->requests + M_REQUESTS; r++) {
		struct lm_res all = { 0 };
		int room = 0;

		if (r->master || r->counts[0] != workers_asked(app) ||
		    r->counts[0] < app->gang || has_peak(&r->peak))
			continue;
		for (int place = 0; place < M_PLACES; place++)
			if (r->strict[place])
				return false;
		for (int node = 0; node < M_NODES; node++) {
			struct lm_res used = { 0 };

			for (; is_welcome(app, r, node) &&
			       fits(&r->size, &used, &m.nodes[node].capacity);
			     room++)
				for_each_resource(i)
					used.v[i] += r->size.v[i];
		}
		for_each_resource(i)
			all.v[i] = r->size.v[i] * app->gang;
		return room >= app->gang &&
		       queues_have_room(app->queue, &all, app->gang);
	}
	return false;
}

/* The cluster has long stood empty, so nothing has an excuse to wait. */
void judge_rest(void)
{
	m.at_rest = true;
	expect_eq(m.nr_containers, 0);
	expect_eq(stats().reservations, 0);
	for (int node = 0; node < M_NODES; node++)
		expect_nothing_can_run(node, true);
	for (int a = 0; a < m.nr_apps; a++)
		expect(!m.apps[a].alive || !m.apps[a].gang ||
		       !gang_must_run(&m.apps[a]));
}
