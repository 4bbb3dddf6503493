// SPDX-License-Identifier: Apache-2.0
/* Making, finding and removing queues and groups. */
#include <stdio.h>

#include "core/books/books.h"

/* Queues are found by name, and groups by parent and user, in the same map. */
struct identity {
	const char *name;
	struct lm_queue *parent;
	const struct lm_user *user;
	bool guest;
};

static u64 identity_hash(const struct identity *id)
{
	return id->name ? lm_hash_text(id->name) + id->guest :
			  lm_hash_bytes(id, offsetof(struct identity, guest));
}

static bool identity_matches(const void *queue, const void *identity)
{
	const struct identity *id = identity;
	const struct lm_queue *q = queue;

	if (id->name)
		return q->name && q->guest == id->guest &&
		       !strcmp(q->name, id->name);
	return !q->name && q->parent == id->parent && q->user == id->user;
}

static struct lm_queue *find(const struct lm_sched *s,
			     const struct identity *id)
{
	lm_assert_locked(s);
	return lm_map_match(&s->find.queues, identity_hash(id),
			    identity_matches, id);
}

struct lm_queue *lm_queue_find(const struct lm_sched *s, const char *name)
{
	return find(s, &(struct identity){ .name = name });
}

/* Only the default partition knows all of a queue's children. */
enum lm_grouping lm_queue_grouping(const struct lm_sched *s,
				   const struct lm_queue *q,
				   const struct lm_queue_conf *conf)
{
	bool shares = conf->per_user || lm_conf_divides_users(conf);

	if (s->partition)
		q = lm_queue_find(lm_default_sched(s), q->name);
	if (conf->is_leaf && (shares || lm_conf_limits_users(conf)))
		return shares || q->nr_children ? LM_GROUP_BY_USER :
						  LM_GROUP_FOR_LIMITS;
	return conf->is_leaf && !q->nr_children ? LM_UNGROUPED : LM_ONE_GROUP;
}

/* A group has weight 1, no limits, and its leaf's policy. */
static void resolve_group(struct lm_queue *group)
{
	group->conf = (struct lm_queue_conf){
		.weight = 1,
		.access = group->parent->conf.access,
		.policy = group->parent->conf.policy,
		.max_containers = LM_UNLIMITED,
		.max_running_apps = LM_UNLIMITED,
		.max.amount = lm_res_all(LM_UNLIMITED),
	};
	group->transparent = group->parent->grouping == LM_GROUP_FOR_LIMITS;
	group->master_part = group->parent->master_part;
}

/* Any queue may borrow, and has no claim. Root's limits count the guests already. */
static void resolve_guest(struct lm_sched *s, struct lm_queue *q)
{
	const struct lm_queue *home = lm_queue_find(lm_default_sched(s),
						    q->name);

	q->conf.access = true;
	q->conf.declared = false;
	q->conf.min = (struct lm_res){ 0 };
	q->conf.min_part = 0;
	/* CapacityScheduler's limits on a label are for those who ask for it. */
	if (home->conf.flags & LM_QUEUE_LISTED_ONLY) {
		q->conf.max =
			(struct lm_bound){ .amount = lm_res_all(LM_UNLIMITED) };
		q->conf.user_max = q->conf.user_min = 0;
		q->conf.user_max_mb = 0;
	}
}

/* Half of each limit is left to tasks, unless a leaf below gives its masters more. */
static void set_master_part(struct lm_queue *named)
{
	double share = named->conf.max_master_share;

	named->master_part = 0.5;
	if (named->conf.is_leaf)
		lm_for_each_ancestor(q, named)
			q->master_part = lm_fmax(q->master_part,
						 share < 0 ? 1 : share);
}

void lm_queue_reconfigure(struct lm_sched *s, struct lm_queue *q)
{
	const struct lm_order *old_order = q->order;
	s64 old_max_priority = q->conf.max_priority;
	u8 old_grouping = q->grouping;

	if (q->name) {
		lm_queue_resolve(s->global->config, s->global->knobs,
				 (struct lm_scope){ q->name, s->name },
				 q->parent ? &q->parent->conf : NULL,
				 q->conf.is_leaf, &q->conf);
		q->grouping = lm_queue_grouping(s, q, &q->conf);
		set_master_part(q);
		if (q->guest)
			resolve_guest(s, q);
	} else {
		resolve_group(q);
	}
	q->order = s->order ?: &lm_orders[q->conf.policy];
	q->reordered = old_order &&
		       (q->order != old_order || q->grouping != old_grouping ||
			q->conf.max_priority != old_max_priority);
	q->state = lm_max(q->conf.state, q->parent ? q->parent->state : 0);
	q->standing.scale = LM_KEY_SCALE / (q->conf.weight ?: 1);
	q->tier = q->conf.weight ? LM_TIER_WEIGHTED - q->conf.rank :
				   LM_TIER_WEIGHTLESS;
	if (q == s->guests)
		q->tier = LM_TIER_GUESTS;
	if (!s->tun.half_life_ms)
		q->standing.lag = 0;
	q->user_max = lm_res_all(LM_UNLIMITED);
	lm_queue_set_limits(s, q);
	lm_classes_call(s, all, configured, q);
}

static int create(struct lm_sched *s, const struct identity *id, bool is_leaf,
		  struct lm_queue **out)
{
	struct lm_pool *pool = &s->global->pools[LM_POOL_QUEUES];
	int err = lm_pool_reserve(pool, 1) ?:
					     lm_map_reserve(&s->find.queues, 1);
	char *name = NULL;
	struct lm_queue *q;

	if (err)
		return err;
	if (id->name) {
		name = lm_strdup(id->name);
		if (!name)
			return -ENOMEM;
		s->counts.nr_queues += !id->guest;
	}
	q = lm_pool_alloc(pool);
	q->ent.seq = lm_next_seq(&s->global->last.seq);
	q->index = lm_pool_index(pool, q);
	q->partition = s->partition;
	q->name = name;
	q->user = id->user;
	q->parent = id->parent;
	q->guest = id->guest;
	q->conf.is_leaf = is_leaf;
	q->hash = identity_hash(id);
	if (q->parent) {
		q->depth = q->parent->depth + 1;
		q->parent->nr_children += name != NULL;
	}
	if (q->guest && q->parent == s->root) {
		s->guests = q;
	} else if (q->guest && name) {
		q->twin = lm_queue_find(s, name);
		q->twin->twin = q;
	}
	lm_list_init(&q->holds);
	lm_list_init(&q->apps);
	lm_list_add(&q->link, &s->queues);
	lm_map_insert(&s->find.queues, q->hash, q);
	lm_queue_reconfigure(s, q);
	lm_queue_requeue(s, q);
	*out = q;
	return 0;
}

static int get(struct lm_sched *s, const char *name, bool is_leaf, bool guest,
	       struct lm_queue **out)
{
	struct identity id = { name, guest ? s->root : NULL, NULL, guest };
	const char *dot = strrchr(name, '.');
	char above[LM_MAX_NAME];
	int err;

	*out = find(s, &id);
	if (*out)
		return 0;
	if (dot) {
		snprintf(above, sizeof(above), "%.*s", (int)(dot - name), name);
		err = get(s, above, false, guest, &id.parent);
		if (err)
			return err;
	}
	if (s->partition)
		is_leaf =
			lm_queue_find(lm_default_sched(s), name)->conf.is_leaf;
	return create(s, &id, is_leaf, out);
}

int lm_queue_get(struct lm_sched *s, const char *name, bool guest,
		 struct lm_queue **out)
{
	return get(s, name, true, false, out) ?: get(s, name, true, guest, out);
}

int lm_group_get(struct lm_sched *s, struct lm_queue *q,
		 enum lm_grouping grouping, const struct lm_user *user,
		 struct lm_queue **out)
{
	struct identity id = { NULL, q,
			       grouping >= LM_GROUP_BY_USER ? user : NULL,
			       q->guest };

	*out = grouping == LM_UNGROUPED ? q : find(s, &id);
	return *out ? 0 : create(s, &id, false, out);
}

static void destroy(struct lm_sched *s, struct lm_queue *q)
{
	lm_map_remove(&s->find.queues, q->hash, q);
	lm_list_del(&q->link);
	lm_list_del(&q->master_link);
	if (q->name) {
		q->parent->nr_children--;
		s->counts.nr_queues -= !q->guest;
	}
	if (q->twin)
		q->twin->twin = NULL;
	if (q == s->guests)
		s->guests = NULL;
	lm_free(q->name);
	lm_pool_free(&s->global->pools[LM_POOL_QUEUES], q);
}

static struct lm_queue *newest(const struct lm_sched *s)
{
	return container_of(s->queues.prev, struct lm_queue, link);
}

void lm_queues_undo(struct lm_sched *s, u32 mark)
{
	struct lm_sched *each;

	lm_for_each_partition(each, s)
		while (lm_made_since(s, newest(each)->ent.seq, mark))
			destroy(each, newest(each));
}

/* Newest first, so that children have gone before their parents are judged. */
void lm_queues_sweep(struct lm_sched *s)
{
	struct lm_queue *q = newest(s);

	while (q != s->root) {
		struct lm_queue *older = container_of(q->link.prev,
						      struct lm_queue, link);

		if (!q->nr_apps && !q->nr_children && !q->conf.declared &&
		    (q->guest || !q->twin))
			destroy(s, q);
		q = older;
	}
}

void lm_queues_exit(struct lm_sched *s)
{
	struct lm_queue *q;

	lm_list_for_each(q, &s->queues, link)
		lm_free(q->name);
	lm_map_exit(&s->find.queues);
}
