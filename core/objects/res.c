// SPDX-License-Identifier: Apache-2.0
#include <inttypes.h>
#include <stdio.h>

#include "core/objects/sched.h"

struct lm_text __lm_amount_text(const struct lm_sched *s, u32 r, s64 amount)
{
	return lm_format("%" PRId64 " %.100s", amount,
			 r == LM_MEMORY_MB ? "MB" :
			 r == LM_VCORES && amount == 1 ?
					     "vcore" :
					     s->global->res_names.name[r]);
}

struct lm_text __lm_res_text(const struct lm_sched *s, const struct lm_res *res)
{
	struct lm_text out = { "" };

	lm_for_each_res(r, s->nr_res)
		if (res->v[r] != LM_UNLIMITED &&
		    (r < LM_USUAL_RES || res->v[r]))
			out = lm_format("%s%s%s", out.text,
					*out.text ? ", " : "",
					lm_amount_text(s, r, res->v[r]));
	return *out.text ? out : lm_format("no limit");
}

int lm_res_define(struct lm_sched *s, const char *name)
{
	int index = lm_res_find(&s->global->res_names, s->nr_res, name);
	struct lm_sched *each;

	if (index >= 0)
		return index;
	if (s->nr_res == LM_MAX_RESOURCES)
		return -ENOSPC;
	snprintf(s->global->res_names.name[s->nr_res], LM_MAX_NAME, "%s", name);
	lm_for_each_partition(each, s)
		each->nr_res++;
	return s->nr_res - 1;
}
