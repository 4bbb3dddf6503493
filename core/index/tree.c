// SPDX-License-Identifier: Apache-2.0
#include "core/index/index.h"
#include "rbtree/update.h"

LM_RB_INLINE bool entry_less(const struct lm_rb_node *a,
			     const struct lm_rb_node *b)
{
	return ((const struct lm_entry *)a)->key <
	       ((const struct lm_entry *)b)->key;
}

LM_RB_INLINE bool entry_summarise(void *base, struct lm_rb_node *node)
{
	struct lm_entry *entry = (struct lm_entry *)node;
	u32 before = entry->below;

	entry->below = lm_entry_bucket_bit(entry);
	for (int side = LM_RB_LEFT; side <= LM_RB_RIGHT; side++)
		if (node->child[side])
			entry->below |=
				lm_entry_at(base, node->child[side])->below;
	return entry->below != before;
}

/* Equal applications tie differently at each place, or one would win all. */
static u64 entry_key(const struct lm_app *app, const struct lm_place *place,
		     u32 bucket)
{
	u32 tie = (app->ent.seq + place->id * 0x85ebca6bU) * 0x9e3779b1U;

	return (app->key & -LM_KEY_STEP) |
	       (u64)(tie >> (32 - LM_KEY_SPARE_BITS + LM_BUCKET_BITS))
		       << LM_BUCKET_BITS |
	       bucket;
}

/* Where all are of one bucket, no summary can change, so none need be read. */
static bool uniform_with(void *base, const struct lm_tree *tree,
			 const struct lm_entry *entry)
{
	return !tree->root.top || lm_entry_at(base, tree->root.top)->below ==
					  lm_entry_bucket_bit(entry);
}

static void tree_insert(void *base, struct lm_tree *tree,
			struct lm_entry *entry)
{
	entry->below = lm_entry_bucket_bit(entry);
	if (likely(uniform_with(base, tree, entry)))
		lm_rb_insert(base, &tree->root, &entry->rb, entry_less, NULL);
	else
		lm_rb_insert(base, &tree->root, &entry->rb, entry_less,
			     entry_summarise);
	tree->count++;
}

static void tree_erase(void *base, struct lm_tree *tree, struct lm_entry *entry)
{
	if (likely(uniform_with(base, tree, entry)))
		lm_rb_erase(base, &tree->root, &entry->rb, NULL);
	else
		lm_rb_erase(base, &tree->root, &entry->rb, entry_summarise);
	tree->count--;
}

static void apply(struct lm_sched *s, const struct lm_change *change)
{
	struct lm_place *place = change->place;
	struct lm_tree *tree = lm_place_tree(place, change->group);
	struct lm_entry *entry = change->entry;

	switch (change->type) {
	case LM_FILE:
		place->arriving--;
		if (!tree->group)
			lm_place_add_tree(place, tree, change->group);
		tree_insert(s->base, tree, entry);
		break;
	case LM_UNFILE:
		tree_erase(s->base, tree, entry);
		if (!tree->count)
			lm_place_remove_tree(place, tree);
		lm_pool_free(&s->global->pools[LM_POOL_ENTRIES], entry);
		break;
	case LM_REKEY:
		tree_erase(s->base, tree, entry);
		entry->key = entry_key(lm_app_at(s, entry->app), place,
				       entry->key % LM_NR_BUCKETS);
		tree_insert(s->base, tree, entry);
		break;
	}
}

_Static_assert(offsetof(struct lm_entry, key) == LM_WARM_KEY_OFFSET,
	       "see warm.h");

static void warm(struct lm_sched *s)
{
	struct lm_warming w;

	lm_warm_start(&w, s->base);
	for (u32 i = 0; i < s->index->nr_changes; i++) {
		const struct lm_change *change = &s->index->changes[i];
		const struct lm_entry *entry = change->entry;
		u32 top = lm_place_tree(change->place, change->group)->root.top;

		if (change->type == LM_FILE) {
			lm_warm_insert(&w, top, entry->key);
			continue;
		}
		lm_warm_erase(&w, &entry->rb);
		if (unlikely(change->type == LM_REKEY))
			lm_warm_insert(&w, top, lm_app_at(s, entry->app)->key);
		else
			lm_prefetch_ref(s->base, top);
	}
	lm_warm_run(&w);
}

void lm_index_flush(struct lm_sched *s)
{
	lm_assert_locked(s);
	warm(s);
	for (u32 i = 0; i < s->index->nr_changes; i++)
		apply(s, &s->index->changes[i]);
	s->index->nr_changes = 0;
}

static __always_inline void submit(struct lm_sched *s, struct lm_change change)
{
	if (s->index->nr_changes == LM_WARM_BATCH)
		lm_index_flush(s);
	prefetch(change.entry);
	prefetch(lm_place_home(change.place, change.group));
	s->index->changes[s->index->nr_changes++] = change;
}

static void put_off(struct lm_sched *s, struct lm_request_state *req)
{
	req->parked = true;
	if (!lm_list_linked(&req->stale_link))
		lm_list_add(&req->stale_link, &s->index->stale);
}

static void file(struct lm_sched *s, struct lm_request_state *req,
		 struct lm_pref *pref)
{
	struct lm_place *place = lm_place_at(s, pref->place);
	struct lm_pool *pool = &s->global->pools[LM_POOL_ENTRIES];
	struct lm_app *app = req->app;
	struct lm_entry *entry;

	if (unlikely(s->index->defers || lm_pool_reserve(pool, 1) ||
		     lm_place_reserve(s, place, req->group))) {
		put_off(s, req);
		return;
	}
	entry = lm_pool_alloc(pool);
	entry->key = entry_key(app, place, req->shape->bucket);
	entry->request = lm_rb_ref(s->base, &req->ent.rb);
	entry->app = lm_rb_ref(s->base, &app->ent.rb);
	pref->entry = lm_rb_ref(s->base, &entry->rb);
	submit(s, (struct lm_change){ place, entry, req->group, LM_FILE });
	place->arriving++;
}

static __always_inline void unfile(struct lm_sched *s,
				   struct lm_request_state *req,
				   struct lm_pref *pref)
{
	struct lm_entry *entry = lm_entry_at(s->base, pref->entry);

	submit(s, (struct lm_change){ lm_place_at(s, pref->place), entry,
				      req->group, LM_UNFILE });
	entry->request = 0;
	pref->entry = 0;
}

void lm_index_sync(struct lm_sched *s, struct lm_request_state *req,
		   struct lm_pref *pref)
{
	bool belongs = lm_pref_belongs(req, pref);

	if (belongs == (pref->entry != 0))
		return;
	if (!belongs)
		unfile(s, req, pref);
	else if (lm_request_is_open(req))
		file(s, req, pref);
	else
		req->parked = true;
}

void lm_index_park(struct lm_sched *s, struct lm_request_state *req,
		   struct lm_pref *pref)
{
	if (pref->entry)
		unfile(s, req, pref);
	req->parked = true;
}

void lm_index_park_all(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_pref *pref;

	lm_prefs_for_each(pref, &req->prefs)
		lm_index_park(s, req, pref);
}

void lm_index_revive(struct lm_sched *s, struct lm_request_state *req)
{
	bool moved = req->group != req->app->group->index;
	struct lm_pref *pref;

	if (likely(!moved && !req->parked))
		return;
	if (s->index->defers) {
		put_off(s, req);
		return;
	}
	if (moved)
		lm_index_park_all(s, req);
	req->group = req->app->group->index;
	if (!lm_request_is_open(req))
		return;
	req->parked = false;
	lm_prefs_for_each(pref, &req->prefs)
		lm_index_sync(s, req, pref);
}

/* Return: false if there was none, or it is stale still. */
static bool file_oldest_stale(struct lm_sched *s)
{
	struct lm_request_state *req;

	if (likely(lm_list_empty(&s->index->stale)))
		return false;
	req = container_of(s->index->stale.next, struct lm_request_state,
			   stale_link);
	lm_list_del(&req->stale_link);
	lm_index_revive(s, req);
	return !lm_list_linked(&req->stale_link);
}

void lm_index_catch_up(struct lm_sched *s)
{
	s->index->nr_catching_up++;
	while (file_oldest_stale(s))
		lm_lock_break(s);
	s->index->nr_catching_up--;
}

void lm_index_retry(struct lm_sched *s)
{
	if (!s->index->nr_catching_up)
		file_oldest_stale(s);
}

void lm_index_set_hosts(struct lm_sched *s, struct lm_request_state *req,
			bool filed)
{
	if (req->filed[LM_HOST] == filed)
		return;
	req->filed[LM_HOST] = filed;
	lm_index_park_all(s, req);
	lm_index_revive(s, req);
}

void lm_index_rekey(struct lm_sched *s, struct lm_place *place, u32 group,
		    struct lm_entry *entry)
{
	submit(s, (struct lm_change){ place, entry, group, LM_REKEY });
}

struct collection {
	void *base;
	u32 buckets;
	u32 nr, max;
	struct lm_entry **found;
};

static void take(struct collection *into, struct lm_entry *entry)
{
	if (!entry->request || !(lm_entry_bucket_bit(entry) & into->buckets))
		return;
	prefetch(&lm_app_of(lm_entity_at(into->base, entry->app))->key);
	prefetch(&lm_request_of(lm_entity_at(into->base, entry->request))->app);
	into->found[into->nr++] = entry;
}

static void take_subtree(struct collection *into, u32 ref)
{
	while (ref && into->nr < into->max) {
		struct lm_entry *entry = lm_entry_at(into->base, ref);

		if (!(entry->below & into->buckets))
			return;
		lm_prefetch_ref(into->base, entry->rb.child[LM_RB_RIGHT]);
		take_subtree(into, entry->rb.child[LM_RB_LEFT]);
		if (into->nr < into->max)
			take(into, entry);
		ref = entry->rb.child[LM_RB_RIGHT];
	}
}

/* Up the left edge: each node on it, and then what hangs to its right. */
u32 lm_tree_leftmost(void *base, const struct lm_tree *tree, u32 buckets,
		     struct lm_entry **found, u32 max)
{
	struct collection into = { base, buckets, 0, max, found };
	u32 ref = tree->root.leftmost;

	lm_prefetch_ref(base, tree->root.top);
	while (ref && into.nr < max) {
		struct lm_entry *entry = lm_entry_at(base, ref);

		ref = lm_rb_parent(&entry->rb);
		lm_prefetch_ref(base, ref);
		take(&into, entry);
		take_subtree(&into, entry->rb.child[LM_RB_RIGHT]);
	}
	return into.nr;
}

long lm_tree_check(void *base, const struct lm_tree *tree)
{
	return lm_rb_check(base, &tree->root, entry_less, entry_summarise);
}
