// SPDX-License-Identifier: Apache-2.0
/* capacity-scheduler.xml as a whole: its tree of queues, and the order of work. */
#include "core/hadoop/capacity/capacity.h"

#include <stdio.h>

#define CALCULATOR	   LM_CAPACITY "resource-calculator"
#define CALCULATOR_PACKAGE "org.apache.hadoop.yarn.util.resource."
#define USER		   LM_CAPACITY "user."
#define USER_APPS	   "max-parallel-apps"

/* Appends @text to a list in the loader's scratch memory. NULL is a failure. */
static void add_text(struct lm_loader *ld, const char ***list, size_t *nr,
		     const char *text)
{
	const char **slot = text ? lm_store_append(&ld->scratch, list, nr,
						   sizeof(*slot)) :
				   NULL;

	if (slot)
		*slot = text;
	else
		ld->failed = -ENOMEM;
}

static void add_prefix(struct lm_loader *ld, struct lm_declared *q,
		       const char *path, const char *tail)
{
	add_text(ld, &q->capacity->prefixes, &q->capacity->nr_prefixes,
		 lm_store_printf(&ld->scratch, LM_CAPACITY "%s.%s", path,
				 tail));
}

static bool extend(struct lm_loader *ld, struct lm_declared *q)
{
	q->capacity = lm_store_alloc(&ld->h->store, sizeof(*q->capacity));
	if (!q->capacity)
		ld->failed = -ENOMEM;
	return q->capacity;
}

/* A v2 template may stand under a path that ends in wildcards: root.*.* */
static void add_v2_prefixes(struct lm_loader *ld, struct lm_declared *parent,
			    const char *tail)
{
	const struct lm_declared *named = parent;
	char path[LM_MAX_NAME];

	for (int stars = 0; named && stars <= parent->capacity->max_depth;
	     stars++, named = named->parent) {
		char *end = stpcpy(path, named->opts.name);

		for (int i = 0; i < stars; i++)
			end = stpcpy(end, ".*");
		add_prefix(ld, parent->capacity->template, path, tail);
	}
}

static void read_creation(struct lm_loader *ld, struct lm_declared *q)
{
	struct lm_capacity_queue *own = q->capacity;
	const char *v1 = lm_capacity_key(ld, q, LM_AUTO_V1 "enabled");
	const char *v2 = lm_capacity_key(ld, q, LM_AUTO_V2 "enabled");

	if (lm_property_bool(ld, v2, false))
		own->creation = LM_CREATES_V2;
	if (lm_property_bool(ld, v1, false)) {
		if (own->creation)
			lm_property_ignored(ld, v2, LM_AUTO_V1 "enabled wins");
		own->creation = LM_CREATES_V1;
	}
	if (!own->creation)
		return;
	q->opts.flags |= LM_QUEUE_PARENT;
	own->template = lm_store_alloc(&ld->h->store, sizeof(*own->template));
	if (!own->template || !extend(ld, own->template)) {
		ld->failed = -ENOMEM;
		return;
	}
	own->template->opts = ld->h->defaults.opts;
	own->template->parent = q;
	if (own->creation == LM_CREATES_V1) {
		own->max_depth = 1;
		add_prefix(ld, own->template, q->opts.name,
			   "leaf-queue-template.");
		return;
	}
	own->max_depth = lm_property_int(
		ld, lm_capacity_key(ld, q, LM_AUTO_V2 "maximum-queue-depth"),
		lm_property_int(
			ld, LM_CAPACITY LM_AUTO_V2 "maximum-queue-depth", 2));
	add_v2_prefixes(ld, q, LM_AUTO_V2 "leaf-template.");
	add_v2_prefixes(ld, q, LM_AUTO_V2 "template.");
}

static int declare_child(struct lm_loader *ld, struct lm_declared *parent,
			 const char *key, const char *name)
{
	const struct lm_xml *at = lm_property_find(ld, key)->at;
	struct lm_capacity_queue *own = parent->capacity;
	char full[LM_MAX_NAME + 1];
	struct lm_declared **slot;
	int err;

	snprintf(full, sizeof(full), "%s.%s", parent->opts.name, name);
	if (strchr(name, '.') || !lm_path_is_tidy(name))
		lm_property_bad(
			ld, key,
			"lists '%.64s', but a child's name can have no period, and no space at an end",
			name);
	else if (lm_catalog_find(&ld->h->by_name, full))
		lm_property_bad(ld, key, "lists %.64s twice", name);
	else if (strpbrk(name, " \t\n;"))
		lm_property_caution(
			ld, key,
			"lists '%.64s' as one queue: only commas part the names",
			name);
	err = ld->failed ? ld->failed : lm_queue_declare(ld, at, parent, name);
	if (err)
		return err;
	ld->last->info.file = at->file;
	ld->last->info.line = at->line;
	parent->opts.flags |= LM_QUEUE_PARENT;
	slot = lm_store_append(&ld->scratch, &own->children, &own->nr_children,
			       sizeof(struct lm_declared *));
	if (!slot)
		return -ENOMEM;
	*slot = ld->last;
	return 0;
}

/* Each queue's children join the end of the list that this walks. */
static int declare_tree(struct lm_loader *ld)
{
	int err = lm_queues_start(ld);

	for (struct lm_declared *q = ld->h->root; q && !err; q = q->next) {
		const char *key;
		char *list, *name;

		if (!extend(ld, q))
			break;
		add_prefix(ld, q, q->opts.name, "");
		key = lm_capacity_key(ld, q, "queues");
		list = lm_property_list(ld, key);
		while (!err && (name = lm_text_next(&list, ",")))
			err = declare_child(ld, q, key, name);
		read_creation(ld, q);
		if (!q->parent && !q->next && !q->capacity->creation && !err &&
		    !ld->failed)
			lm_property_bad(ld, key, "lists no queue");
		err = err ? err : ld->failed;
	}
	return err ? err : ld->failed;
}

/*
 * The deepest declared queue whose path starts the property's @name, or NULL.
 * *@rest is what follows that path.
 */
struct lm_declared *lm_capacity_owner(struct lm_loader *ld, const char *name,
				      const char **rest)
{
	const char *path = lm_text_after(name, LM_CAPACITY), *dot = path;
	struct lm_declared *owner = NULL, *q;
	char full[LM_MAX_NAME + 1];

	*rest = path;
	for (; dot && (dot = strchr(dot, '.')); dot++) {
		snprintf(full, sizeof(full), "%.*s", (int)(dot - path), path);
		q = lm_catalog_find(&ld->h->by_name, full);
		if (!q)
			break;
		owner = q;
		*rest = dot + 1;
	}
	return owner;
}

void lm_capacity_add_label(struct lm_loader *ld, const struct lm_property *p,
			   struct lm_labels *labels, const char *label,
			   size_t len)
{
	for (size_t i = 0; i < labels->nr; i++) {
		if (strlen(labels->at[i]) == len &&
		    !memcmp(labels->at[i], label, len))
			return;
	}
	if (labels->nr == LM_MAX_LABELS)
		ld->failed = lm_too_big(ld, p->at, LM_MAX_LABELS, "labels");
	else if (len >= LM_MAX_NAME)
		ld->failed = lm_too_big(ld, p->at, LM_MAX_NAME - 1,
					"bytes in a label");
	else
		add_text(ld, &labels->at, &labels->nr,
			 lm_store_text(&ld->scratch, label, len));
}

/* Files @p with its queue, for a person to see, and notes any label in it. */
static void file_property(struct lm_loader *ld, const struct lm_property *p)
{
	struct lm_store *store = &ld->h->store;
	const char *rest, *label;
	struct lm_declared *q = lm_capacity_owner(ld, p->name, &rest);
	struct lm_setting *written;
	char *value;

	if (!q)
		return;
	lm_capacity_note_weight(ld, q, p, rest);
	label = lm_text_after(rest, LM_LABELS ".");
	if (label && strchr(label, '.')) {
		lm_capacity_add_label(ld, p, &q->capacity->labels, label,
				      strcspn(label, "."));
		lm_capacity_add_label(ld, p, &ld->h->root->capacity->labels,
				      label, strcspn(label, "."));
	}
	if (!q->info.file) {
		q->info.file = p->at->file;
		q->info.line = p->at->line;
	}
	value = lm_store_copy(store, p->value);
	rest = lm_store_copy(store, rest);
	written = lm_store_append(store, &q->info.written, &q->info.nr_written,
				  sizeof(*written));
	if (value && rest && written)
		*written = (struct lm_setting){ rest, lm_text_trim(value) };
	else
		ld->failed = -ENOMEM;
}

/* user.max-parallel-apps, and user.<name>.max-parallel-apps */
static void read_user(struct lm_loader *ld, const struct lm_property *p)
{
	const char *rest = lm_text_after(p->name, USER);
	struct lm_config *config = &ld->h->config;
	struct lm_user_limit *limit;
	int64_t most;
	size_t len;

	if (!rest || !lm_text_ends(p->name, "." USER_APPS))
		return;
	len = strlen(rest) - strlen(USER_APPS);
	if (len == 1 || len > LM_MAX_NAME)
		return;
	most = lm_property_int(ld, p->name, INT32_MAX);
	limit = lm_store_append(&ld->h->store, &config->users,
				&config->nr_users, sizeof(*limit));
	if (limit && len)
		limit->user = lm_store_text(&ld->h->store, rest, len - 1);
	if (!limit || (len && !limit->user))
		ld->failed = -ENOMEM;
	else
		limit->max_running_apps = most == INT32_MAX ? LM_UNLIMITED :
							      MAX(most, 0);
}

static void read_calculator(struct lm_capacity *c)
{
	const char *class = lm_property_text(c->ld, CALCULATOR);

	c->dominant = class && lm_text_is(class, CALCULATOR_PACKAGE
					  "DominantResourceCalculator");
	c->nr_resources = c->dominant ? LM_MAX_RESOURCES : 1;
	/* A container need have none of what is not counted. */
	for (int r = 1; !c->dominant && r < LM_MAX_RESOURCES; r++)
		c->ld->h->config.min_container.v[r] = 0;
	if (class && !c->dominant &&
	    !lm_text_is(class, CALCULATOR_PACKAGE "DefaultResourceCalculator"))
		lm_property_bad(
			c->ld, CALCULATOR,
			"takes " CALCULATOR_PACKAGE
			"DefaultResourceCalculator or " CALCULATOR_PACKAGE
			"DominantResourceCalculator, not '%.128s'",
			class);
}

int lm_capacity_read(struct lm_loader *ld)
{
	struct lm_capacity c = { .ld = ld };
	struct lm_declared *q;
	int err;

	read_calculator(&c);
	c.legacy = lm_property_bool(ld, LM_CAPACITY "legacy-queue-mode.enabled",
				    true);
	err = declare_tree(ld);
	if (err)
		return err;
	for (struct lm_property *p = ld->properties; p && !ld->failed;
	     p = p->next) {
		if (!p->value)
			continue;
		file_property(ld, p);
		read_user(ld, p);
	}
	for (q = ld->h->root; q && !ld->failed; q = q->next) {
		lm_capacity_read_queue(&c, q);
		if (q->capacity->template)
			lm_capacity_read_queue(&c, q->capacity->template);
	}
	for (q = ld->h->root; q && !ld->failed; q = q->next) {
		lm_capacity_check(&c, q);
		if (q->capacity->by_priority)
			lm_capacity_rank_children(ld, q->capacity);
		lm_capacity_share(&c, q);
	}
	/* What no template covers is as Hadoop makes a queue on demand. */
	ld->h->defaults.opts.policy = LM_POLICY_FIFO;
	ld->h->defaults.opts.max_master_share = 1;
	if (!ld->h->monitor.within)
		ld->h->defaults.opts.flags |= LM_QUEUE_NO_PREEMPT_WITHIN;
	err = ld->failed ? ld->failed : lm_mappings_read(ld);
	return err ?: lm_queues_publish(ld) ?: lm_capacity_publish_labels(&c);
}
