// SPDX-License-Identifier: Apache-2.0
/* The tree of declared queues, which either scheduler's file fills. */
#include <stdio.h>

#include "core/hadoop/conf.h"

#define MAX_GUESSES 100000 /* comparisons of names in one load, roughly */

static int declare(struct lm_loader *ld, struct lm_declared *parent,
		   const char *name)
{
	struct lm_hadoop *h = ld->h;
	struct lm_declared *q = lm_store_alloc(&h->store, sizeof(*q));

	if (!q)
		return -ENOMEM;
	q->opts = h->defaults.opts;
	q->opts.name = lm_store_copy(&h->store, name);
	if (!q->opts.name)
		return -ENOMEM;
	q->parent = parent;
	*(parent ? &ld->last->next : &h->root) = q;
	ld->last = q;
	ld->nr_queues++;
	return lm_catalog_add(&h->by_name, &h->store, q->opts.name, q);
}

/* Declares root. The defaults must have been read. */
int lm_queues_start(struct lm_loader *ld)
{
	int err = declare(ld, NULL, "root");

	if (!err)
		ld->h->root->opts.flags |= LM_QUEUE_PARENT;
	return err;
}

/* Declares the child @name of @parent, which becomes @ld->last. */
int lm_queue_declare(struct lm_loader *ld, const struct lm_xml *at,
		     struct lm_declared *parent, const char *name)
{
	char full[LM_MAX_NAME];
	int depth = 1;

	if (snprintf(full, sizeof(full), "%s.%s", parent->opts.name, name) >=
	    LM_MAX_NAME)
		return lm_too_big(ld, at, LM_MAX_NAME - 1,
				  "bytes in a queue's full name");
	for (const struct lm_declared *up = parent; up; up = up->parent)
		depth++;
	if (depth > LM_MAX_QUEUE_DEPTH)
		return lm_too_big(ld, at, LM_MAX_QUEUE_DEPTH,
				  "levels of queues");
	if (ld->nr_queues == LM_MAX_QUEUES)
		return lm_too_big(ld, at, LM_MAX_QUEUES, "queues");
	return declare(ld, parent, full);
}

/* Offers @guess the full name of each queue, unless that would take long. */
void lm_queues_guess(struct lm_loader *ld, struct lm_guess *guess)
{
	if (ld->nr_queues * ld->h->nr_warnings > MAX_GUESSES)
		return;
	for (const struct lm_declared *q = ld->h->root; q; q = q->next)
		lm_guess_try(guess, q->opts.name);
}

/* Lists the queues in @ld->h->config. */
int lm_queues_publish(struct lm_loader *ld)
{
	struct lm_hadoop *h = ld->h;
	struct lm_queue_opts *queues;
	size_t nr = 0;

	queues = lm_store_alloc(&h->store, ld->nr_queues * sizeof(*queues));
	h->infos = lm_store_alloc(&h->store, ld->nr_queues * sizeof(*h->infos));
	if (!queues || !h->infos)
		return -ENOMEM;
	for (const struct lm_declared *q = h->root; q; q = q->next) {
		if (q->dropped)
			continue;
		h->infos[nr] = q->info;
		queues[nr++] = q->opts;
	}
	/* A fifo root has no children, but the core wants a parent's policy. */
	if (queues[0].policy == LM_POLICY_FIFO)
		queues[0].policy = LM_POLICY_FAIR;
	h->config.queues = queues;
	h->config.nr_queues = nr;
	return 0;
}
