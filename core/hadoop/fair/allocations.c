// SPDX-License-Identifier: Apache-2.0
/* The top level of the allocation file: defaults, users, and the order of work. */
#include "core/hadoop/fair/fair.h"

enum scope {
	EACH_QUEUE, /* the value of every queue that sets none */
	ROOT, /* root's value, unless it sets one; others inherit it */
	ELSEWHERE,
};

enum { USER_APPS, PLACEMENT, FAIR_TIMEOUT, OLD_FAIR_TIMEOUT };

static const struct {
	const char *name;
	enum scope scope;
	enum lm_field field;
} settings[] = {
	[USER_APPS] = { "userMaxAppsDefault", ELSEWHERE, 0 },
	[PLACEMENT] = { "queuePlacementPolicy", ELSEWHERE, 0 },
	[FAIR_TIMEOUT] = { "defaultFairSharePreemptionTimeout", ROOT,
			   LM_FIELD_FAIR_TIMEOUT },
	[OLD_FAIR_TIMEOUT] = { "fairSharePreemptionTimeout", ROOT,
			       LM_FIELD_FAIR_TIMEOUT },
	{ "defaultMinSharePreemptionTimeout", ROOT, LM_FIELD_MIN_TIMEOUT },
	{ "defaultFairSharePreemptionThreshold", ROOT,
	  LM_FIELD_FAIR_THRESHOLD },
	{ "queueMaxAppsDefault", EACH_QUEUE, LM_FIELD_MAX_APPS },
	{ "queueMaxResourcesDefault", EACH_QUEUE, LM_FIELD_MAX },
	{ "queueMaxAMShareDefault", EACH_QUEUE, LM_FIELD_MASTER_SHARE },
	{ "defaultQueueSchedulingPolicy", EACH_QUEUE, LM_FIELD_POLICY },
	{ "defaultQueueSchedulingMode", EACH_QUEUE, LM_FIELD_POLICY },
};

/**
 * struct top - the children of <allocations>
 * @last:    For each of settings[]. Hadoop never looks at the earlier values.
 * @by_name: Each struct user.
 * @users:   With room for every <user>, and the default.
 */
struct top {
	const struct lm_xml *last[ARRAY_SIZE(settings)];
	struct lm_catalog by_name;
	struct lm_user_limit *users;
	size_t nr_users;
};

struct user {
	struct lm_user_limit *limit;
	const struct lm_xml *source;
};

static int setting_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (lm_text_is(name, settings[i].name))
			return i;
	}
	return -1;
}

bool lm_allocations_knows(const char *name)
{
	return setting_named(name) >= 0 || lm_text_is(name, "user");
}

void lm_allocations_guess(struct lm_guess *guess)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		lm_guess_try(guess, settings[i].name);
	lm_guess_try(guess, "user");
}

static int limit_user(struct lm_loader *ld, struct top *top, const char *name,
		      const struct lm_xml *source, int64_t count)
{
	struct user *user = lm_catalog_find(&top->by_name, name);

	if (!user) {
		user = lm_store_alloc(&ld->scratch, sizeof(*user));
		if (!user ||
		    lm_catalog_add(&top->by_name, &ld->scratch, name, user))
			return -ENOMEM;
		user->limit = &top->users[top->nr_users++];
		user->limit->user = lm_store_copy(&ld->h->store, name);
		if (!user->limit->user)
			return -ENOMEM;
	}
	lm_field_replaced(ld, user->source, source);
	user->source = source;
	user->limit->max_running_apps = count;
	return 0;
}

static int read_user(struct lm_loader *ld, struct top *top,
		     const struct lm_xml *element)
{
	const char *name = lm_xml_attr(element, "name");
	bool named = name && *name;
	int64_t count;
	int err = 0;

	lm_advise_attrs(ld, element, NULL, NULL);
	if (!named)
		lm_caution(ld, element, "<user> without a name is ignored");
	else if (strlen(name) >= LM_MAX_NAME)
		return lm_too_big(ld, element, LM_MAX_NAME - 1,
				  "bytes in a user's name");
	else if (*name == ' ' || name[strlen(name) - 1] == ' ')
		lm_caution(ld, element,
			   "the spaces in '%s' are part of the user's name",
			   name);
	for (const struct lm_xml *e = element->child; e && !err; e = e->next) {
		if (!lm_text_is(e->name, "maxRunningApps")) {
			lm_advise_ignored(ld, e);
			continue;
		}
		err = lm_field_count(ld, e, &count);
		if (!err && named)
			err = limit_user(ld, top, name, e, count);
	}
	return err;
}

static int read_default_policy(struct lm_loader *ld,
			       const struct lm_xml *element)
{
	struct lm_declared *defaults = &ld->h->defaults;
	int err = lm_field_read(ld, element, LM_FIELD_POLICY, defaults);

	if (!err && defaults->opts.policy == LM_POLICY_FIFO)
		return lm_bad(
			ld, element,
			"<%s> cannot be fifo, which is only for leaf queues",
			element->name);
	return err;
}

static bool is_booking_class(const struct lm_xml *element)
{
	return lm_text_is(element->name, "reservation-agent") ||
	       lm_text_is(element->name, "reservation-policy") ||
	       lm_text_is(element->name, "reservation-planner");
}

static int collect(struct lm_loader *ld, struct top *top,
		   const struct lm_xml *element)
{
	int index = setting_named(element->name);

	if (lm_queue_is_element(element))
		return 0;
	if (lm_text_is(element->name, "user"))
		return read_user(ld, top, element);
	if (is_booking_class(element)) {
		lm_caution(ld, element,
			   "<%s> is ignored: leftmost has no advance booking",
			   element->name);
		return lm_field_text(ld, element);
	}
	if (index < 0) {
		lm_advise_ignored(ld, element);
		return 0;
	}
	if (settings[index].field == LM_FIELD_POLICY)
		return read_default_policy(ld, element);
	lm_field_replaced(ld, top->last[index], element);
	top->last[index] = element;
	return index == PLACEMENT ? 0 : lm_field_text(ld, element);
}

static int read_settings(struct lm_loader *ld, const struct top *top,
			 enum scope scope, struct lm_declared *q)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings) && !err; i++) {
		const struct lm_xml *winner = q->source[settings[i].field];

		if (!top->last[i] || settings[i].scope != scope)
			continue;
		if (winner)
			lm_field_replaced(ld, top->last[i], winner);
		else
			err = lm_field_read(ld, top->last[i], settings[i].field,
					    q);
	}
	return err;
}

static int read_top(struct lm_loader *ld, struct top *top,
		    const struct lm_xml *root)
{
	struct lm_hadoop *h = ld->h;
	const struct lm_xml *e;
	size_t nr = 1;
	int err = 0;

	for (e = root->child; e; e = e->next)
		nr += lm_text_is(e->name, "user");
	top->users = lm_store_alloc(&h->store, nr * sizeof(*top->users));
	if (!top->users)
		return -ENOMEM;
	for (e = root->child; e && !err; e = e->next)
		err = collect(ld, top, e);
	if (!err && top->last[USER_APPS])
		err = lm_field_count(
			ld, top->last[USER_APPS],
			&top->users[top->nr_users++].max_running_apps);
	h->config.users = top->users;
	h->config.nr_users = top->nr_users;
	return err ? err : read_settings(ld, top, EACH_QUEUE, &h->defaults);
}

static int read_allocations(struct lm_loader *ld, const struct lm_xml *root)
{
	struct top *top = lm_store_alloc(&ld->scratch, sizeof(*top));
	int err = top ? read_top(ld, top, root) : -ENOMEM;

	if (!err)
		err = lm_queues_start(ld);
	if (!err)
		err = lm_queues_read(ld, root);
	if (!err)
		err = read_settings(ld, top, ROOT, ld->h->root);
	if (!err)
		err = lm_queues_finish(ld);
	if (err)
		return err;
	lm_advise_queues(ld);
	return lm_rules_read(ld, top->last[PLACEMENT]);
}

int lm_allocations_read(struct lm_loader *ld, const struct lm_xml *root)
{
	static const struct lm_xml nothing;

	return read_allocations(ld, root ? root : &nothing);
}
