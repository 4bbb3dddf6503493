// SPDX-License-Identifier: Apache-2.0
#include <inttypes.h>
#include <stdio.h>

#include "core/sched/sched.h"

bool lm_res_valid(const struct lm_res *res, u32 nr)
{
	lm_for_each_res(r, LM_MAX_RESOURCES)
		if ((u64)res->v[r] > (r < nr ? (u64)LM_MAX_AMOUNT : 0))
			return false;
	return true;
}

s64 lm_res_times(const struct lm_res *size, const struct lm_res *room, s64 most)
{
	if (!lm_res_fits(size, room, LM_MAX_RESOURCES))
		return 0;
	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (size->v[r] && most > 1)
			most = lm_min(most, room->v[r] / size->v[r]);
	return most;
}

struct lm_res_text __lm_res_text(const struct lm_sched *s,
				 const struct lm_res *res)
{
	static const char *const units[] = { "MB", "vcores" };
	struct lm_res_text out = { "no limit" };
	size_t len = 0;

	lm_for_each_res(r, s->nr_res) {
		bool named = r > LM_VCORES;

		if (res->v[r] == LM_UNLIMITED || (named && !res->v[r]) ||
		    len >= sizeof(out.text))
			continue;
		len += snprintf(out.text + len, sizeof(out.text) - len,
				"%s%" PRId64 " %s", len ? ", " : "", res->v[r],
				named		    ? s->res_names[r] :
				r && res->v[r] == 1 ? "vcore" :
						      units[r]);
	}
	return out;
}

int lm_res_find(const struct lm_sched *s, const char *name)
{
	lm_for_each_res(r, s->nr_res)
		if (!strcmp(s->res_names[r], name))
			return r;
	return -ENOENT;
}

int lm_res_define(struct lm_sched *s, const char *name)
{
	int index = lm_res_find(s, name);

	if (index >= 0)
		return index;
	if (s->nr_res == LM_MAX_RESOURCES)
		return -ENOSPC;
	snprintf(s->res_names[s->nr_res], LM_MAX_NAME, "%s", name);
	return s->nr_res++;
}

int lm_resource_define(struct lm_sched *s, const char *name)
{
	int index;

	if (!s || !lm_name_ok(name))
		return -EINVAL;
	/* A configuration being compiled counts on the next free indices. */
	pthread_mutex_lock(&s->config_lock);
	lm_lock(s);
	index = lm_res_define(s, name);
	lm_unlock(s);
	pthread_mutex_unlock(&s->config_lock);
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
	return defined ? s->res_names[index] : NULL;
}
