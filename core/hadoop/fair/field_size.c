// SPDX-License-Identifier: Apache-2.0
/* The elements of a queue whose value is an amount of resources. */
#include <inttypes.h>

#include "core/hadoop/fair/fair.h"

static void advise_spelling(struct lm_loader *ld, const struct lm_xml *element,
			    const struct lm_spelling *spelling, int nr_known)
{
	const struct lm_resource_names *names = &ld->h->resources;
	const int64_t *amount = spelling->bound.amount.v;

	if (spelling->lossy)
		lm_caution(ld, element,
			   "<%s> of '%.64s' counts as %" PRId64 " mb, %" PRId64
			   " vcores",
			   element->name, lm_field_value(element),
			   amount[LM_MEMORY_MB], amount[LM_VCORES]);
	for (int i = nr_known; i < names->nr; i++)
		lm_caution(
			ld, element,
			"'%s' is taken to be a resource; Hadoop refuses it unless yarn.resource-types lists it",
			names->name[i]);
}

static int read_spelling(struct lm_loader *ld, const struct lm_xml *element,
			 int64_t missing, struct lm_spelling *spelling)
{
	int nr_known = ld->h->resources.nr;
	struct lm_error cause;

	if (lm_spelling_parse(lm_field_value(element), missing,
			      &ld->h->resources, spelling, &cause))
		return lm_bad(ld, element, "<%s> of '%.64s': %s", element->name,
			      lm_field_value(element), cause.text);
	advise_spelling(ld, element, spelling, nr_known);
	return 0;
}

int lm_field_min(struct lm_loader *ld, const struct lm_xml *element,
		 struct lm_declared *q)
{
	struct lm_spelling spelling;

	if (read_spelling(ld, element, 0, &spelling))
		return -EINVAL;
	if (spelling.percent)
		lm_field_counts_as(ld, element,
				   "no minimum: it cannot be a percentage");
	q->opts.min = spelling.percent ? LM_RES(0, 0) : spelling.bound.amount;
	q->opts.min.v[LM_VCORES] = MIN(q->opts.min.v[LM_VCORES], INT32_MAX);
	q->info.min_line = element->line;
	return 0;
}

static int read_limit(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_spelling *spelling)
{
	const struct lm_resource_names *names = &ld->h->resources;
	int64_t *amount = spelling->bound.amount.v;

	if (read_spelling(ld, element, LM_UNLIMITED, spelling))
		return -EINVAL;
	if (!spelling->percent && !strstr(element->text, "vcores") &&
	    !spelling->forbids)
		lm_caution(
			ld, element,
			"<%s> does not name vcores: leftmost sets no limit on them, but Hadoop then allows none; add 'vcores=...'",
			element->name);
	/* Hadoop keeps vcores in 32 bits, and the largest means no limit. */
	if (amount[LM_VCORES] >= INT32_MAX)
		amount[LM_VCORES] = LM_UNLIMITED;
	if (!amount[LM_MEMORY_MB] != !amount[LM_VCORES])
		lm_caution(
			ld, element,
			"<%s> allows no %s: 0 is a limit, not the lack of one",
			element->name, amount[LM_VCORES] ? "memory" : "vcores");
	if (spelling->forbids && names->nr > LM_FIRST_CUSTOM)
		lm_caution(
			ld, element,
			"<%s> in this form allows no %s; write 'memory-mb=..., vcores=...' to leave it unlimited",
			element->name, names->name[LM_FIRST_CUSTOM]);
	return 0;
}

int lm_field_max(struct lm_loader *ld, const struct lm_xml *element,
		 struct lm_bound *max)
{
	struct lm_spelling spelling;

	if (read_limit(ld, element, &spelling))
		return -EINVAL;
	*max = spelling.bound;
	return 0;
}

int lm_field_max_container(struct lm_loader *ld, const struct lm_xml *element,
			   struct lm_res *max)
{
	struct lm_spelling spelling;

	if (read_limit(ld, element, &spelling))
		return -EINVAL;
	if (spelling.percent)
		lm_field_counts_as(ld, element,
				   "unset: it cannot be a percentage");
	*max = spelling.percent ? ld->h->defaults.opts.max_container :
				  spelling.bound.amount;
	return 0;
}
