// SPDX-License-Identifier: Apache-2.0
/* Reads CapacityScheduler's queue mappings, and checks where they lead. */
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

#define FORMAT	     LM_CAPACITY "mapping-rule-format"
#define BY_USER	     LM_CAPACITY "queue-mappings"
#define BY_NAME	     LM_SCHEDULER "queue-placement-rules.app-name"
#define MAX_MAPPINGS 65536

static int list_short_names(struct lm_hadoop *h)
{
	for (const struct lm_declared *q = h->root->next; q; q = q->next) {
		const char *word = strrchr(q->opts.name, '.') + 1;
		struct lm_short_name *entry =
			lm_catalog_find(&h->mappings->by_short, word);

		if (entry) {
			entry->queue = NULL;
			continue;
		}
		entry = lm_store_alloc(&h->store, sizeof(*entry));
		if (!entry || lm_catalog_add(&h->mappings->by_short, &h->store,
					     word, entry))
			return -ENOMEM;
		entry->queue = q;
	}
	return 0;
}

/* Return: why no application could ever be placed in @path, or NULL. */
static const char *check_path(const struct lm_hadoop *h, const char *path)
{
	const char *variable = *path == '%' ? path : strstr(path, ".%");
	char fixed[LM_MAX_NAME], full[LM_MAX_NAME], *dot;
	const struct lm_declared *q;
	const char *fault;

	if (!variable)
		return lm_capacity_resolve(h, path, full);
	if (variable == path)
		return NULL;
	/* What precedes the first variable must be able to hold queues. */
	snprintf(fixed, sizeof(fixed), "%.*s", (int)(variable - path), path);
	*full = '\0';
	fault = lm_capacity_resolve(h, fixed, full);
	q = lm_catalog_find(&h->by_name, full);
	if (q)
		return lm_declared_is_parent(q) ? NULL : "is below a leaf";
	dot = strrchr(full, '.');
	if (dot)
		*dot = '\0';
	q = lm_catalog_find(&h->by_name, full);
	if (q && q->capacity->creation)
		return NULL;
	return fault ? fault : "is below a queue that is not declared";
}

static const char *describe(struct lm_store *store, const struct lm_mapping *m)
{
	static const char *const matches[] = { "anyone", "user ", "group ",
					       "application " };
	static const char *const actions[] = {
		[LM_ACTION_SKIP] = "the next rule",
		[LM_ACTION_PLACE] = "",
		[LM_ACTION_DEFAULT] = "the default queue",
		[LM_ACTION_REJECT] = "reject",
		[LM_ACTION_SET_DEFAULT] = "the default queue becomes ",
	};
	bool places = m->action == LM_ACTION_PLACE;

	return lm_store_printf(store, "%s%s: %s%s%s%s%s", matches[m->match],
			       m->subject, actions[m->action], m->path,
			       places && !m->create ? " if it exists" : "",
			       places ? ", or else " : "",
			       places ? actions[m->fallback] : "");
}

/* Keeps a copy of @mapping, which the property @key gave. */
void lm_mapping_add(struct lm_loader *ld, const char *key,
		    struct lm_mapping mapping)
{
	struct lm_mappings *all = ld->h->mappings;
	struct lm_store *store = &ld->h->store;
	const char *fault = mapping.action == LM_ACTION_PLACE ?
				    check_path(ld->h, mapping.path) :
				    NULL;
	struct lm_mapping *slot;

	if (fault)
		lm_property_bad(ld, key, "maps to '%.128s', which %s",
				mapping.path, fault);
	else if (all->nr == MAX_MAPPINGS)
		ld->failed = lm_too_big(ld, lm_property_find(ld, key)->at,
					MAX_MAPPINGS, "mappings");
	if (ld->failed)
		return;
	if (mapping.match == LM_MATCH_ALL)
		mapping.subject = "";
	mapping.text = describe(store, &mapping);
	mapping.subject = lm_store_copy(store, mapping.subject);
	mapping.path = lm_store_copy(store, mapping.path);
	slot = lm_store_append(store, &all->at, &all->nr, sizeof(*slot));
	if (slot && mapping.text && mapping.subject && mapping.path)
		*slot = mapping;
	else
		ld->failed = -ENOMEM;
}

/* "u:USER:QUEUE" and "g:GROUP:QUEUE", or in the list by name "NAME:QUEUE". */
static void read_list(struct lm_loader *ld, const char *key, bool by_name)
{
	char *list = lm_property_list(ld, key), *item;

	while (!ld->failed && (item = lm_text_next(&list, ",\n"))) {
		struct lm_mapping m = { .match = LM_MATCH_NAME,
					.action = LM_ACTION_PLACE,
					.create = true,
					.fallback = LM_ACTION_DEFAULT };
		char whole[128];
		const char *type;

		snprintf(whole, sizeof(whole), "%s", item);
		type = by_name ? "" : lm_text_next(&item, ":");
		m.subject = lm_text_next(&item, ":");
		m.path = lm_text_next(&item, ":");
		if (m.path && lm_text_is(type, "g"))
			m.match = LM_MATCH_GROUP;
		else if (m.path && lm_text_is(type, "u"))
			m.match = lm_text_is(m.subject, "%user") ?
					  LM_MATCH_ALL :
					  LM_MATCH_USER;
		if (!m.path || lm_text_next(&item, ":") ||
		    by_name != (m.match == LM_MATCH_NAME))
			lm_property_bad(
				ld, key, "takes a list of %s, not '%s'",
				by_name ? "NAME:QUEUE" :
					  "u:USER:QUEUE and g:GROUP:QUEUE",
				whole);
		else
			lm_mapping_add(ld, key, m);
	}
}

int lm_mappings_read(struct lm_loader *ld)
{
	const char *format = lm_capacity_exact(ld, FORMAT);
	const char *why = "mapping-rule-format is not json";
	struct lm_hadoop *h = ld->h;

	h->mappings = lm_store_alloc(&h->store, sizeof(*h->mappings));
	if (!h->mappings || list_short_names(h))
		return -ENOMEM;
	h->mappings->override = lm_property_bool(ld, BY_USER "-override.enable",
						 false);
	if (!format || lm_text_is(format, "legacy")) {
		read_list(ld, BY_USER, false);
		read_list(ld, BY_NAME, true);
		lm_property_ignored(ld, LM_CAPACITY "mapping-rule-json", why);
		lm_property_ignored(ld, LM_CAPACITY "mapping-rule-json-file",
				    why);
	} else if (lm_text_is(format, "json")) {
		lm_mappings_read_json(ld);
		lm_property_ignored(ld, BY_USER, "mapping-rule-format is json");
		lm_property_ignored(ld, BY_NAME, "mapping-rule-format is json");
	} else {
		lm_property_bad(ld, FORMAT, "takes legacy or json, not '%.64s'",
				format);
	}
	return ld->failed;
}
