// SPDX-License-Identifier: Apache-2.0
/*
 * All the room for one starved application: from the warnings to the kills.
 *
 * When a grace ends, the whole is planned again with only the warned to choose
 * from. So a kill passes every test at the moment that it is made.
 */
#include <inttypes.h>

#include "core/class/preempt/search.h"

#define MOST_TRIES 16

static enum lm_cause cause_for(const struct lm_container *c,
			       const struct lm_app *app,
			       enum lm_cause starvation)
{
	if (c->app->guest != app->guest)
		return LM_CAUSE_GUEST;
	return lm_outranks_by_priority(app, c->app) ? LM_CAUSE_PRIORITY :
						      starvation;
}

/* Also limits the search to what that cause allows. */
static enum lm_cause take_cause(struct lm_search *search,
				const struct lm_app *app)
{
	enum lm_cause cause = lm_starvation(search, app);

	search->guests_only = cause == LM_CAUSE_GUEST;
	return cause;
}

/* Return: false, with nothing changed, if it cannot. */
static bool announce(struct lm_search *search, struct lm_app *app,
		     enum lm_cause cause)
{
	struct lm_eviction *eviction = lm_eviction_for(app);
	struct lm_sched *s = search->s;
	struct lm_container *c;

	if (search->observes)
		return true;
	/* One that has moved to another partition, with its node, spoils the plan. */
	for (size_t i = 0; i < search->nr_chosen; i++) {
		c = lm_candidate_of(search->chosen[i]);
		if (c &&
		    (c->app->partition != s->partition || lm_victim_reserve(c)))
			return false;
	}
	if (!eviction->beneficiary) {
		eviction->beneficiary = app;
		eviction->put_off = false;
		eviction->kill_ms = search->now + lm_preemption(s)->grace_ms;
		lm_list_init(&eviction->victims);
		lm_list_add(&eviction->link, &lm_preemption(s)->evictions);
	}
	for (size_t i = 0; i < search->nr_chosen && !search->only; i++) {
		c = lm_candidate_of(search->chosen[i]);
		if (!c)
			continue;
		lm_victim_warn(s, c, app, cause_for(c, app, cause),
			       &eviction->victims);
		lm_pace_note_warning(search, c);
	}
	search->nr_chosen = 0;
	return true;
}

static void abandon(struct lm_search *search, struct lm_app *app, s64 keep)
{
	struct lm_hold *hold;

	lm_search_undo(search, 0);
	while (app->books.nr_earmarked > keep &&
	       (hold = lm_app_last_hold(app, LM_HOLD_WARNED))) {
		lm_hold_drop(search->s, hold);
		/* A hold that came and went unseen is no change for gangs to look at. */
		if (!search->has_yielded)
			search->s->cluster.room_generation -= 2;
	}
}

static struct lm_dead_end dead_end_of(const struct lm_search *search,
				      const struct lm_request_state *req)
{
	const struct lm_app *app = req->app;
	const struct lm_order *order = app->group->order;

	return (struct lm_dead_end){ req->shape,
				     app->group,
				     app->priority,
				     lm_app_rank(app),
				     lm_expected_usage(search->s, order,
						       &app->books),
				     search->guests_only };
}

/* Thousands of like applications may be starved, and none can be helped. */
static bool is_dead_end(const struct lm_search *search,
			const struct lm_request_state *req)
{
	const struct lm_dead_end *known =
		&search->dead_ends[req->shape->bucket];
	struct lm_dead_end ours = dead_end_of(search, req);

	return !search->only && known->shape == ours.shape &&
	       known->group == ours.group && known->priority >= ours.priority &&
	       known->usage <= ours.usage && known->rank <= ours.rank &&
	       known->guests_only <= ours.guests_only;
}

/*
 * Free room is not earmarked, far from its data maybe, for one that may still wait for
 * a nearer node or is owed only what guests hold.
 */
static bool is_left_to_the_pick(struct lm_search *search,
				const struct lm_request_state *req)
{
	bool waits = (req->nr_places[LM_HOST] || req->nr_places[LM_RACK]) &&
		     !req->strict && !lm_request_allows(req, LM_OFF_RACK);

	return (search->guests_only || waits) && !search->only &&
	       lm_best_node(search->s, req, NULL, LM_NR_TIERS);
}

/* Return: false if @req went, or changed, while the lock was dropped. */
static bool plan_for_request(struct lm_search *search,
			     struct lm_request_state *req)
{
	struct lm_app *app = req->app;
	u32 stamp = req->stamp;
	enum lm_cause cause;

	if (!lm_request_is_open(req) || is_dead_end(search, req) ||
	    is_left_to_the_pick(search, req))
		return true;
	if (!lm_request_could_fit(search->s, req, false)) {
		/* With rules, finding that out has taken a look at every node. */
		if (req->shape->form.constraint)
			search->looks -= search->s->cluster.nr_nodes;
		return true;
	}
	lm_search_rewind(search, req);
	while (lm_request_lacks_room(req) && lm_pace_may_plan(search) &&
	       (cause = take_cause(search, app))) {
		if (!lm_plan_room(search, req)) {
			if (req->stamp != stamp)
				return false;
			if (!search->choosy && !search->only)
				search->dead_ends[req->shape->bucket] =
					dead_end_of(search, req);
			break;
		}
		if (!announce(search, app, cause)) {
			abandon(search, app, app->books.nr_earmarked - 1);
			break;
		}
		if (!search->observes)
			lm_holds_trim(search->s, req);
	}
	return true;
}

static void plan_for_gang(struct lm_search *search, struct lm_app *app)
{
	struct lm_sched *s = search->s;
	const struct lm_request_state *last = NULL;
	enum lm_cause cause = take_cause(search, app);

	if (!cause || !lm_gang_need(app) || app->books.nr_earmarked ||
	    !lm_pace_may_plan(search))
		return;
	search->guests_only |= !lm_gang_may_preempt(s, app);
	if (search->guests_only && !lm_nr_guests(s))
		return;
	lm_for_each_request(req, s, app) {
		if (!req->count || !lm_request_is_gated_worker(req))
			continue;
		if (!last || last->shape != req->shape || search->choosy)
			lm_search_rewind(search, req);
		last = req;
		while (app->books.nr_earmarked < app->gang->size &&
		       lm_request_lacks_room(req)) {
			if (!lm_plan_room(search, req)) {
				abandon(search, app, 0);
				return;
			}
		}
	}
	/* If no guest is in its way, it waits for its turn among the gangs. */
	if ((search->guests_only && !search->only && !search->nr_chosen) ||
	    !announce(search, app, cause))
		abandon(search, app, 0);
}

bool lm_plan_for(struct lm_search *search, struct lm_app *app)
{
	struct lm_sched *s = search->s;

	for (struct lm_request_state *req = lm_request_first(s, app);
	     req && take_cause(search, app); req = lm_request_next(s, req))
		if (!plan_for_request(search, req))
			return false;
	if (lm_app_awaits_gang(app))
		plan_for_gang(search, app);
	return true;
}

void lm_observe_for(struct lm_search *search, struct lm_app *app)
{
	struct lm_eviction *eviction = lm_eviction_for(app);
	struct lm_sched *s = search->s;
	s64 keep = app->books.nr_earmarked;

	if (eviction->kill_ms > search->now)
		return;
	search->observes = true;
	if (lm_plan_for(search, app) && search->nr_chosen) {
		eviction->kill_ms = search->now + lm_preemption(s)->grace_ms;
		lm_log(s, LM_LOG_WARNING,
		       "preemption only observes, or it would kill %zu containers to start %" PRId64
		       " of %s in queue %s",
		       search->nr_chosen, app->books.nr_earmarked - keep,
		       app->name, app->queue->name);
	}
	search->observes = false;
	abandon(search, app, keep);
}

static void kill_for(struct lm_search *search, struct lm_victim *victim,
		     struct lm_app *app)
{
	struct lm_sched *s = search->s;

	for (struct lm_queue *q = victim->container->app->group; q->parent;
	     q = q->parent) {
		double *mark = &lm_preempt_queue(q)->high_water;
		double held = lm_usage_at_peak(s, q->parent->order, &q->books);

		*mark = lm_queue_within(app->group, q) ? lm_fmax(*mark, held) :
							 0;
	}
	lm_preemption(s)->settles_ms = search->now + LM_ROUND_MS;
	app->killed_for = true;
	lm_pace_note_kill(search, victim->container);
	lm_victim_kill(s, victim->container, app, victim->cause);
}

static bool may_lose_its_master(struct lm_app *app)
{
	struct lm_container *c;

	lm_for_each_presence(each, app)
		lm_list_for_each(c, &each->containers, app_link)
			if ((c->flags & LM_CONTAINER_MASTER) && c->victim &&
			    (c->victim->beneficiary ||
			     lm_container_is_evicting(c)))
				return true;
	return false;
}

/* It drops the lock. */
static void recast(struct lm_sched *s, const struct lm_eviction *eviction,
		   enum lm_strength from, enum lm_strength to)
{
	while (eviction->beneficiary &&
	       lm_app_recast_hold(s, eviction->beneficiary, from, to))
		lm_lock_break(s);
}

/* Return: the next of the listed victims that is still warned, or NULL. It drops the lock. */
static struct lm_container *next_victim(struct lm_search *search, size_t *at)
{
	while (*at < search->nr_candidates) {
		struct lm_container *c;

		lm_lock_break(search->s);
		c = lm_candidate_at(search, (*at)++);
		if (c && c->victim && c->victim->beneficiary)
			return c;
	}
	return NULL;
}

/* Takes its plan out of the books. Its room is still kept from all but the next plans. */
static void unplan(struct lm_search *search, struct lm_eviction *eviction)
{
	struct lm_container *c;

	lm_search_list_victims(search, eviction);
	recast(search->s, eviction, LM_HOLD_WARNED, LM_AS_PLAN);
	for (size_t at = 0; (c = next_victim(search, &at));)
		lm_container_set_evicting(search->s, c, false);
}

/* Spares whoever the new plan does without. */
static void plan_again(struct lm_search *search, struct lm_eviction *eviction)
{
	struct lm_app *app = eviction->beneficiary;
	bool due = eviction->kill_ms <= search->now;
	struct lm_sched *s = search->s;
	struct lm_container *c;

	search->only = eviction;
	lm_search_list_victims(search, eviction);
	/* An ask interrupts a plan. So that it ends, the last try keeps the lock. */
	for (int tries = 1; eviction->beneficiary && !may_lose_its_master(app);
	     tries++) {
		search->may_yield = tries < MOST_TRIES;
		if (lm_plan_for(search, app))
			break;
	}
	search->only = NULL;
	recast(s, eviction, LM_AS_PLAN, LM_AS_PICK);
	for (size_t at = 0; (c = next_victim(search, &at));) {
		if (!lm_container_is_evicting(c) ||
		    !lm_app_last_hold(app, LM_HOLD_WARNED))
			lm_victim_spare(s, c);
		else if (due)
			kill_for(search, c->victim, app);
	}
	if (due)
		recast(s, eviction, LM_HOLD_WARNED, LM_HOLD_FIRM);
}

/* Return: the first eviction of @from, which is now the last of @to. */
static struct lm_eviction *shift(struct lm_list *from, struct lm_list *to)
{
	struct lm_list *link = from->next;

	lm_list_del(link);
	lm_list_add(link, to);
	return container_of(link, struct lm_eviction, link);
}

/* A kill where it also asks may leave room over, which no plan here can see. */
static bool is_due(const struct lm_search *search, struct lm_eviction *eviction)
{
	lm_for_each_presence(each, eviction->beneficiary) {
		const struct lm_sched *in = lm_sched_of(search->s, each);

		if (in != search->s && each->books.nr_pending &&
		    !eviction->put_off && eviction->kill_ms <= search->now &&
		    lm_preemption(in)->settles_ms > search->now) {
			eviction->kill_ms = lm_preemption(in)->settles_ms;
			eviction->put_off = true;
		}
	}
	return eviction->kill_ms <= search->now;
}

/*
 * Oldest first, and each without those that are newer, so that no kill counts
 * on another that may never be made. It drops the lock.
 */
void lm_end_graces(struct lm_search *search)
{
	struct lm_list *all = &lm_preemption(search->s)->evictions, due, later;
	struct lm_eviction *eviction;
	bool any_due = false;

	lm_list_for_each(eviction, all, link)
		any_due |= is_due(search, eviction);
	if (!any_due)
		return;
	lm_list_init(&due);
	lm_list_init(&later);
	while (!lm_list_empty(all)) {
		eviction = container_of(all->next, struct lm_eviction, link);
		unplan(search,
		       shift(all,
			     eviction->kill_ms <= search->now ? &due : &later));
	}
	search->by_priority = false;
	lm_search_list_vacating(search);
	while (!lm_list_empty(&due) || !lm_list_empty(&later))
		plan_again(search,
			   shift(lm_list_empty(&due) ? &later : &due, all));
}

void lm_eviction_close(struct lm_sched *s, struct lm_eviction *eviction)
{
	struct lm_victim *victim;

	lm_list_for_each_safe(victim, &eviction->victims, link)
		lm_victim_spare(s, victim->container);
	lm_app_drop_holds(s, eviction->beneficiary, LM_AS_PLAN, LM_HOLD_WARNED);
	eviction->beneficiary = NULL;
	lm_list_del(&eviction->link);
}

void lm_evictions_close(struct lm_sched *s, bool all)
{
	struct lm_eviction *eviction;

	lm_list_for_each_safe(eviction, &lm_preemption(s)->evictions, link)
		if (all ||
		    !lm_app_last_hold(eviction->beneficiary, LM_HOLD_WARNED))
			lm_eviction_close(s, eviction);
}
