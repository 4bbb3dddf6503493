// SPDX-License-Identifier: Apache-2.0
/* Reading knobs, and noticing those that will not do what was meant. */
#include <stdio.h>

#include "core/inspect/inspect.h"

struct reading {
	double value;
	enum lm_layer layer;
};

/* What the layers up to @top say. @parent is that of an existing queue, or NULL. */
static struct reading read_layers(const struct lm_compiled *config,
				  const struct lm_knobs *knobs,
				  struct lm_scope scope,
				  const struct lm_queue_conf *parent,
				  const struct lm_knob *knob, enum lm_layer top)
{
	struct lm_knobs none = { .overrides = knobs->overrides };
	struct reading r = { knob->def, LM_LAYER_DEFAULT };
	const struct lm_override wanted = { .scope = scope, .knob = knob };
	struct lm_queue_conf conf;
	size_t nr;
	const struct lm_override *first = lm_knobs_of(knobs, scope.queue, &nr);

	while (nr--)
		if (lm_overrides_alike(&first[nr], &wanted) &&
		    first[nr].layer <= top)
			return (struct reading){ first[nr].value,
						 first[nr].layer };
	if (!*scope.queue)
		return r;
	if (*scope.partition)
		lm_queue_resolve_path(config, &none, scope, &conf);
	else
		lm_queue_resolve(config, &none, scope, parent, true, &conf);
	r.value = lm_knob_load(knob, &conf);
	r.layer = r.value == knob->def ? LM_LAYER_DEFAULT : LM_LAYER_CONFIG;
	return r;
}

static struct reading read_knob(struct lm_sched *s, struct lm_scope scope,
				const struct lm_knob *knob, enum lm_layer top)
{
	struct lm_global *g = s->global;
	struct lm_queue_conf conf;
	const struct lm_queue *q;
	struct reading r;

	if (!*scope.queue) {
		lm_rcu_read_lock();
		r = read_layers(NULL, lm_rcu_read(g->knobs), scope, NULL, knob,
				top);
		lm_rcu_read_unlock();
		return r;
	}
	lm_lock(s);
	q = lm_queue_find(s, scope.queue);
	r = read_layers(g->config, g->knobs, scope,
			q && q->parent ? &q->parent->conf : NULL, knob, top);
	/* What is in effect has the last word: a parent's policy is never fifo, say. */
	if (top == LM_LAYER_LIVE && *scope.partition) {
		lm_queue_resolve_path(g->config, g->knobs, scope, &conf);
		r.value = lm_knob_load(knob, &conf);
	} else if (top == LM_LAYER_LIVE && q) {
		r.value = lm_knob_load(knob, &q->conf);
	}
	lm_unlock(s);
	return r;
}

int lm_knob_get(struct lm_sched *s, const char *name,
		char value[LM_MAX_KNOB_VALUE], struct lm_error *err)
{
	struct lm_knob_ref ref;
	struct reading r;
	int ret;

	if (!s || !name || !value)
		return lm_fail(err, -EINVAL, "an argument is NULL");
	ret = lm_knob_find(s->global->knob_tables, name, &ref, err);
	if (ret)
		return ret;
	r = read_knob(s, ref.scope, ref.knob, LM_LAYER_LIVE);
	snprintf(value, LM_MAX_KNOB_VALUE, "%.*s", LM_MAX_KNOB_VALUE - 1,
		 lm_knob_format(ref.knob, r.value).text);
	return r.layer;
}

static struct lm_text name_of(struct lm_scope scope, const struct lm_knob *knob)
{
	if (*scope.partition)
		return lm_format("partition.%s.queue.%s.%s", scope.partition,
				 scope.queue, knob->name);
	if (*scope.queue)
		return lm_format("queue.%s.%s", scope.queue, knob->name);
	return lm_format("%s", knob->name);
}

void lm_knobs_warn_hidden(struct lm_sched *s,
			  const struct lm_compiled *old_config,
			  const struct lm_knobs *old_knobs)
{
	for (size_t i = 0; i < s->global->knobs->nr_overrides; i++) {
		const struct lm_override *o = &s->global->knobs->overrides[i];
		struct reading was, is;

		if (o->layer < LM_LAYER_START || o->hidden)
			continue;
		was = read_layers(old_config, old_knobs, o->scope, NULL,
				  o->knob, o->layer - 1);
		is = read_layers(s->global->config, s->global->knobs, o->scope,
				 NULL, o->knob, o->layer - 1);
		if (is.value == was.value || is.value == o->value)
			continue;
		lm_log(s, LM_LOG_WARNING,
		       "the files now set %s to %s, but it stays %s, as set %s",
		       name_of(o->scope, o->knob).text,
		       lm_knob_format(o->knob, is.value).text,
		       lm_knob_format(o->knob, o->value).text,
		       o->layer == LM_LAYER_LIVE ?
			       "live; \"leftmost sysctl --reset\" withdraws that" :
			       "in the sysctl file or the host's own settings");
	}
}

struct walk {
	struct lm_sched *s;
	lm_knob_fn fn;
	void *ctx;
	const char *warning;
	const char *partition;
};

static int visit(const struct walk *w, struct lm_scope scope,
		 const struct lm_knob *knob)
{
	struct reading r = read_knob(w->s, scope, knob, LM_LAYER_LIVE);
	bool hides = r.layer >= LM_LAYER_START;
	struct reading below = hides ? read_knob(w->s, scope, knob,
						 r.layer - 1) :
				       (struct reading){ 0 };

	return w->fn(
		w->ctx,
		&(struct lm_knob_info)LM_INIT(
			lm_knob_info, .name = name_of(scope, knob).text,
			.value = lm_knob_format(knob, r.value).text,
			.default_value = lm_knob_format(knob, knob->def).text,
			.unit = knob->unit ?: "",
			.bounds = lm_knob_bounds(knob).text, .help = knob->help,
			.layer = r.layer,
			.hidden_value =
				hides ? lm_knob_format(knob, below.value).text :
					NULL,
			.hidden_layer = below.layer, .warning = w->warning));
}

struct nearest {
	const char *wanted;
	size_t distance;
	char name[LM_MAX_NAME];
};

static int compare_name(void *ctx, const struct lm_queue_stats *queue)
{
	struct nearest *nearest = ctx;
	size_t distance = lm_edit_distance(nearest->wanted, queue->name);

	if (distance < nearest->distance) {
		nearest->distance = distance;
		memcpy(nearest->name, queue->name, sizeof(nearest->name));
	}
	return 0;
}

/* Whether the partition exists, and the queue in it. */
static bool scope_exists(struct lm_sched *s, struct lm_scope scope)
{
	const struct lm_sched *in;
	bool exists;

	lm_lock(s);
	in = lm_partition_find(s, scope.partition, NULL);
	exists = in && lm_queue_find(in, scope.queue);
	lm_unlock(s);
	return exists;
}

/* Return: whether it has written a @warning about this knob of a queue. */
static bool find_fault(struct lm_sched *s, struct lm_scope scope,
		       const struct lm_knob *knob, struct lm_error *warning)
{
	struct lm_queue_stats stats = LM_INIT(lm_queue_stats, .apps = 0);
	const char *queue = scope.queue;
	struct nearest nearest = { queue, SIZE_MAX, LM_ROOT };

	if (!scope_exists(s, (struct lm_scope){ LM_ROOT, scope.partition }))
		return lm_fail(
			warning, true,
			"there is no partition %s, so %s until there is",
			scope.partition,
			knob == &lm_partition_knobs[LM_KNOB_IS_DEFAULT] ?
				"a queue with it as its default refuses applications that name none" :
				"its knobs do nothing");
	if (lm_queue_stats(s, queue, &stats)) {
		lm_queue_walk(s, compare_name, &nearest);
		return lm_fail(
			warning, true,
			"there is no queue %s, so its knobs do nothing until there is; the nearest is %s",
			queue, nearest.name);
	}
	if (knob->type != LM_KNOB_BOUND || *scope.partition)
		return false;
	lm_for_each_res(r, LM_VCORES + 1)
		if (stats.min.v[r] && stats.max.v[r] == stats.min.v[r])
			return lm_fail(
				warning, true,
				"the maximum of queue %s is its minimum, and goes no lower until that does",
				queue);
	return false;
}

int lm_knob_describe(struct lm_sched *s, const char *name, lm_knob_fn fn,
		     void *ctx, struct lm_error *err)
{
	struct walk w = { .s = s, .fn = fn, .ctx = ctx };
	struct lm_error warning;
	struct lm_knob_ref ref;
	int ret;

	if (!s || !name || !fn)
		return lm_fail(err, -EINVAL, "an argument is NULL");
	ret = lm_knob_find(s->global->knob_tables, name, &ref, err);
	if (ret)
		return ret;
	if (*ref.queue && find_fault(s, ref.scope, ref.knob, &warning))
		w.warning = warning.text;
	return visit(&w, ref.scope, ref.knob);
}

static int visit_table(const struct walk *w, struct lm_scope scope,
		       const struct lm_knob *knob)
{
	int ret = 0;

	for (; !ret && knob->name; knob++)
		ret = visit(w, scope, knob);
	return ret;
}

static int visit_queue(void *walk, const struct lm_queue_stats *queue)
{
	const struct walk *w = walk;

	return visit_table(w, (struct lm_scope){ queue->name, w->partition },
			   *w->partition ? lm_partition_knobs : lm_queue_knobs);
}

static int visit_partition(void *walk,
			   const struct lm_partition_stats *partition)
{
	struct walk *w = walk;

	w->partition = partition->name;
	return lm_partition_queue_walk(w->s, partition->name, visit_queue, w);
}

/* Knobs of queues that do not exist. It walks a copy, since @fn may set one. */
static int visit_absent_queues(const struct walk *w)
{
	struct lm_knobs *copy;
	int ret;

	lm_rcu_read_lock();
	ret = lm_knobs_derive(lm_rcu_read(w->s->global->knobs), LM_LAYER_LIVE,
			      NULL, 0, NULL, &copy, NULL);
	lm_rcu_read_unlock();
	if (ret)
		return ret;
	for (size_t i = 0; !ret && i < copy->nr_overrides; i++) {
		const struct lm_override *o = &copy->overrides[i];

		if (*o->scope.queue && !o->hidden &&
		    !scope_exists(w->s, o->scope))
			ret = visit(w, o->scope, o->knob);
	}
	lm_knobs_free(copy);
	return ret;
}

int lm_knob_walk(struct lm_sched *s, lm_knob_fn fn, void *ctx)
{
	struct walk w = { .s = s, .fn = fn, .ctx = ctx };
	int ret = 0;

	if (!s || !fn)
		return -EINVAL;
	for (size_t i = 0; !ret && s->global->knob_tables[i]; i++)
		ret = visit_table(&w, (struct lm_scope){ "", "" },
				  s->global->knob_tables[i]);
	if (!ret)
		ret = lm_partition_walk(s, visit_partition, &w);
	return ret ?: visit_absent_queues(&w);
}
