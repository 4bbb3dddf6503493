// SPDX-License-Identifier: Apache-2.0
/* Making partitions. */
#include <stdio.h>

#include "core/sched/sched.h"

/* The parts of a partition that are behind pointers, in one allocation. */
struct parts {
	struct lm_rooms rooms;
	struct lm_pick_state pick;
	u64 awake[LM_MAX_APPS / 64];
};

void lm_partition_free(struct lm_sched *s)
{
	lm_classes_call(s, all, exit);
	lm_queues_exit(s);
	lm_map_exit(&s->find.apps);
	lm_map_exit(&s->find.users);
	lm_free(container_of(s->rooms, struct parts, rooms));
	lm_free(s);
}

int lm_partition_add(const struct lm_sched *like, const char *name,
		     struct lm_sched **out)
{
	struct parts *parts = lm_zalloc(sizeof(*parts));
	struct lm_sched *s = parts ? lm_sched_alloc() : NULL;
	int err;

	if (!s) {
		lm_free(parts);
		return -ENOMEM;
	}
	memcpy(s, like, offsetof(struct lm_sched, partition));
	s->nr_res = like->nr_res;
	s->partition = s->global->nr_partitions;
	s->rooms = &parts->rooms;
	s->pick = &parts->pick;
	s->awake = parts->awake;
	snprintf(s->name, sizeof(s->name), "%s", name);
	lm_list_init(&s->queues);
	lm_list_init(&s->master_queues);
	lm_list_init(&s->master_nodes);
	lm_list_init(&s->rooms->stale);
	s->global->partitions[s->partition] = s;
	lm_classes_call(s, all, init);
	lm_knobs_install(s, s->global->knobs);
	err = lm_queue_get(s, LM_ROOT, false, &s->root);
	if (err) {
		lm_partition_free(s);
		return err;
	}
	s->global->nr_partitions++;
	*out = s;
	return 0;
}

static void set_lending(struct lm_sched *s, bool lends)
{
	struct lm_sched *home = lm_default_sched(s);
	struct lm_app *app;

	if (lm_lends(s) == lends)
		return;
	s->global->lenders ^= 1ULL << s->partition;
	lm_for_each_app(app, home)
		lm_app_lend(home, app);
}

static int define(struct lm_sched *s, const char *name, u32 flags,
		  struct lm_error *err)
{
	struct lm_sched *defined = lm_partition_find(s, name, NULL);
	int ret = 0;

	if (!defined && s->global->nr_partitions == LM_MAX_PARTITIONS)
		return lm_fail(
			err, -ENOSPC,
			"partition %s is one too many; the limit is %d beside the default one",
			name, LM_MAX_PARTITIONS - 1);
	if (!defined)
		ret = lm_partition_add(s, name, &defined);
	if (!ret)
		set_lending(defined, flags & LM_PARTITION_LENDS);
	return lm_fail_errno(err, ret);
}

int lm_partition_define(struct lm_sched *s, const char *name, uint32_t flags,
			struct lm_error *err)
{
	int ret;

	if (!s || (flags & ~LM_PARTITION_LENDS))
		return lm_fail(err, -EINVAL, "a flag is wrong");
	ret = lm_partition_name_check(name, err);
	if (ret)
		return ret;
	pthread_mutex_lock(&s->global->config_lock);
	lm_lock(s);
	ret = define(s, name, flags, err);
	lm_unlock(s);
	pthread_mutex_unlock(&s->global->config_lock);
	return ret;
}
