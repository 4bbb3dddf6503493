/* SPDX-License-Identifier: Apache-2.0 */
/* A scheduler's life, its clock and its resources. */
#include "core/sched/sched.h"

#define MAX_TIME_MS (INT64_C(1) << 46)
#define EPOCH_SHIFT 26

/* What all partitions point to, in one allocation. */
struct shared {
	struct lm_global global;
	struct lm_index index;
	struct lm_updater updater;
};

const char *lm_version(void)
{
	return LM_VERSION;
}

/* Fills in what every partition takes from @s, which is not one itself. */
static int init_shared(struct lm_sched *s, struct shared *shared,
		       const struct lm_sched_opts *opts)
{
	struct lm_global *global = &shared->global;
	struct lm_knobs none = { .tables = lm_knob_tables() };

	*s = (struct lm_sched){ global,
				.index = &shared->index,
				.updater = &shared->updater,
				.picker = &lm_picker_leftmost,
				.node_trees = true,
				.nr_res = LM_USUAL_RES };
	lm_global_init_classes(global);
	global->opts = *opts;
	global->last.serial = (opts->epoch & 0x3fff) << EPOCH_SHIFT;
	global->wake_ms = LM_UNLIMITED;
	global->ticked_ms = s->updater->updated_ms = lm_now(s);
	pthread_mutex_init(&global->lock, NULL);
	pthread_mutex_init(&global->config_lock, NULL);
	pthread_mutex_init(&s->updater->lock, NULL);
	lm_list_init(&global->notices);
	lm_list_init(&global->shapes.others);
	lm_list_init(&s->index->stale);
	strcpy(global->res_names.name[LM_MEMORY_MB], "memory-mb");
	strcpy(global->res_names.name[LM_VCORES], "vcores");
	global->shares = lm_zalloc(sizeof(*global->shares));
	if (!global->shares)
		return -ENOMEM;
	return lm_arena_init(&s->base, global->pools, LM_NR_POOLS) ?:
		       lm_config_compile(&global->res_names, s->nr_res, &(struct lm_config){ 0 }, &global->config, NULL) ?:
		       lm_knobs_derive(&none, LM_LAYER_LIVE, NULL, 0, NULL,
				       &global->knobs, NULL);
}

/* Frees all but the partitions. */
static void exit_shared(struct lm_sched *s)
{
	struct lm_global *global = s->global;

	lm_victims_exit(s);
	lm_places_exit(s);
	lm_shapes_exit(&global->shapes);
	lm_map_exit(&global->find.nodes);
	lm_map_exit(&global->find.recovered);
	for (int i = 0; i < LM_MAX_PARTITIONS; i++)
		lm_calc_exit(&s->updater->calcs[i]);
	lm_shares_free(s->updater->spare);
	lm_shares_free(global->shares);
	lm_knobs_free(global->knobs);
	lm_compiled_free(global->config);
	lm_arena_exit(s->base, global->pools, LM_NR_POOLS);
	pthread_mutex_destroy(&global->lock);
	pthread_mutex_destroy(&global->config_lock);
	lm_free(container_of(global, struct shared, global));
}

static int create(const struct lm_sched_opts *opts, struct lm_sched **out)
{
	struct shared *shared = lm_zalloc(sizeof(*shared));
	struct lm_sched model;
	int err;

	if (!shared)
		return -ENOMEM;
	err = init_shared(&model, shared, opts);
	if (!err) {
		lm_lock(&model);
		err = lm_partition_add(&model, "", out);
		lm_unlock(&model);
	}
	if (err)
		exit_shared(&model);
	return err;
}

int lm_sched_create(const struct lm_sched_opts *given, struct lm_sched **out)
{
	struct lm_sched_opts opts = { 0 };
	struct lm_sched *s;
	int err;

	if (!out || (given && lm_sized_read(&opts, given)) ||
	    opts.picker > LM_PICKER_APP_FIRST_BITMAP ||
	    (opts.flags & ~(LM_SCHED_NO_THREAD | LM_SCHED_MANUAL_CLOCK)))
		return -EINVAL;
	err = create(&opts, &s);
	if (err)
		return err;
	if (!(opts.flags & LM_SCHED_NO_THREAD))
		err = lm_thread_start(s);
	if (err)
		lm_sched_destroy(s);
	else
		*out = s;
	return err;
}

void lm_sched_destroy(struct lm_sched *s)
{
	struct lm_sched model;

	if (!s)
		return;
	lm_thread_stop(s);
	lm_apps_exit(s);
	model = *s;
	for (u32 i = s->global->nr_partitions; i--;)
		lm_partition_free(model.global->partitions[i]);
	exit_shared(&model);
}

int lm_set_time(struct lm_sched *s, int64_t now_ms)
{
	s64 seen;

	if (!s || !(s->global->opts.flags & LM_SCHED_MANUAL_CLOCK) ||
	    now_ms > MAX_TIME_MS)
		return -EINVAL;
	seen = lm_now(s);
	while (seen < now_ms)
		if (atomic_compare_exchange_weak(&s->global->manual_ms, &seen,
						 now_ms))
			break;
	return 0;
}

int lm_resource_define(struct lm_sched *s, const char *name)
{
	int index;

	if (!s || !lm_name_ok(name))
		return -EINVAL;
	/* A configuration being compiled counts on the next free indices. */
	pthread_mutex_lock(&s->global->config_lock);
	lm_lock(s);
	index = lm_res_define(s, name);
	lm_unlock(s);
	pthread_mutex_unlock(&s->global->config_lock);
	return index;
}

const char *lm_resource_name(struct lm_sched *s, int index)
{
	bool defined;

	if (!s)
		return NULL;
	lm_lock(s);
	defined = (u32)index < s->nr_res;
	lm_unlock(s);
	return defined ? s->global->res_names.name[index] : NULL;
}
