// SPDX-License-Identifier: Apache-2.0
/*
 * The schedulers that leftmost is measured against. They keep the same books
 * and timelines as it does, and no node trees.
 */
#include "core/class/baseline/baseline.h"

struct offering {
	struct lm_sched *s;
	const struct lm_offer *offer;
	struct lm_choice choice;
	s64 elapsed_ms;
	const u64 *wanting;
};

/* The first request, by priority, that would be no further off than @reach. */
static bool ask_app(struct offering *o, struct lm_app *app, u32 buckets,
		    int reach)
{
	const struct lm_node *node = o->offer->node;
	struct lm_entity *ent;

	lm_timeline_for_each(ent, o->s->base, &app->requests,
			     lm_filter_all(buckets)) {
		struct lm_request_state *req = lm_request_of(ent);
		int locality;

		/* One hash probe answers the usual case. */
		if (req->nr_places[LM_HOST] && reach == LM_NODE_LOCAL &&
		    !lm_prefs_find(&req->prefs, node->host->id))
			continue;
		locality = lm_request_match(req, node);
		if ((locality <= reach || locality == LM_NO_PREFERENCE ||
		     (locality == LM_RACK_LOCAL && !req->nr_places[LM_HOST])) &&
		    lm_offer_suits(o->s, o->offer, req)) {
			o->choice = (struct lm_choice){ req, locality };
			return true;
		}
	}
	return false;
}

static bool skip(const struct offering *o, struct lm_app *app)
{
	if (o->elapsed_ms) {
		s64 asking_ms = lm_baseline(o->s)->offered_ms - app->asking_ms;

		app->credit_ms = lm_min(app->credit_ms + lm_min(o->elapsed_ms,
								asking_ms),
					INT32_MAX);
	}
	return false;
}

/*
 * Delay scheduling (Zaharia et al., EuroSys 2010). An application may go one
 * step further off than its last grant for each delay that it has since spent
 * being skipped.
 */
static bool offer_with_delay(struct lm_app *app, u32 buckets, void *ctx)
{
	struct offering *o = ctx;
	const struct lm_tunables *tun = &o->s->tun;
	int reach = LM_NODE_LOCAL;

	if (app->credit_ms >= tun->node_delay_ms)
		reach = app->credit_ms >= tun->node_delay_ms +
						  tun->rack_delay_ms ?
				LM_OFF_RACK :
				LM_RACK_LOCAL;
	if (!ask_app(o, app, buckets, reach))
		return skip(o, app);
	if (o->choice.locality == LM_NODE_LOCAL)
		app->credit_ms = 0;
	else if (o->choice.locality == LM_RACK_LOCAL)
		app->credit_ms = tun->node_delay_ms;
	return true;
}

/* The same, but most are passed over by two bits and the line that the walk reads. */
static bool offer_by_bitmap(struct lm_app *app, u32 buckets, void *ctx)
{
	struct offering *o = ctx;
	struct lm_sched *s = o->s;
	u64 *roaming = lm_baseline(s)->bits;
	u32 index = lm_pool_index(&s->global->pools[LM_POOL_APPS], app);
	const u32 *mask = app->ent.own.mask;
	u64 bit = 1ULL << index % 64;
	bool taken;

	if (((o->wanting[index / 64] | roaming[index / 64]) & bit) ||
	    (mask[LM_MASK_UNCONSTRAINED] | mask[LM_MASK_RACK])) {
		lm_app_prefetch(app);
		lm_request_prefetch(lm_request_first(s, app));
		taken = offer_with_delay(app, buckets, o);
		if (!taken && (o->wanting[index / 64] & bit))
			lm_bitmaps_recheck(s, app, o->offer->node->host->id);
	} else if (o->elapsed_ms) {
		taken = skip(o, app);
	} else {
		return false;
	}
	roaming[index / 64] &= ~bit;
	if (app->credit_ms >= s->tun.node_delay_ms)
		roaming[index / 64] |= bit;
	return taken;
}

static struct lm_choice offer_in_order(struct offering o, lm_visit_fn visit)
{
	struct lm_filter filter = lm_offer_filter(o.offer, o.offer->buckets);

	filter.accept = o.offer->accept;
	lm_walk_apps(o.s, filter, visit, &o);
	return o.choice;
}

static struct lm_choice pick_app_first(struct lm_sched *s,
				       const struct lm_offer *offer)
{
	struct offering o = { s, offer, .elapsed_ms = 0 };
	struct lm_baseline *b = lm_baseline(s);

	/* A pick that may end in a reservation is followed by one that counts. */
	if (!offer->oversize) {
		o.elapsed_ms = lm_now(s) - b->offered_ms;
		b->offered_ms += o.elapsed_ms;
	}
	if (s->global->opts.picker == LM_PICKER_APP_FIRST_BITMAP &&
	    s->tun.node_delay_ms)
		o.wanting = lm_bitmaps_wanting(s, offer->node->host->id);
	return offer_in_order(o,
			      o.wanting ? offer_by_bitmap : offer_with_delay);
}

/* Waits grow only as heartbeats come, so none may be skipped while room is idle. */
static s64 wait_app_first(struct lm_sched *s, struct lm_app *app,
			  const struct lm_wait *wait)
{
	bool waits = app->credit_ms <
		     s->tun.node_delay_ms + s->tun.rack_delay_ms;

	return s->cluster.idle_nodes && waits && lm_entity_wants(&app->ent) ?
		       wait->now :
		       LM_UNLIMITED;
}

static const struct lm_picker_ops app_first = {
	.pick = pick_app_first,
	.wait = wait_app_first,
};

static bool offer_at_once(struct lm_app *app, u32 buckets, void *ctx)
{
	return ask_app(ctx, app, buckets, LM_OFF_RACK);
}

static struct lm_choice pick_fifo(struct lm_sched *s,
				  const struct lm_offer *offer)
{
	return offer_in_order((struct offering){ s, .offer = offer },
			      offer_at_once);
}

static u64 arrival_rank(const struct lm_app *app)
{
	return app->ent.seq;
}

/* A queue is as early as its earliest. */
static u64 earliest_child(const struct lm_sched *s, const struct lm_queue *q)
{
	const struct lm_entity *first = lm_child_next(s->base, q, NULL,
						      lm_filter_all(~0U));

	return q->ahead ? q->ahead->key : first ? first->key : UINT64_MAX;
}

static const struct lm_order arrival_order = { .rank = arrival_rank,
					       .queue_key = earliest_child };

static const struct lm_picker_ops fifo = {
	.pick = pick_fifo,
};

static void init(struct lm_sched *s)
{
	enum lm_picker id = s->global->opts.picker;

	if (id == LM_PICKER_LEFTMOST)
		return;
	s->node_trees = false;
	s->picker = id == LM_PICKER_FIFO ? &fifo : &app_first;
	s->order = id == LM_PICKER_FIFO ? &arrival_order : NULL;
	if (id == LM_PICKER_APP_FIRST_BITMAP)
		lm_class_activate(s, lm_baseline_class);
}

struct lm_class lm_baseline_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct lm_baseline) },
	.init = init,
	.exit = lm_bitmaps_exit,
	.configured = lm_bitmaps_configured,
	.host_counted = lm_bitmaps_note,
};
