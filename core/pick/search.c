// SPDX-License-Identifier: Apache-2.0
/*
 * Searching one place's trees, which are nested by queue as the timelines are.
 *
 * The first few groups, in fair order, that have a tree here each put forward
 * their neediest application, and lm_app_needier() chooses among those.
 *
 * The keys in a tree are as old as its entries, since a grant cannot afford to
 * move an application's entries on hundreds of nodes. Two bounded looks make up
 * for that: at the neediest applications, to see if they are here; and at the
 * leftmost entries, by their applications' present keys.
 */
#include "core/pick/pick.h"

/* Queues tried in order, and more for each with a tree, before the place's own are compared instead. */
#define MAX_QUEUE_STEPS	 32
#define STEPS_PER_TREE	 8
#define FEW_TREES	 4
#define PROBES_PER_DEPTH 4
#define PROBE_GROUP	 4
#define PROBED_REQUESTS	 4
#define DRIFT_CONTAINERS 1.5
#define MAX_REKEYS	 2

/* Among so many, a move is a dozen cache misses, so a few are left to collect. */
#define MANY_APPS    2048
#define FEW_UNSORTED 24

/**
 * struct search - one search of @place
 * @steps:   Queues, and @groups with a tree here, that it may still look at.
 * @choice:  The best so far.
 * @doubted: The best whose task may be placed already; it wins only by default.
 * @probed_all: Rules are refused, which trees know nothing of, and no other was left out.
 * @warm:    The place's trees have been prefetched.
 */
struct search {
	struct lm_sched *s;
	const struct lm_offer *offer;
	struct lm_place *place;
	int steps, groups;
	struct lm_choice choice;
	struct lm_choice doubted;
	bool probed_all, warm;
};

enum verdict {
	GRANTABLE,
	NOT_NOW, /* it stays filed */
	DORMANT, /* until something that revives it */
};

static struct lm_request_state *first_request(const struct search *search,
					      const struct lm_app *app)
{
	return lm_request_at(search->s, app->requests.leftmost);
}

static bool beats(const struct search *search, const struct lm_app *app,
		  struct lm_choice best)
{
	return !best.req || lm_app_needier(search->s, app, best.req->app);
}

static enum verdict judge_absent(const struct search *search,
				 const struct lm_request_state *req)
{
	const struct lm_node *node = search->offer->node;

	if (lm_app_blacklists(req->app, search->place->id))
		return DORMANT;
	if (search->place == node->rack)
		return NOT_NOW;
	return node->host->straddles ? NOT_NOW : DORMANT;
}

static inline bool is_too_risky(const struct search *search,
				struct lm_choice choice)
{
	const struct lm_request_state *req = choice.req;
	double risk;

	if (choice.locality != LM_NODE_LOCAL || !req->served ||
	    req->app->prompt)
		return false;
	risk = lm_request_risk(search->s, req, search->offer->node);
	return risk && risk > lm_app_fair_risk(search->s, req->app);
}

/* @req has a count at this place. */
static enum verdict judge(struct search *search, struct lm_request_state *req)
{
	int wanted = lm_place_type(search->place->id) == LM_HOST ?
			     LM_NODE_LOCAL :
			     LM_RACK_LOCAL;
	struct lm_app *app = req->app;
	struct lm_choice choice;
	int locality;
	bool risky;

	if (!lm_request_is_open(req) || !lm_request_allows(req, wanted) ||
	    req->group != app->group->index)
		return DORMANT;
	locality = lm_request_match(req, search->offer->node);
	if (locality > wanted)
		return judge_absent(search, req);
	if (!lm_offer_suits(search->s, search->offer, req))
		return NOT_NOW;
	choice = (struct lm_choice){ req, locality };
	if (req != first_request(search, app))
		choice = lm_app_choose(search->s, search->offer, app,
				       lm_group_buckets(app->group,
							search->offer->buckets),
				       choice);
	if (!choice.req)
		return NOT_NOW;
	risky = is_too_risky(search, choice);
	if (risky && choice.req != req &&
	    lm_request_priority(choice.req) == lm_request_priority(req)) {
		choice = (struct lm_choice){ req, locality };
		risky = is_too_risky(search, choice);
	}
	if (risky) {
		if (lm_app_avoids_risk(search->s, app))
			app->passed_up = true;
		else if (beats(search, app, search->doubted))
			search->doubted = choice;
		return NOT_NOW;
	}
	search->choice = choice;
	return GRANTABLE;
}

static void park(struct search *search, struct lm_request_state *req)
{
	lm_index_park(search->s, req,
		      lm_prefs_find(&req->prefs, search->place->id));
	/* Should it wait for its racks again, it is asked before it is filed. */
	if (search->place == search->offer->node->rack &&
	    !lm_request_allows(req, LM_RACK_LOCAL))
		req->filed[LM_RACK] = false;
}

static void prefetch_prefs(const struct search *search,
			   const struct lm_request_state *req)
{
	lm_prefs_prefetch(&req->prefs, search->offer->node->host->id);
	lm_prefs_prefetch(&req->prefs, search->offer->node->rack->id);
	if (req->replicas)
		prefetch_range(req->replicas,
			       offsetof(struct lm_replicas, paired));
}

static bool probe_app(struct search *search, struct lm_app *app, u32 buckets)
{
	struct lm_entity *ent;
	int probes = 0;

	lm_timeline_for_each(ent, search->s->base, &app->requests,
			     lm_filter_all(buckets)) {
		struct lm_request_state *req = lm_request_of(ent);

		if (lm_prefs_find(&req->prefs, search->place->id) &&
		    judge(search, req) == GRANTABLE)
			return true;
		if (++probes == PROBED_REQUESTS)
			break;
	}
	search->probed_all &= !ent;
	return false;
}

/* A few at a time, so that their misses overlap. Return: whether that decides the group. */
static bool probe_neediest(struct search *search, struct lm_queue *group,
			   u32 buckets)
{
	struct lm_filter filter = lm_offer_filter(search->offer, buckets);
	struct lm_app *apps[PROBE_GROUP];
	void *base = search->s->base;
	struct lm_entity *ent;

	if (group->nr_running < MANY_APPS || group->nr_unsorted > FEW_UNSORTED)
		lm_group_sort(search->s, group);
	search->probed_all = filter.refused;
	ent = lm_timeline_first(base, &group->timeline, filter);
	for (s64 left = PROBES_PER_DEPTH * search->s->tun.scan_depth;
	     ent && left > 0; left -= PROBE_GROUP) {
		int nr = 0;

		for (; ent && nr < lm_min(left, PROBE_GROUP); nr++) {
			apps[nr] = lm_app_of(ent);
			prefetch(&apps[nr]->requests);
			ent = lm_timeline_next(base, ent, filter);
		}
		for (int i = 0; i < nr; i++)
			lm_request_prefetch(first_request(search, apps[i]));
		for (int i = 0; i < nr; i++)
			lm_prefs_prefetch(
				&first_request(search, apps[i])->prefs,
				search->place->id);
		for (int i = 0; i < nr; i++)
			if (apps[i]->key > apps[i]->ent.key)
				search->probed_all = false;
			else if (!beats(search, apps[i], search->choice) ||
				 probe_app(search, apps[i], buckets))
				return true;
	}
	return !ent && search->probed_all;
}

static struct lm_app *entry_app(const struct search *search,
				const struct lm_entry *entry)
{
	return lm_app_at(search->s, entry->app);
}

/* Takes the entry with the best present key out of @entries. */
static struct lm_entry *take_best(const struct search *search,
				  struct lm_entry **entries, u32 nr)
{
	struct lm_entry *best;
	u32 at = 0;

	for (u32 i = 1; i < nr; i++)
		if (lm_sibling_before(entry_app(search, entries[i]),
				      entry_app(search, entries[at])))
			at = i;
	best = entries[at];
	entries[at] = entries[nr - 1];
	return best;
}

/* Entries whose applications have since been served would stay leftmost: move them. */
static void rekey_drifted(struct search *search, const struct lm_queue *group,
			  struct lm_entry **entries, u32 nr)
{
	const struct lm_app *winner = search->choice.req->app;
	u64 margin = LM_KEY_STEP;
	int rekeys = 0;

	if (group->order->key)
		margin += lm_fmin(DRIFT_CONTAINERS * winner->standing.quantum *
					  winner->standing.scale,
				  1ULL << LM_KEY_BITS);

	for (u32 i = 0; i < nr && rekeys < MAX_REKEYS; i++) {
		const struct lm_app *app = entry_app(search, entries[i]);

		if (app->key <= entries[i]->key + margin ||
		    app->key <= winner->key + margin)
			continue;
		lm_index_rekey(search->s, search->place, group->index,
			       entries[i]);
		rekeys++;
	}
}

/* Linear, but only past entries that stay filed though they cannot run here. */
static void scan_all(struct search *search, const struct lm_tree *tree,
		     u32 buckets)
{
	void *base = search->s->base;

	for (struct lm_rb_node *at = lm_rb_first(base, &tree->root); at;
	     at = lm_rb_next(base, at)) {
		struct lm_entry *entry = (struct lm_entry *)at;

		if (entry->request && (lm_entry_bucket_bit(entry) & buckets) &&
		    beats(search, entry_app(search, entry), search->choice) &&
		    judge(search, lm_request_at(search->s, entry->request)) ==
			    GRANTABLE)
			return;
	}
}

static void scan_leftmost(struct search *search, const struct lm_queue *group,
			  u32 buckets)
{
	struct lm_entry *entries[LM_MAX_SCAN_DEPTH];
	u32 depth = search->s->tun.scan_depth;

	while (lm_place_has_tree(search->place, group->index)) {
		const struct lm_tree *tree = lm_place_tree(search->place,
							   group->index);
		u32 nr = lm_tree_leftmost(search->s->base, tree, buckets,
					  entries, depth);
		bool more = nr == depth && tree->count > depth, parked = false;

		while (nr) {
			struct lm_entry *best = take_best(search, entries,
							  nr--);
			struct lm_request_state *req =
				lm_request_at(search->s, best->request);
			enum verdict verdict;

			if (!beats(search, entry_app(search, best),
				   search->choice))
				return;
			lm_app_prefetch(entry_app(search, best));
			lm_request_prefetch(req);
			prefetch_prefs(search, req);
			verdict = judge(search, req);
			if (verdict == GRANTABLE) {
				if (more)
					rekey_drifted(search, group, entries,
						      nr);
				return;
			}
			if (verdict == DORMANT) {
				park(search, req);
				parked = true;
			}
		}
		if (!more)
			return;
		if (!parked) {
			scan_all(search, tree, buckets);
			return;
		}
		lm_index_flush(search->s);
	}
}

static void search_group(struct search *search, struct lm_queue *group,
			 u32 buckets)
{
	u32 count = lm_place_tree(search->place, group->index)->count;

	/* A small tree can be read whole, unless a probe is likely to hit. */
	if (count <= lm_min(search->s->tun.scan_depth, group->nr_running / 2) ||
	    !probe_neediest(search, group, buckets))
		scan_leftmost(search, group, buckets);
}

static bool is_worth_a_look(const struct search *search,
			    const struct lm_queue *group)
{
	return !search->choice.req ||
	       lm_group_may_be_needier(search->s, group,
				       search->choice.req->app);
}

/* Where one group has nothing to offer, most of the others will be looked at too. */
static void warm_trees(struct search *search)
{
	const struct lm_tree *tree;

	search->warm = true;
	if (search->place->trees.count <= 2 * LM_WARM_BATCH)
		lm_hash_for_each(tree, &search->place->trees, group)
			lm_prefetch_ref(search->s->base, tree->root.leftmost);
}

/* Return: whether to stop. */
static bool search_in_order(struct search *search, struct lm_queue *q,
			    u32 buckets)
{
	struct lm_entity *ent;

	if (lm_queue_holds_apps(q)) {
		if (!lm_place_has_tree(search->place, q->index))
			return false;
		if (!is_worth_a_look(search, q))
			return true;
		search_group(search, q, buckets);
		if (!search->choice.req && !search->warm)
			warm_trees(search);
		search->steps += STEPS_PER_TREE;
		return search->choice.req && --search->groups <= 0;
	}
	lm_for_each_child(ent, search->s->base, q, lm_filter_all(buckets))
		if (--search->steps < 0 ||
		    search_in_order(search, lm_queue_of(ent),
				    buckets & lm_entity_wants(ent)))
			return true;
	return false;
}

static void search_own_groups(struct search *search)
{
	const struct lm_place *place = search->place;

	for (u32 word = 0; word < place->nr_words; word++) {
		for (u64 bits = place->groups[word]; bits; bits &= bits - 1) {
			struct lm_queue *group = lm_pool_at(
				&search->s->global->pools[LM_POOL_QUEUES],
				word * 64 + __builtin_ctzll(bits));
			u32 buckets;

			if (group->partition != search->s->partition)
				continue;
			buckets = lm_group_buckets(group,
						   search->offer->buckets);
			if (buckets && lm_queue_holds_apps(group) &&
			    is_worth_a_look(search, group))
				search_group(search, group, buckets);
		}
	}
}

struct lm_choice lm_search_place(struct lm_sched *s,
				 const struct lm_offer *offer,
				 struct lm_place *place)
{
	struct search search = { s, offer, place, MAX_QUEUE_STEPS,
				 .groups = s->tun.scan_depth };
	const struct lm_request_state *before;

	if (place == offer->node->host)
		search.choice = offer->unfiled;
	before = search.choice.req;
	if (place->arriving)
		lm_index_flush(s);
	if (!place->trees.count)
		return search.choice;
	if (place->trees.count <= FEW_TREES ||
	    (search_in_order(&search, s->root, offer->buckets) &&
	     search.steps < 0 && search.choice.req == before))
		search_own_groups(&search);
	return search.choice.req ? search.choice : search.doubted;
}
