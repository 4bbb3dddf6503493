// SPDX-License-Identifier: Apache-2.0
/* The elements that hold one value for a queue, or a default for all. */
#include <math.h>

#include "core/hadoop/fair/fair.h"

#define POLICY_PACKAGE \
	"org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies."
#define MIN_WEIGHT 1e-6
#define MAX_WEIGHT 1e9

static const struct {
	const char *name;
	enum lm_field field;
} fields[] = {
	{ "weight", LM_FIELD_WEIGHT },
	{ "minResources", LM_FIELD_MIN },
	{ "maxResources", LM_FIELD_MAX },
	{ "maxChildResources", LM_FIELD_MAX_CHILD },
	{ "maxContainerAllocation", LM_FIELD_MAX_CONTAINER },
	{ "maxRunningApps", LM_FIELD_MAX_APPS },
	{ "maxAMShare", LM_FIELD_MASTER_SHARE },
	{ "schedulingPolicy", LM_FIELD_POLICY },
	{ "schedulingMode", LM_FIELD_POLICY },
	{ "minSharePreemptionTimeout", LM_FIELD_MIN_TIMEOUT },
	{ "fairSharePreemptionTimeout", LM_FIELD_FAIR_TIMEOUT },
	{ "fairSharePreemptionThreshold", LM_FIELD_FAIR_THRESHOLD },
	{ "allowPreemptionFrom", LM_FIELD_PREEMPTABLE },
	{ "aclSubmitApps", LM_FIELD_SUBMIT_ACL },
	{ "aclAdministerApps", LM_FIELD_ADMIN_ACL },
};

/* Return: the field that an element of this name sets in a queue, or -1. */
int lm_field_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (lm_text_is(name, fields[i].name))
			return fields[i].field;
	}
	return -1;
}

void lm_field_guess(struct lm_guess *guess)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		lm_guess_try(guess, fields[i].name);
}

void lm_field_replaced(struct lm_loader *ld, const struct lm_xml *old,
		       const struct lm_xml *by)
{
	if (old)
		lm_caution(ld, old, "<%s> is ignored: <%s> of line %ld wins",
			   old->name, by->name, by->line);
}

/* Makes sure that @element->text is there. */
int lm_field_text(struct lm_loader *ld, const struct lm_xml *element)
{
	if (!element->text)
		return lm_bad(ld, element, "<%s> has no value", element->name);
	return 0;
}

static int expected(struct lm_loader *ld, const struct lm_xml *element,
		    const char *what)
{
	if (element->has_more)
		return lm_bad(
			ld, element,
			"<%s> must start with %s, with no blank before a CDATA section",
			element->name, what);
	return lm_bad(ld, element, "<%s> takes %s, not '%.64s'", element->name,
		      what, lm_field_value(element));
}

void lm_field_counts_as(struct lm_loader *ld, const struct lm_xml *element,
			const char *outcome)
{
	lm_caution(ld, element, "<%s> of '%.64s' counts as %s", element->name,
		   lm_field_value(element), outcome);
}

static int read_real(struct lm_loader *ld, const struct lm_xml *element,
		     double *real)
{
	if (!lm_text_real(lm_field_value(element), real))
		return expected(ld, element, "a number such as 0.5");
	return 0;
}

int lm_field_count(struct lm_loader *ld, const struct lm_xml *element,
		   int64_t *count)
{
	if (lm_field_text(ld, element))
		return -EINVAL;
	if (!lm_text_integer(lm_field_value(element), 10, INT32_MAX, count))
		return expected(ld, element, "a whole number up to 2147483647");
	if (*count < 0)
		lm_field_counts_as(ld, element,
				   "0, not as no limit: nothing will run");
	*count = *count == INT32_MAX ? LM_UNLIMITED : MAX(*count, 0);
	return 0;
}

static int read_weight(struct lm_loader *ld, const struct lm_xml *element,
		       double *weight)
{
	if (read_real(ld, element, weight))
		return -EINVAL;
	if (*weight < 0 || isnan(*weight))
		lm_field_counts_as(
			ld, element,
			"0: the queue gets only what no other wants");
	if (!(*weight > 0)) {
		*weight = 0;
	} else if (*weight < MIN_WEIGHT || *weight > MAX_WEIGHT) {
		*weight = fmin(fmax(*weight, MIN_WEIGHT), MAX_WEIGHT);
		lm_caution(ld, element, "<weight> of '%.64s' counts as %g",
			   lm_field_value(element), *weight);
	}
	return 0;
}

static int read_master_share(struct lm_loader *ld, const struct lm_xml *element,
			     double *share)
{
	if (read_real(ld, element, share))
		return -EINVAL;
	if (fabs(*share + 1) < 0.0001) {
		*share = -1;
	} else if (*share > 1) {
		lm_field_counts_as(ld, element,
				   "1: it is a part, not a percentage");
		*share = 1;
	} else if (!(*share >= 0)) {
		lm_field_counts_as(ld, element,
				   "0: only -1 turns the limit off");
		*share = 0;
	}
	return 0;
}

static int read_threshold(struct lm_loader *ld, const struct lm_xml *element,
			  double *threshold)
{
	if (read_real(ld, element, threshold))
		return -EINVAL;
	if (*threshold > 1) {
		lm_field_counts_as(
			ld, element,
			"1: it is a part of the fair share, from 0 to 1; seconds belong in <fairSharePreemptionTimeout>");
		*threshold = 1;
	} else if (!(*threshold >= 0)) {
		lm_field_counts_as(ld, element,
				   "0: it never preempts for fair share");
		*threshold = 0;
	}
	return 0;
}

static int read_timeout(struct lm_loader *ld, const struct lm_xml *element,
			int64_t *ms)
{
	int64_t seconds;

	if (!lm_text_integer(lm_field_value(element), 10, INT64_MAX, &seconds))
		return expected(ld, element, "a whole number of seconds");
	if (seconds > INT64_MAX / 1000) {
		lm_field_counts_as(
			ld, element,
			"never; in Hadoop it overflows, and may mean at once");
		*ms = LM_UNLIMITED;
		return 0;
	}
	if (seconds < 0)
		lm_field_counts_as(ld, element,
				   "0, not as never: it preempts at once");
	*ms = MAX(seconds, 0) * 1000;
	return 0;
}

static int read_policy(struct lm_loader *ld, const struct lm_xml *element,
		       uint32_t *policy)
{
	static const char *const names[][2] = {
		[LM_POLICY_FAIR] = { "fair", POLICY_PACKAGE "FairSharePolicy" },
		[LM_POLICY_DRF] = { "drf", POLICY_PACKAGE
				    "DominantResourceFairnessPolicy" },
		[LM_POLICY_FIFO] = { "fifo", POLICY_PACKAGE "FifoPolicy" },
	};
	const char *value = lm_field_value(element);

	for (*policy = 0; *policy < ARRAY_SIZE(names); ++*policy) {
		if (!strcasecmp(value, names[*policy][0]) ||
		    lm_text_is(value, names[*policy][1]))
			return 0;
	}
	for (int i = ARRAY_SIZE(names); lm_policy_name(i); i++) {
		if (!strcasecmp(value, lm_policy_name(i)))
			return lm_bad(
				ld, element,
				"Hadoop has no policy '%s'; set the knob queue.<name>.policy instead",
				value);
	}
	return expected(ld, element, "fair, drf or fifo");
}

static void read_preemptable(struct lm_loader *ld, const struct lm_xml *element,
			     uint32_t *flags)
{
	if (!strcasecmp(lm_field_value(element), "true"))
		return;
	if (strcasecmp(lm_field_value(element), "false") != 0)
		lm_field_counts_as(ld, element, "false");
	*flags |= LM_QUEUE_NO_PREEMPT;
}

static int read_acl(struct lm_loader *ld, const struct lm_xml *element,
		    const char **acl)
{
	const char *space = strchr(element->text, ' ');

	if (space && space > element->text && space[-1] == ',')
		lm_caution(
			ld, element,
			"<%s>: the names after the first space are groups, not users",
			element->name);
	*acl = lm_store_copy(&ld->h->store, element->text);
	return *acl ? 0 : -ENOMEM;
}

static int read_value(struct lm_loader *ld, const struct lm_xml *element,
		      enum lm_field field, struct lm_declared *q)
{
	struct lm_queue_opts *opts = &q->opts;

	switch (field) {
	case LM_FIELD_WEIGHT:
		return read_weight(ld, element, &opts->weight);
	case LM_FIELD_MIN:
		return lm_field_min(ld, element, q);
	case LM_FIELD_MAX:
		return lm_field_max(ld, element, &opts->max);
	case LM_FIELD_MAX_CHILD:
		return lm_field_max(ld, element, &opts->max_child);
	case LM_FIELD_MAX_CONTAINER:
		return lm_field_max_container(ld, element,
					      &opts->max_container);
	case LM_FIELD_MAX_APPS:
		return lm_field_count(ld, element, &opts->max_running_apps);
	case LM_FIELD_MASTER_SHARE:
		return read_master_share(ld, element, &opts->max_master_share);
	case LM_FIELD_POLICY:
		return read_policy(ld, element, &opts->policy);
	case LM_FIELD_MIN_TIMEOUT:
		return read_timeout(ld, element, &opts->min_timeout_ms);
	case LM_FIELD_FAIR_TIMEOUT:
		return read_timeout(ld, element, &opts->fair_timeout_ms);
	case LM_FIELD_FAIR_THRESHOLD:
		return read_threshold(ld, element, &opts->fair_threshold);
	case LM_FIELD_SUBMIT_ACL:
		return read_acl(ld, element, &q->info.submit_acl);
	case LM_FIELD_ADMIN_ACL:
		return read_acl(ld, element, &q->info.admin_acl);
	default:
		read_preemptable(ld, element, &opts->flags);
		return 0;
	}
}

int lm_field_read(struct lm_loader *ld, const struct lm_xml *element,
		  enum lm_field field, struct lm_declared *q)
{
	/* If this element is repeated, any "false" wins, and not the last value. */
	if (field != LM_FIELD_PREEMPTABLE)
		lm_field_replaced(ld, q->source[field], element);
	q->source[field] = element;
	if (lm_field_text(ld, element))
		return -EINVAL;
	if (element->has_more || element->child)
		lm_caution(ld, element,
			   "<%s> is read only as far as the first markup in it",
			   element->name);
	return read_value(ld, element, field, q);
}
