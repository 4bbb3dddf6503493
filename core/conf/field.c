// SPDX-License-Identifier: Apache-2.0
/* The elements that hold one value for a queue, or a default for all. */
#include <inttypes.h>
#include <math.h>

#include "core/conf/conf.h"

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

static const char *value_of(const struct lm_xml *element)
{
	return lm_text_trim(element->text);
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
		      what, value_of(element));
}

static void counts_as(struct lm_loader *ld, const struct lm_xml *element,
		      const char *outcome)
{
	lm_caution(ld, element, "<%s> of '%.64s' counts as %s", element->name,
		   value_of(element), outcome);
}

static int read_real(struct lm_loader *ld, const struct lm_xml *element,
		     double *real)
{
	if (!lm_text_real(value_of(element), real))
		return expected(ld, element, "a number such as 0.5");
	return 0;
}

int lm_field_count(struct lm_loader *ld, const struct lm_xml *element,
		   int64_t *count)
{
	if (lm_field_text(ld, element))
		return -EINVAL;
	if (!lm_text_integer(value_of(element), 10, INT32_MAX, count))
		return expected(ld, element, "a whole number up to 2147483647");
	if (*count < 0)
		counts_as(ld, element, "0, not as no limit: nothing will run");
	*count = *count == INT32_MAX ? LM_UNLIMITED : MAX(*count, 0);
	return 0;
}

static int read_weight(struct lm_loader *ld, const struct lm_xml *element,
		       double *weight)
{
	if (read_real(ld, element, weight))
		return -EINVAL;
	if (*weight < 0 || isnan(*weight))
		counts_as(ld, element,
			  "0: the queue gets only what no other wants");
	if (!(*weight > 0)) {
		*weight = 0;
	} else if (*weight < MIN_WEIGHT || *weight > MAX_WEIGHT) {
		*weight = fmin(fmax(*weight, MIN_WEIGHT), MAX_WEIGHT);
		lm_caution(ld, element, "<weight> of '%.64s' counts as %g",
			   value_of(element), *weight);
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
		counts_as(ld, element, "1: it is a part, not a percentage");
		*share = 1;
	} else if (!(*share >= 0)) {
		counts_as(ld, element, "0: only -1 turns the limit off");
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
		counts_as(
			ld, element,
			"1: it is a part of the fair share, from 0 to 1; seconds belong in <fairSharePreemptionTimeout>");
		*threshold = 1;
	} else if (!(*threshold >= 0)) {
		counts_as(ld, element, "0: it never preempts for fair share");
		*threshold = 0;
	}
	return 0;
}

static int read_timeout(struct lm_loader *ld, const struct lm_xml *element,
			int64_t *ms)
{
	int64_t seconds;

	if (!lm_text_integer(value_of(element), 10, INT64_MAX, &seconds))
		return expected(ld, element, "a whole number of seconds");
	if (seconds > INT64_MAX / 1000) {
		counts_as(
			ld, element,
			"never; in Hadoop it overflows, and may mean at once");
		*ms = LM_UNLIMITED;
		return 0;
	}
	if (seconds < 0)
		counts_as(ld, element, "0, not as never: it preempts at once");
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
	const char *value = value_of(element);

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

static void advise_spelling(struct lm_loader *ld, const struct lm_xml *element,
			    const struct lm_spelling *spelling, int nr_known)
{
	const struct lm_resource_names *names = &ld->h->resources;
	const int64_t *amount = spelling->bound.amount.v;

	if (spelling->lossy)
		lm_caution(ld, element,
			   "<%s> of '%.64s' counts as %" PRId64 " mb, %" PRId64
			   " vcores",
			   element->name, value_of(element),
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

	if (lm_spelling_parse(value_of(element), missing, &ld->h->resources,
			      spelling, &cause))
		return lm_bad(ld, element, "<%s> of '%.64s': %s", element->name,
			      value_of(element), cause.text);
	advise_spelling(ld, element, spelling, nr_known);
	return 0;
}

static int read_min(struct lm_loader *ld, const struct lm_xml *element,
		    struct lm_declared *q)
{
	struct lm_spelling spelling;

	if (read_spelling(ld, element, 0, &spelling))
		return -EINVAL;
	if (spelling.percent)
		counts_as(ld, element, "no minimum: it cannot be a percentage");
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

static int read_max(struct lm_loader *ld, const struct lm_xml *element,
		    struct lm_bound *max)
{
	struct lm_spelling spelling;

	if (read_limit(ld, element, &spelling))
		return -EINVAL;
	*max = spelling.bound;
	return 0;
}

static int read_max_container(struct lm_loader *ld,
			      const struct lm_xml *element, struct lm_res *max)
{
	struct lm_spelling spelling;

	if (read_limit(ld, element, &spelling))
		return -EINVAL;
	if (spelling.percent)
		counts_as(ld, element, "unset: it cannot be a percentage");
	*max = spelling.percent ? ld->h->defaults.opts.max_container :
				  spelling.bound.amount;
	return 0;
}

static void read_preemptable(struct lm_loader *ld, const struct lm_xml *element,
			     uint32_t *flags)
{
	if (!strcasecmp(value_of(element), "true"))
		return;
	if (strcasecmp(value_of(element), "false") != 0)
		counts_as(ld, element, "false");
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
		return read_min(ld, element, q);
	case LM_FIELD_MAX:
		return read_max(ld, element, &opts->max);
	case LM_FIELD_MAX_CHILD:
		return read_max(ld, element, &opts->max_child);
	case LM_FIELD_MAX_CONTAINER:
		return read_max_container(ld, element, &opts->max_container);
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
	/* The last of a repeated element wins, but for this one "false" does. */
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
