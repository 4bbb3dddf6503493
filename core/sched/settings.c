// SPDX-License-Identifier: Apache-2.0
/*
 * Changing the configuration or the knobs. The new snapshots are built without
 * the lock. Under it, all that can fail comes first and is easy to undo.
 */
#include "core/sched/sched.h"

/* Makes the groups that @q's applications will move to. */
static int create_groups(struct lm_sched *s, struct lm_queue *q,
			 const struct lm_compiled *config,
			 const struct lm_knobs *knobs)
{
	struct lm_queue_conf conf;
	enum lm_grouping grouping;
	struct lm_queue *group;
	struct lm_app *app;
	int err = 0;

	if (lm_list_empty(&q->apps))
		return 0;
	lm_queue_resolve(config, knobs, (struct lm_scope){ q->name, s->name },
			 NULL, q->conf.is_leaf, &conf);
	grouping = lm_queue_grouping(s, q, &conf);
	if (grouping != q->grouping)
		lm_list_for_each(app, &q->apps, queue_link)
			err = err   ?:
				      lm_group_get(s, q, grouping, app->user,
						   &group);
	return err;
}

static int prepare(struct lm_sched *s, const struct lm_compiled *config,
		   const struct lm_knobs *knobs)
{
	u32 mark = lm_mark(s);
	struct lm_sched *each;
	struct lm_queue *q;
	int err = 0;

	for (size_t i = 0;
	     !err && config != s->global->config && i < config->nr_queues; i++)
		err = lm_queue_get(s, config->queues[i].name, false, &q);
	lm_for_each_partition(each, s)
		lm_list_for_each(q, &each->queues, link)
			if (!err)
				err = create_groups(each, q, config, knobs);
	if (err)
		lm_queues_undo(s, mark);
	return err;
}

/* Whether applications' keys or masks depend on what has changed. */
static bool affects_apps(const struct lm_tunables *a,
			 const struct lm_tunables *b)
{
	return a->size_based_weight != b->size_based_weight ||
	       a->node_delay_ms != b->node_delay_ms ||
	       a->rack_delay_ms != b->rack_delay_ms ||
	       a->deadline_stretch != b->deadline_stretch ||
	       a->deadline_default_limit_ms != b->deadline_default_limit_ms;
}

static void reconfigure(struct lm_sched *s)
{
	struct lm_tunables before = s->tun;
	struct lm_queue *q;
	struct lm_app *app;
	bool all_apps;

	lm_knobs_install(s, s->global->knobs);
	all_apps = affects_apps(&before, &s->tun);

	/* Parents come first. An order that changes marks its queue. */
	lm_list_for_each(q, &s->queues, link)
		lm_queue_reconfigure(s, q);
	lm_list_for_each(q, &s->queues, link) {
		if (all_apps || q->reordered)
			lm_list_for_each(app, &q->apps, queue_link)
				lm_app_reconfigure(s, app);
		q->reordered = false;
	}
	lm_queues_requeue(s);
	s->cluster.generation++;
}

/* It drops the lock, once the new settings are in force. */
static void commit(struct lm_sched *s, struct lm_compiled *config,
		   struct lm_knobs *knobs)
{
	struct lm_sched *each;

	if (config != s->global->config)
		for (u32 i = 0; i < config->nr_resources; i++)
			lm_res_define(s, config->resources[i]);
	s->global->config = config;
	lm_rcu_publish(s->global->knobs, knobs);
	s->index->defers = true;
	lm_for_each_partition(each, s)
		reconfigure(each);
	lm_admission_reconfigure(s);
	s->index->defers = false;
	lm_index_catch_up(s);
}

/* Takes over @config, if it is new. Context: holds @s->global->config_lock. */
static int install(struct lm_sched *s, struct lm_compiled *config,
		   enum lm_layer layer, const struct lm_setting *settings,
		   size_t nr, size_t *bad, struct lm_error *err)
{
	struct lm_compiled *old_config = s->global->config;
	struct lm_knobs *old_knobs = s->global->knobs, *knobs = NULL;
	int ret = lm_knobs_derive(old_knobs, layer, settings, nr, bad, &knobs,
				  err);

	if (!ret) {
		lm_lock(s);
		ret = lm_fail_errno(err, prepare(s, config, knobs));
		if (!ret)
			commit(s, config, knobs);
		lm_unlock(s);
	}
	if (!ret) {
		lm_thread_wake(s);
		lm_knobs_warn_hidden(s, old_config, old_knobs);
		lm_rcu_synchronize();
	}
	if (config != old_config)
		lm_compiled_free(ret ? config : old_config);
	lm_knobs_free(ret ? knobs : old_knobs);
	return ret;
}

int lm_configure(struct lm_sched *s, const struct lm_config *config,
		 struct lm_error *err)
{
	struct lm_compiled *compiled;
	int ret;

	if (!s || !lm_sized(config))
		return lm_fail(err, -EINVAL,
			       "the configuration's struct_size is wrong");
	pthread_mutex_lock(&s->global->config_lock);
	ret = lm_config_compile(&s->global->res_names, s->nr_res, config,
				&compiled, err);
	if (!ret)
		ret = install(s, compiled, LM_LAYER_CONFIG, config->knobs,
			      config->nr_knobs, NULL, err);
	pthread_mutex_unlock(&s->global->config_lock);
	return ret;
}

int lm_knobs_set(struct lm_sched *s, enum lm_layer layer,
		 const struct lm_setting *settings, size_t nr, size_t *bad,
		 struct lm_error *err)
{
	int ret;

	if (!s || (layer != LM_LAYER_START && layer != LM_LAYER_LIVE))
		return lm_fail(err, -EINVAL, "that layer cannot be set");
	pthread_mutex_lock(&s->global->config_lock);
	ret = install(s, s->global->config, layer, settings, nr, bad, err);
	pthread_mutex_unlock(&s->global->config_lock);
	return ret;
}

int lm_knobs_check(struct lm_sched *s __attribute__((unused)),
		   const struct lm_setting *settings, size_t nr, size_t *bad,
		   struct lm_error *err)
{
	struct lm_knobs none = { .tables = lm_knob_tables() }, *knobs = NULL;
	int ret = lm_knobs_derive(&none, LM_LAYER_LIVE, settings, nr, bad,
				  &knobs, err);

	lm_knobs_free(knobs);
	return ret;
}

int lm_knob_range(const char *name, double *min, double *max)
{
	struct lm_knob_ref ref;
	int err = name && min && max ?
			  lm_knob_find(lm_knob_tables(), name, &ref, NULL) :
			  -EINVAL;

	if (err || ref.knob->choice)
		return err ?: -EINVAL;
	*min = ref.knob->min;
	*max = ref.knob->max;
	return 0;
}
