// SPDX-License-Identifier: Apache-2.0
/* The tree of <queue> elements, and the options that come of it. */
#include <stdio.h>

#include "core/hadoop/fair/fair.h"

static int find_child(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_declared *parent, struct lm_declared **q)
{
	char *written = lm_xml_attr(element, "name");
	const char *name = written ? lm_text_trim_name(written) : "";
	char full[LM_MAX_NAME + 1];
	int err;

	if (!*name)
		return lm_bad(ld, element, "<%s> needs a name=\"...\"",
			      element->name);
	if (strchr(name, '.'))
		return lm_bad(
			ld, element,
			"the queue's name '%.64s' has a period; nest the elements instead",
			name);
	snprintf(full, sizeof(full), "%s.%s", parent->opts.name, name);
	*q = lm_catalog_find(&ld->h->by_name, full);
	if (*q) {
		lm_caution(
			ld, element,
			"%s was declared on line %ld too; the two are merged",
			full, (long)(*q)->info.line);
		return 0;
	}
	err = lm_queue_declare(ld, element, parent, name);
	*q = ld->last;
	return err;
}

bool lm_queue_is_element(const struct lm_xml *element)
{
	return lm_text_is(element->name, "queue") ||
	       lm_text_is(element->name, "pool");
}

/* Inside a queue, Hadoop also takes <ueue>, <eue>, <ue> and <e> for <queue>. */
static bool is_child(const struct lm_xml *element)
{
	const char *word = "queue";
	size_t len = strlen(element->name);

	return lm_queue_is_element(element) ||
	       (len < strlen(word) &&
		lm_text_is(element->name, word + strlen(word) - len));
}

static bool is_booking_acl(const struct lm_xml *element)
{
	return lm_text_is(element->name, "aclAdministerReservations") ||
	       lm_text_is(element->name, "aclListReservations") ||
	       lm_text_is(element->name, "aclSubmitReservations");
}

static int read_role(struct lm_loader *ld, const struct lm_xml *element,
		     struct lm_declared *q)
{
	const char *type = lm_xml_attr(element, "type");
	bool is_parent = type && lm_text_is(type, "parent");
	const struct lm_xml *e;

	if (type && !is_parent && !lm_text_is(type, "leaf"))
		lm_caution(
			ld, element,
			"type=\"%.32s\" is ignored; did you mean type=\"parent\"?",
			type);
	for (e = element->child; e; e = e->next)
		is_parent |= is_child(e);
	for (e = element->child; e; e = e->next) {
		bool books = lm_text_is(e->name, "reservation");

		if (is_parent && (books || lm_text_is(e->name, "maxAMShare")))
			return lm_bad(
				ld, e,
				"<%s> is only for leaf queues, and %s is a parent",
				e->name, q->opts.name);
		if (books)
			q->opts.flags |= LM_QUEUE_PARENT;
	}
	if (is_parent)
		q->opts.flags |= LM_QUEUE_PARENT;
	return 0;
}

static int read_child(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_declared *parent);

static int read_item(struct lm_loader *ld, const struct lm_xml *item,
		     struct lm_declared *q)
{
	int field = lm_field_named(item->name);

	if (field >= 0)
		return lm_field_read(ld, item, field, q);
	if (is_child(item))
		return read_child(ld, item, q);
	if (is_booking_acl(item))
		return lm_field_text(ld, item);
	if (lm_text_is(item->name, "reservation"))
		lm_caution(
			ld, item,
			"<reservation> only makes %s a parent: leftmost has no advance booking",
			q->opts.name);
	else
		lm_advise_ignored(ld, item);
	return 0;
}

static int read_queue(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_declared *q)
{
	int err = read_role(ld, element, q);

	if (!q->info.file) {
		q->info.file = element->file;
		q->info.line = element->line;
	}
	lm_advise_attrs(ld, element, "type", NULL);
	for (const struct lm_xml *e = element->child; e && !err; e = e->next)
		err = read_item(ld, e, q);
	return err;
}

static int read_child(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_declared *parent)
{
	struct lm_declared *q = parent;
	int err = find_child(ld, element, parent, &q);

	if (err)
		return err;
	if (!lm_queue_is_element(element))
		lm_caution(ld, element, "<%s> counts as <queue>",
			   element->name);
	return read_queue(ld, element, q);
}

/*
 * For a top queue named "ROOT", Hadoop makes root.ROOT and its children, and
 * then fails to find any of their settings.
 */
static int read_false_root(struct lm_loader *ld, const struct lm_xml *element)
{
	int err = read_child(ld, element, ld->h->root);

	lm_caution(
		ld, element,
		"only \"root\" in lower case is the root: this queue goes below it, and every setting inside is ignored");
	for (struct lm_declared *q = ld->h->root->next; q; q = q->next) {
		struct lm_queue_opts plain = ld->h->defaults.opts;

		plain.name = q->opts.name;
		plain.flags = q->opts.flags & LM_QUEUE_PARENT;
		q->opts = plain;
		q->info.submit_acl = q->info.admin_acl = NULL;
		memset(q->source, 0, sizeof(q->source));
	}
	return err;
}

int lm_queues_read(struct lm_loader *ld, const struct lm_xml *allocations)
{
	const struct lm_xml *e;
	size_t nr = 0;
	int err = 0;

	for (e = allocations->child; e; e = e->next)
		nr += lm_queue_is_element(e);
	for (e = allocations->child; e && !err; e = e->next) {
		const char *name = lm_xml_attr(e, "name");

		if (!lm_queue_is_element(e))
			continue;
		if (!name || strcasecmp(name, "root") != 0)
			err = read_child(ld, e, ld->h->root);
		else if (nr > 1)
			err = lm_bad(
				ld, e,
				"root is written out, so every other queue must be inside it");
		else if (lm_text_is(name, "root"))
			err = read_queue(ld, e, ld->h->root);
		else
			err = read_false_root(ld, e);
	}
	return err;
}

/* Why Hadoop will not create a queue with the policy @child, or NULL. */
const char *lm_policy_clash(uint32_t parent, uint32_t child, bool is_parent)
{
	if (parent == LM_POLICY_FIFO || (child == LM_POLICY_FIFO && is_parent))
		return "fifo is only for leaf queues";
	if (parent == LM_POLICY_FAIR && child == LM_POLICY_DRF)
		return "a drf queue needs a drf parent";
	return NULL;
}

static void drop_on_clash(struct lm_loader *ld, struct lm_declared *q)
{
	const struct lm_xml at = { .file = q->info.file, .line = q->info.line };
	const struct lm_xml *source = q->source[LM_FIELD_POLICY];
	const char *clash = lm_policy_clash(q->parent->opts.policy,
					    q->opts.policy,
					    lm_declared_is_parent(q));

	q->dropped = clash || q->parent->dropped;
	if (clash && !q->parent->dropped)
		lm_caution(
			ld, source ? source : &at,
			"%s is not created, and applications for it are rejected: %s",
			q->opts.name, clash);
}

/* A queue's own value replaces the whole of its parent's, not each amount. */
static void resolve_max_container(struct lm_loader *ld, struct lm_declared *q)
{
	int64_t *own = q->opts.max_container.v;
	const int64_t *most = ld->largest.v;
	bool limited = false, cut = false;

	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		limited |= own[i] != LM_INHERIT && own[i] != LM_UNLIMITED;
	if (!limited && q->parent) {
		q->opts.max_container = q->parent->opts.max_container;
		return;
	}
	for (int i = 0; i < LM_MAX_RESOURCES; i++) {
		cut |= limited && own[i] != LM_UNLIMITED && own[i] > most[i];
		own[i] = limited ? MIN(own[i], most[i]) : most[i];
	}
	if (cut)
		lm_caution(
			ld, q->source[LM_FIELD_MAX_CONTAINER],
			"<maxContainerAllocation> is cut to the scheduler's maximum allocation");
}

static void inherit(struct lm_queue_opts *opts,
		    const struct lm_queue_opts *parent)
{
	if (opts->min_timeout_ms == LM_INHERIT)
		opts->min_timeout_ms = parent->min_timeout_ms;
	if (opts->fair_timeout_ms == LM_INHERIT)
		opts->fair_timeout_ms = parent->fair_timeout_ms;
	if (opts->fair_threshold < 0)
		opts->fair_threshold = parent->fair_threshold;
	opts->flags |= parent->flags & LM_QUEUE_NO_PREEMPT;
}

int lm_queues_finish(struct lm_loader *ld)
{
	static const struct lm_queue_opts above_root = {
		.min_timeout_ms = LM_UNLIMITED,
		.fair_timeout_ms = LM_UNLIMITED,
		.fair_threshold = 0.5,
	};

	for (struct lm_declared *q = ld->h->root; q; q = q->next) {
		inherit(&q->opts, q->parent ? &q->parent->opts : &above_root);
		resolve_max_container(ld, q);
		if (q->source[LM_FIELD_MAX])
			q->info.max_line = q->source[LM_FIELD_MAX]->line;
		if (q->parent)
			drop_on_clash(ld, q);
	}
	lm_site_mark_masters(ld);
	return lm_queues_publish(ld);
}
