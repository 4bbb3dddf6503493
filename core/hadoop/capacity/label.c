// SPDX-License-Identifier: Apache-2.0
/*
 * Node labels in capacity-scheduler.xml: which queue may use which, and what it has
 * there. For each label, a copy of the tree is shared out by that label's capacities.
 */
#include <math.h>
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

const char *lm_capacity_label_key(struct lm_loader *ld,
				  const struct lm_declared *q,
				  const char *label, const char *setting)
{
	char name[LM_MAX_NAME + 64];

	snprintf(name, sizeof(name), LM_LABELS ".%s.%s", label, setting);
	return lm_capacity_key(ld, q, name);
}

/* Whether the list of labels in the property @key, if any, covers @label. */
static bool may_use(struct lm_loader *ld, const char *key, const char *label)
{
	const char *at = key ? lm_property_text(ld, key) : "*";
	size_t len = strlen(label);

	for (; at; at = strchr(at, ',')) {
		at += strspn(at, ", \t\n");
		if (*at == '*' ||
		    (!strncmp(at, label, len) && strchr(", \t\n", at[len])))
			return true;
	}
	return false;
}

static void read_access(struct lm_capacity *c, struct lm_declared *q)
{
	struct lm_loader *ld = c->ld;
	const char *key = lm_capacity_key(ld, q, LM_LABELS);
	const char *above = q->parent->capacity->access;
	char *list = lm_property_list(ld, key);
	const char *label;

	q->capacity->access = *key ? key : above;
	if (!may_use(ld, q->capacity->access, "*"))
		q->opts.flags |= LM_QUEUE_LISTED_ONLY;
	while (!ld->failed && (label = lm_text_next(&list, ","))) {
		if (!may_use(ld, above, label))
			lm_property_bad(ld, key,
					"lists %.64s, which %.200s does not",
					label, above);
		else if (lm_label_ok(label))
			lm_capacity_add_label(ld, lm_property_find(ld, key),
					      &c->listed, label, strlen(label));
		else if (!lm_text_is(label, "*"))
			lm_property_caution(
				ld, key,
				"lists '%.64s', which cannot be a label",
				label);
	}
}

static void read_default(struct lm_loader *ld, struct lm_declared *q)
{
	const char *key = lm_capacity_key(ld, q,
					  "default-node-label-expression");
	const char *label = lm_property_text(ld, key);
	const char *above = q->parent ? q->parent->opts.default_partition : "";
	const char *access = q->capacity->access;

	q->opts.default_partition = *above && may_use(ld, access, above) ?
					    above :
					    "";
	if (!label)
		return;
	if (*label && !lm_declared_is_parent(q) && !may_use(ld, access, label))
		lm_property_bad(ld, key, "is %.64s, which %.200s does not list",
				label, access);
	else if (*label && !lm_label_ok(label))
		lm_property_ignored(ld, key, "it is not one label");
	else if (!(q->opts.default_partition = lm_store_copy(&ld->h->store,
							     label)))
		ld->failed = -ENOMEM;
}

void lm_capacity_read_labels(struct lm_capacity *c, struct lm_declared *q)
{
	if (q->parent)
		read_access(c, q);
	if (!c->ld->failed)
		read_default(c->ld, q);
}

/* One label's copy of the tree. @entries are for lm_configure(). */
struct labelled {
	struct lm_capacity *c;
	const char *label;
	struct lm_queue_opts *entries;
	size_t nr_entries;
};

/* A copy with what lm_capacity_share() works out left open; or NULL. */
static struct lm_declared *copy_queue(struct labelled *l,
				      const struct lm_declared *q,
				      struct lm_declared *parent)
{
	struct lm_loader *ld = l->c->ld;
	/* A template's options outlive the load. */
	struct lm_declared *copy = lm_store_alloc(
		parent && lm_capacity_is_template(q) ? &ld->h->store :
						       &ld->scratch,
		sizeof(*copy));
	struct lm_capacity_queue *own = lm_store_alloc(&ld->scratch,
						       sizeof(*own));
	double masters = lm_property_real(
		ld,
		lm_capacity_label_key(ld, q, l->label,
				      "maximum-am-resource-percent"),
		0);

	if (!copy || !own)
		return NULL;
	*copy = *q;
	*own = *q->capacity;
	copy->parent = parent;
	copy->capacity = own;
	copy->opts.partition = l->label;
	if (masters > 0)
		copy->opts.max_master_share = fmin(masters, 1);
	own->facts.guarantee = (struct lm_bound){ 0 };
	own->capacity = lm_capacity_amount(
		l->c, lm_capacity_label_key(ld, q, l->label, "capacity"),
		false);
	own->maximum = lm_capacity_amount(
		l->c,
		lm_capacity_label_key(ld, q, l->label, "maximum-capacity"),
		true);
	return copy;
}

/* Points @q, which is a copy, to copies of its children. Return: 0 or -ENOMEM. */
static int copy_children(struct labelled *l, struct lm_declared *q)
{
	struct lm_capacity_queue *own = q->capacity;
	struct lm_declared **originals = own->children;

	own->children = lm_store_alloc(&l->c->ld->scratch,
				       (own->nr_children + 1) * sizeof(void *));
	if (!own->children)
		return -ENOMEM;
	for (size_t i = 0; i < own->nr_children; i++) {
		own->children[i] = copy_queue(l, originals[i], q);
		if (!own->children[i])
			return -ENOMEM;
	}
	if (!own->template)
		return 0;
	own->template = copy_queue(l, own->template, q);
	return own->template ? 0 : -ENOMEM;
}

/* Adds the entries of @q, which is a copy, and of those below it that may use the label. */
static int add_entries(struct labelled *l, struct lm_declared *q)
{
	struct lm_capacity_queue *own = q->capacity;
	struct lm_loader *ld = l->c->ld;
	struct lm_queue_opts *entry;
	int err;

	if (!may_use(ld, own->access, l->label))
		return 0;
	if (l->nr_entries >= LM_MAX_QUEUES)
		return lm_too_big(
			ld, &(struct lm_xml){ .file = ld->anchor },
			LM_MAX_QUEUES,
			"queues, each counted once more for each label that it may use");
	err = copy_children(l, q);
	if (err)
		return err;
	lm_capacity_share(l->c, q);
	if (own->template &&
	    !may_use(ld, own->template->capacity->access, l->label))
		q->opts.child = NULL;
	entry = lm_store_append(&ld->h->store, &l->entries, &l->nr_entries,
				sizeof(*entry));
	if (!entry)
		return -ENOMEM;
	*entry = q->opts;
	for (size_t i = 0; !err && i < own->nr_children; i++)
		err = add_entries(l, own->children[i]);
	return err;
}

static int add_label(struct labelled *l, const char *label)
{
	struct lm_hadoop *h = l->c->ld->h;
	struct lm_declared *copy;

	if (!lm_label_ok(label))
		return 0;
	l->label = lm_store_copy(&h->store, label);
	copy = l->label ? copy_queue(l, h->root, NULL) : NULL;
	return copy ? add_entries(l, copy) : -ENOMEM;
}

static bool is_among(const char *label, const struct lm_labels *labels)
{
	for (size_t i = 0; i < labels->nr; i++)
		if (lm_text_is(labels->at[i], label))
			return true;
	return false;
}

int lm_capacity_publish_labels(struct lm_capacity *c)
{
	struct lm_hadoop *h = c->ld->h;
	const struct lm_labels *shared_out = &h->root->capacity->labels;
	struct labelled l = { .c = c };
	int err = 0;

	if (!shared_out->nr && !c->listed.nr)
		return 0;
	for (size_t i = 0; i < h->config.nr_queues; i++) {
		struct lm_queue_opts *entry = lm_store_append(
			&h->store, &l.entries, &l.nr_entries, sizeof(*entry));

		if (!entry)
			return -ENOMEM;
		*entry = h->config.queues[i];
	}
	for (size_t i = 0; !err && i < shared_out->nr; i++)
		err = add_label(&l, shared_out->at[i]);
	for (size_t i = 0; !err && i < c->listed.nr; i++)
		if (!is_among(c->listed.at[i], shared_out))
			err = add_label(&l, c->listed.at[i]);
	h->config.queues = l.entries;
	h->config.nr_queues = l.nr_entries;
	return err;
}
