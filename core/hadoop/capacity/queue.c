// SPDX-License-Identifier: Apache-2.0
/* The settings of one queue of capacity-scheduler.xml, or of a template. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/hadoop/capacity/capacity.h"
#include "core/hadoop/site/knobs.h"

#define SCHEDULER "org.apache.hadoop.yarn.server.resourcemanager.scheduler."
#define MASTERS	  "maximum-am-resource-percent"
#define APPS	  "max-parallel-apps"

/*
 * The name of the property that gives @q's @setting. If none does, it is "",
 * which no property has, so it can go to lm_property_int() and the like as it is.
 */
const char *lm_capacity_key(struct lm_loader *ld, const struct lm_declared *q,
			    const char *setting)
{
	const char *found = "";
	char key[LM_MAX_KEY];

	/* It looks at every one, so that none is later reported as unknown. */
	for (size_t i = q->capacity->nr_prefixes; i--;) {
		const struct lm_property *p;

		snprintf(key, sizeof(key), "%s%s", q->capacity->prefixes[i],
			 setting);
		p = lm_property_find(ld, key);
		found = p ? p->name : found;
	}
	return found;
}

/* The same, for a setting of which @global is every queue's default. */
const char *lm_capacity_key_or(struct lm_loader *ld,
			       const struct lm_declared *q, const char *setting,
			       const char *global)
{
	const char *key = lm_capacity_key(ld, q, setting);

	return lm_property_find(ld, global) && !*key ? global : key;
}

/* The value of one of the few properties that Hadoop reads with its blanks. */
const char *lm_capacity_exact(struct lm_loader *ld, const char *key)
{
	const char *text = lm_property_text(ld, key);

	if (!text || !lm_property_find(ld, key)->padded)
		return text;
	lm_property_bad(
		ld, key,
		"has a blank or a line break around '%.64s', which Hadoop does not take here",
		text);
	return NULL;
}

static void read_state(struct lm_loader *ld, struct lm_declared *q)
{
	const char *key = lm_capacity_key(ld, q, "state");
	const char *text = lm_capacity_exact(ld, key);
	bool above = q->parent && q->parent->capacity->stopped;
	bool stopped = text && !strcasecmp(text, "STOPPED");

	q->capacity->stopped = above || stopped;
	if (text && !stopped && strcasecmp(text, "RUNNING") != 0)
		lm_property_bad(ld, key,
				"takes RUNNING or STOPPED, not '%.64s'", text);
	else if (text && !stopped && above && !lm_capacity_is_template(q))
		lm_property_bad(ld, key, "is RUNNING, but %s is stopped",
				q->parent->opts.name);
	else if (stopped && lm_capacity_is_template(q))
		lm_property_caution(ld, key, LM_ONLY_HADOOP);
	else if (stopped) /* Hadoop lets its applications run to their end. */
		lm_site_queue_knob(ld, q->opts.name, "state", "draining");
}

static void read_leaf_order(struct lm_loader *ld, struct lm_declared *q)
{
	const char *key = lm_capacity_key(ld, q, "ordering-policy");
	const char *text = lm_property_text(ld, key);

	if (!text || lm_text_is(text, "fifo") ||
	    lm_text_is(text, SCHEDULER "policy.FifoOrderingPolicy"))
		return;
	if (lm_text_is(text, "fair") ||
	    lm_text_is(text, SCHEDULER "policy.FairOrderingPolicy"))
		q->capacity->facts.flags |= LM_CAPACITY_FAIR;
	else if (lm_text_is(text, "fifo-with-partitions") ||
		 lm_text_is(text, "fifo-for-pending-apps") || strchr(text, '.'))
		lm_property_caution(ld, key, "of '%.128s' counts as fifo",
				    text);
	else
		lm_property_bad(ld, key,
				"takes fifo or fair in a leaf, not '%.64s'",
				text);
}

static void read_parent_order(struct lm_capacity *c, struct lm_declared *q)
{
	const char *key = lm_capacity_key(c->ld, q, "ordering-policy");
	const char *text = lm_property_text(c->ld, key);

	q->capacity->facts.flags |= LM_CAPACITY_PARENT;
	if (!text)
		q->capacity->by_priority = q->parent &&
					   q->parent->capacity->by_priority;
	else if (lm_text_is(text, "priority-utilization"))
		q->capacity->by_priority = true;
	else if (strchr(text, '.'))
		lm_property_caution(c->ld, key,
				    "of '%.128s' counts as utilization", text);
	else if (!lm_text_is(text, "utilization"))
		lm_property_bad(
			c->ld, key,
			"takes utilization or priority-utilization in a parent, not '%.64s'",
			text);
}

static void read_priority(struct lm_loader *ld, const struct lm_declared *q)
{
	const char *key = lm_capacity_key(ld, q, "priority");

	q->capacity->priority = lm_property_int(ld, key, 0);
	if (q->capacity->priority &&
	    !(q->parent && q->parent->capacity->by_priority))
		lm_property_ignored(
			ld, key,
			"the parent's ordering-policy is not priority-utilization");
}

static int by_priority(const void *left, const void *right)
{
	int64_t a = (*(struct lm_capacity_queue *const *)left)->priority;
	int64_t b = (*(struct lm_capacity_queue *const *)right)->priority;

	return (a > b) - (a < b);
}

void lm_capacity_rank_children(struct lm_loader *ld,
			       const struct lm_capacity_queue *parent)
{
	size_t nr = parent->nr_children + !!parent->template;
	struct lm_capacity_queue **all = lm_store_alloc(&ld->scratch,
							nr * sizeof(void *));

	if (!all) {
		ld->failed = -ENOMEM;
		return;
	}
	for (size_t i = 0; i < nr; i++)
		all[i] = (i < parent->nr_children ? parent->children[i] :
						    parent->template)
				 ->capacity;
	qsort(all, nr, sizeof(void *), by_priority);
	for (size_t i = 1; i < nr; i++)
		all[i]->facts.rank = all[i - 1]->facts.rank +
				     (all[i]->priority > all[i - 1]->priority);
	for (size_t i = 0; i < nr && all[nr - 1]->facts.rank; i++)
		all[i]->facts.flags |= LM_CAPACITY_RANKED;
}

static void read_running_apps(struct lm_loader *ld, struct lm_declared *q)
{
	const char *key = lm_capacity_key_or(ld, q, APPS, LM_CAPACITY APPS);
	int64_t most = lm_property_int(ld, key, INT32_MAX);

	if (!lm_text_is(key, LM_CAPACITY APPS))
		lm_capacity_exact(ld, key);
	q->opts.max_running_apps = most == INT32_MAX ? LM_UNLIMITED :
						       MAX(most, 0);
}

/* Unless its template says otherwise, a queue made on demand has no limit. */
static void read_masters(struct lm_loader *ld, struct lm_declared *q)
{
	const char *key = lm_capacity_is_template(q) ?
				  lm_capacity_key(ld, q, MASTERS) :
				  lm_capacity_key_or(ld, q, MASTERS,
						     LM_CAPACITY MASTERS);
	double part = lm_property_real(ld, key,
				       lm_capacity_is_template(q) ? 1 : 0.1);

	q->opts.max_master_share = fmin(part, 1);
	q->opts.flags |= LM_QUEUE_MASTERS_OF_MAX;
	if (part > 1 && !lm_text_is(key, LM_CAPACITY MASTERS))
		lm_property_caution(
			ld, key,
			"counts as 1: in spite of its name, it is a part from 0 to 1");
	if (part > 0)
		return;
	/* Hadoop starts a queue's first master whatever the limit. */
	q->opts.max_master_share = -1;
	q->opts.max_running_apps = MIN(q->opts.max_running_apps, 1);
	lm_property_caution(
		ld, key, "is not above 0, so %s runs one application at a time",
		lm_capacity_is_template(q) ? "each such queue" : q->opts.name);
}

static void read_max_container(struct lm_capacity *c, struct lm_declared *q)
{
	static const char *const old[] = { "maximum-allocation-mb",
					   "maximum-allocation-vcores" };
	struct lm_loader *ld = c->ld;
	const char *whole = lm_capacity_key(ld, q, "maximum-allocation");
	struct lm_res *size = &q->opts.max_container;

	*size = q->parent ? q->parent->opts.max_container : ld->largest;
	lm_capacity_read_size(c, whole, size);
	for (int i = 0; i < LM_MAX_RESOURCES && !ld->failed; i++) {
		const char *key = i < LM_FIRST_CUSTOM ?
					  lm_capacity_key(ld, q, old[i]) :
					  "";
		int64_t amount = lm_property_int(ld, key, -1);

		if (*whole)
			lm_property_ignored(ld, key, "maximum-allocation wins");
		else if (amount != -1)
			size->v[i] = MAX(amount, 0);
		if (size->v[i] > ld->largest.v[i])
			lm_property_bad(
				ld, *whole ? whole : key,
				"allows %" PRId64
				" %s, above the scheduler's maximum allocation of %" PRId64,
				size->v[i], ld->h->resources.name[i],
				ld->largest.v[i]);
	}
}

static void read_exemption(struct lm_loader *ld, struct lm_declared *q,
			   const char *setting, uint32_t flag)
{
	bool above = q->parent && (q->parent->capacity->facts.flags & flag);

	if (lm_property_bool(ld, lm_capacity_key(ld, q, setting), above))
		q->capacity->facts.flags |= flag;
}

static const char *read_acl(struct lm_loader *ld, const struct lm_declared *q,
			    const char *setting)
{
	const struct lm_property *p =
		lm_property_find(ld, lm_capacity_key(ld, q, setting));
	const char *copy = p ? lm_store_copy(&ld->h->store, p->value) : NULL;

	if (p && !copy)
		ld->failed = -ENOMEM;
	return copy;
}

/* Context: its parent has been read. A failure is left in @c->ld->failed. */
void lm_capacity_read_queue(struct lm_capacity *c, struct lm_declared *q)
{
	struct lm_capacity_queue *own = q->capacity;
	struct lm_loader *ld = c->ld;

	own->facts.flags |= c->dominant ? LM_CAPACITY_DOMINANT : 0;
	own->facts.min_container = ld->h->config.min_container;
	own->capacity = lm_capacity_amount(
		c, lm_capacity_key(ld, q, "capacity"), false);
	own->maximum = lm_capacity_amount(
		c, lm_capacity_key(ld, q, "maximum-capacity"), true);
	if (own->capacity.key)
		q->info.min_line =
			lm_property_find(ld, own->capacity.key)->at->line;
	if (own->maximum.key)
		q->info.max_line =
			lm_property_find(ld, own->maximum.key)->at->line;
	lm_capacity_read_labels(c, q);
	read_state(ld, q);
	read_priority(ld, q);
	read_running_apps(ld, q);
	read_max_container(c, q);
	read_exemption(ld, q, "disable_preemption", LM_CAPACITY_EXEMPT);
	read_exemption(ld, q, "intra-queue-preemption.disable_preemption",
		       LM_CAPACITY_EXEMPT_WITHIN);
	lm_capacity_read_users(ld, q);
	q->info.submit_acl = read_acl(ld, q, "acl_submit_applications");
	q->info.admin_acl = read_acl(ld, q, "acl_administer_queue");
	if (lm_declared_is_parent(q)) {
		read_parent_order(c, q);
	} else {
		read_leaf_order(ld, q);
		read_masters(ld, q);
	}
}
