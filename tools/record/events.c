// SPDX-License-Identifier: Apache-2.0
/* Nodes, applications, requests and containers, as events change them. */
#include "tools/record/events.h"

#include <inttypes.h>
#include <sys/param.h>

/* A master hands back a container that it has no use for within a call or two. */
#define SPARE_MS 10000

static struct lm_res get_size(const struct history *h, const int64_t *amounts,
			      size_t nr)
{
	struct lm_res size = { 0 };

	for (size_t i = 0; i < nr && i < LM_MAX_RESOURCES; i++)
		if (h->file_resources[i] >= 0)
			size.v[h->file_resources[i]] = MIN(MAX(amounts[i], 0),
							   LM_MAX_AMOUNT);
	return size;
}

static void add_size(struct lm_res *sum, const struct lm_res *size, int sign)
{
	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		sum->v[i] += sign * size->v[i];
}

static struct history_app *find_app(struct history *h, uint32_t id)
{
	const struct history_name *name = file_name(h, id);

	return name ? name->app : NULL;
}

static struct history_node *get_node(struct history *h, uint32_t id)
{
	struct history_name *name = file_name(h, id) ?: history_name(h, "");

	if (!name->node) {
		name->node = cli_must(calloc(1, sizeof(*name->node)));
		name->node->name = name;
		TAILQ_INSERT_TAIL(&h->nodes, name->node, link);
		history_tell(h, node, name->node);
	}
	name->node->stale = false;
	return name->node;
}

static struct history_name *get_partition(struct history *h, uint32_t id)
{
	struct history_name *name = file_name(h, id);

	return name && *name->text ? name : NULL;
}

void event_node(struct history *h, const Lm__Rec__Node *in)
{
	struct history_name *partition = get_partition(h, in->partition);
	struct history_node *node = get_node(h, in->node);

	if (partition)
		partition->lends = in->lends;
	add_size(&h->capacity, &node->capacity, -1);
	node->capacity = get_size(h, in->capacity, in->n_capacity);
	add_size(&h->capacity, &node->capacity, 1);
	h->nr_nodes += !node->host;
	node->host = file_name(h, in->host) ?: node->name;
	node->rack = file_name(h, in->rack);
	node->partition = partition;
	history_tell(h, node, node);
}

void event_use(struct history *h, const Lm__Rec__Use *in)
{
	const struct history_name *name = file_name(h, in->node);

	if (!name || !name->node)
		return;
	h->has_use = name->node->has_use = true;
	name->node->use = (struct history_use){
		{ in->containers_mb, in->containers_millicores },
		{ in->node_mb, in->node_millicores },
	};
}

void event_app(struct history *h, const Lm__Rec__App *in, bool restated)
{
	struct history_name *name = file_name(h, in->app);
	struct history_app *app = name ? name->app : NULL;

	if (!name)
		return;
	if (!app) {
		app = name->app = cli_must(malloc(sizeof(*app)));
		*app = (struct history_app){
			.name = name,
			.title = cli_must(strdup(in->title ?: "")),
			.is_new = true,
			.use_part = { { 0.5, 0.5 }, { 0.5, 0.5 } },
			.began_unseen = restated || in->recovered,
			.arrived_ms = h->now_ms,
			.master_ms = HISTORY_NEVER,
			.task_ms = HISTORY_NEVER,
		};
		TAILQ_INSERT_TAIL(&h->apps, app, link);
	}
	app->queue = file_name(h, in->queue) ?: history_name(h, "root.default");
	app->user = file_name(h, in->user);
	app->kind = file_name(h, in->kind);
	app->priority = in->priority;
	app->gang_size = in->gang_size;
	app->limit_ms = MIN(MAX(in->limit_ms, 0), HISTORY_MAX_MS);
	app->stale = false;
	history_tell(h, app, app);
	app->is_new = false;
}

static uint32_t hash_request(const struct history_app *app,
			     struct history_request_key key)
{
	return index_hash(index_hash(app->name->index, key.priority),
			  key.allocation_id);
}

static struct history_request *find_request(const struct history *h,
					    const struct history_app *app,
					    struct history_request_key key)
{
	uint32_t hash = hash_request(app, key);
	struct history_request *request;

	index_for_each_match(request, &h->requests, hash)
		if (request->app == app &&
		    !memcmp(&request->key, &key, sizeof(key)))
			break;
	return request;
}

static uint32_t count_key(const void *slot)
{
	return ((const struct history_count *)slot)->key;
}

static const struct lm_hash_type count_type = { sizeof(struct history_count),
						count_key, index_zalloc, free };

static uint32_t place_key(const struct history_name *place, bool rack)
{
	return 2 * place->index + 2 + rack;
}

static uint32_t get_count(const struct lm_hash *counts,
			  const struct history_name *place, bool rack)
{
	const struct history_count *slot =
		place && counts->count ? lm_hash_probe(counts, &count_type,
						       place_key(place, rack)) :
					 NULL;

	return slot ? slot->count : 0;
}

static void set_count(struct history_request *request,
		      const struct history_name *place, bool rack, uint32_t to)
{
	struct lm_hash *counts = &request->counts;
	struct history_count *slot;

	if (!place)
		return;
	lm_hash_reserve(counts, &count_type, 1);
	slot = lm_hash_probe(counts, &count_type, place_key(place, rack));
	if (to) {
		counts->count += !slot->key;
		*slot = (struct history_count){ place_key(place, rack), to };
		request->has_places = true;
	} else if (slot->key) {
		lm_hash_remove(counts, &count_type, slot);
	}
}

static void set_total(struct history_request *request, uint32_t total)
{
	struct history_app *app = request->app;

	app->pending = app->pending - request->total + total;
	request->total = total;
	if (!app->pending)
		app->reason = NULL;
}

static void free_request(struct history *h, struct history_request *request)
{
	index_remove(&h->requests, hash_request(request->app, request->key),
		     request);
	LIST_REMOVE(request, in_app);
	free(request->counts.slots);
	free(request);
}

static void drop_request(struct history *h, struct history_request *request)
{
	struct history_ask ask = { request, .before = request->total };

	set_total(request, 0);
	history_tell(h, ask, &ask);
	free_request(h, request);
}

static void find_rises(struct history *h, const Lm__Rec__Ask *in,
		       struct history_ask *ask)
{
	if (h->max_rises < in->n_hosts) {
		h->max_rises = 2 * in->n_hosts;
		h->rises = cli_must(reallocarray(h->rises, h->max_rises,
						 sizeof(*h->rises)));
	}
	ask->rises = h->rises;
	for (size_t i = 0; i < MIN(in->n_hosts, in->n_host_counts); i++) {
		const struct history_name *host = file_name(h, in->hosts[i]);
		uint32_t from = get_count(&ask->request->counts, host, false);

		if (host && in->host_counts[i] > from)
			h->rises[ask->nr_rises++] = (struct history_rise){
				host, in->host_counts[i] - from
			};
	}
}

/* The slots are seldom in the cache, and can all be fetched at once. */
static void fetch_counts(struct history *h, const struct lm_hash *counts,
			 const uint32_t *places, size_t nr, bool rack)
{
	for (size_t i = 0; i < nr && counts->count; i++) {
		const struct history_name *place = file_name(h, places[i]);

		if (place)
			prefetch(lm_hash_home(counts, &count_type,
					      place_key(place, rack)));
	}
}

static void set_places(struct history *h, const Lm__Rec__Ask *in,
		       struct history_request *request)
{
	if (in->replace) {
		free(request->counts.slots);
		request->counts = (struct lm_hash){ 0 };
	}
	for (size_t i = 0; i < MIN(in->n_hosts, in->n_host_counts); i++)
		set_count(request, file_name(h, in->hosts[i]), false,
			  in->host_counts[i]);
	for (size_t i = 0; i < MIN(in->n_racks, in->n_rack_counts); i++)
		set_count(request, file_name(h, in->racks[i]), true,
			  in->rack_counts[i]);
}

void event_ask(struct history *h, const Lm__Rec__Ask *in)
{
	struct history_request_key key = { in->allocation_id, in->priority };
	struct history_app *app = find_app(h, in->app);
	struct history_request *request = app ? find_request(h, app, key) :
						NULL;
	struct history_ask ask = { 0 };

	if (!app || (in->has_total && !in->total)) {
		if (request)
			drop_request(h, request);
		return;
	}
	if (!request) {
		request = cli_must(calloc(1, sizeof(*request)));
		request->key = key;
		request->app = app;
		index_add(&h->requests, hash_request(app, key), request);
		LIST_INSERT_HEAD(&app->requests, request, in_app);
	}
	ask.request = request;
	ask.before = request->total;
	fetch_counts(h, &request->counts, in->hosts, in->n_hosts, false);
	fetch_counts(h, &request->counts, in->racks, in->n_racks, true);
	if (in->n_size)
		request->size = get_size(h, in->size, in->n_size);
	if (in->has_total) {
		set_total(request, MIN(in->total, INT32_MAX));
		request->strict = in->strict;
		request->master = in->master;
		request->partition = get_partition(h, in->partition);
	}
	if (request->total > ask.before)
		find_rises(h, in, &ask);
	set_places(h, in, request);
	history_tell(h, ask, &ask);
}

static bool lower_count(struct history_request *request,
			const struct history_name *place, bool rack)
{
	uint32_t count = get_count(&request->counts, place, rack);

	if (count)
		set_count(request, place, rack, count - 1);
	return count;
}

static enum lm_locality serve(struct history_request *request,
			      const struct history_node *node)
{
	bool on_host = lower_count(request, node->host, false);
	bool in_rack = lower_count(request, node->rack, true);

	set_total(request, request->total - 1);
	if (!request->has_places)
		return LM_NO_PREFERENCE;
	return on_host ? LM_NODE_LOCAL : in_rack ? LM_RACK_LOCAL : LM_OFF_RACK;
}

static uint32_t hash_container(const struct history_app *app,
			       struct history_container_key key)
{
	return index_hash(index_hash(app->name->index, key.attempt), key.id);
}

static struct history_container *find_container(const struct history *h,
						const struct history_app *app,
						uint32_t attempt, uint64_t id)
{
	struct history_container_key key = { id, attempt };
	uint32_t hash = app ? hash_container(app, key) : 1;
	struct history_container *c;

	index_for_each_match(c, &h->containers, hash)
		if (c->app == app && !memcmp(&c->key, &key, sizeof(key)))
			break;
	return c;
}

static struct history_container *add_container(struct history *h,
					       struct history_app *app,
					       const Lm__Rec__Start *in)
{
	struct history_container *c = cli_must(malloc(sizeof(*c)));

	*c = (struct history_container){
		.key = { in->container, in->attempt },
		.serial = ++h->nr_containers,
		.app = app,
		.node = get_node(h, in->node),
		.size = get_size(h, in->size, in->n_size),
		.priority = in->priority,
		.locality = LM_NO_PREFERENCE,
		.start_ms = h->now_ms,
		.charged_ms = MAX(h->now_ms - in->granted_ms, app->arrived_ms),
		.master = in->master,
	};
	index_add(&h->containers, hash_container(app, c->key), c);
	LIST_INSERT_HEAD(&app->containers, c, in_app);
	LIST_INSERT_HEAD(&c->node->containers, c, on_node);
	add_size(&h->used, &c->size, 1);
	if (c->master)
		app->master_ms = MIN(app->master_ms, h->now_ms);
	app->reason = NULL;
	return c;
}

static bool is_guest(const struct history_node *node, const Lm__Rec__Start *in,
		     const struct history_request *request)
{
	return request ? request->partition != node->partition : in->guest;
}

/* Hadoop's books are restated as they are, and may be ahead of the events. */
static void set_unexplained(struct history *h, const Lm__Rec__Start *in,
			    bool unexplained)
{
	char key[LM_MAX_NAME + 48];

	snprintf(key, sizeof(key), "%s %u %" PRIu64,
		 history_text(file_name(h, in->app)) ?: "", in->attempt,
		 in->container);
	if (unexplained)
		json_object_set_new_nocheck(h->unexplained, key, json_true());
	else
		json_object_del(h->unexplained, key);
}

static struct history_container *find_started(struct history *h,
					      const Lm__Rec__Start *in)
{
	return find_container(h, find_app(h, in->app), in->attempt,
			      in->container);
}

void event_restated_start(struct history *h, const Lm__Rec__Start *in)
{
	if (!find_started(h, in))
		set_unexplained(h, in, true);
}

void event_foresee(struct history *h, const Lm__Rec__Record *record)
{
	struct history_container *c;
	struct history_name *name;
	struct history_app *app;

	switch (record->event_case) {
	case LM__REC__RECORD__EVENT_NODE:
		name = file_name(h, record->node->node);
		if (name && name->node)
			name->node->stale = false;
		return;
	case LM__REC__RECORD__EVENT_APP:
		app = find_app(h, record->app->app);
		if (app && record->app->recovered)
			app->stale = false;
		return;
	case LM__REC__RECORD__EVENT_START:
		c = find_started(h, record->start);
		if (c && record->start->recovered)
			c->stale = c->node->stale = false;
		return;
	default:
		return;
	}
}

void event_start(struct history *h, const Lm__Rec__Start *in, bool restated)
{
	struct history_request_key key = { in->allocation_id, in->priority };
	struct history_app *app = find_app(h, in->app);
	struct history_container *c = find_container(h, app, in->attempt,
						     in->container);
	bool was_running = restated || in->recovered;
	struct history_request *request;

	if (json_object_size(h->unexplained))
		set_unexplained(h, in, false);
	if (c)
		c->stale = c->node->stale = false;
	if (!app && !restated)
		h->oddity = "a container starts for no known application";
	if (c || !app)
		return;
	c = add_container(h, app, in);
	request = was_running ? NULL : find_request(h, app, key);
	if (request && !request->total)
		request = NULL;
	if (request)
		c->locality = serve(request, c->node);
	if (!is_guest(c->node, in, request))
		c->partition = c->node->partition;
	c->asked_for = request || was_running || c->master;
	history_tell(h, start, c, request);
	if (request && !request->total && !request->counts.count)
		free_request(h, request);
}

void event_resize(struct history *h, const Lm__Rec__Resize *in)
{
	struct history_container *c = find_container(
		h, find_app(h, in->app), in->attempt, in->container);
	struct lm_res before;

	if (!c)
		return;
	before = c->size;
	c->size = get_size(h, in->size, in->n_size);
	add_size(&h->used, &before, -1);
	add_size(&h->used, &c->size, 1);
	history_tell(h, resize, c, &before);
}

static void end_container(struct history *h, struct history_container *c,
			  struct history_end end)
{
	if (!c->master && !end.spare) {
		c->app->task_ms = MIN(c->app->task_ms, c->start_ms);
		c->app->last_end_ms = h->now_ms;
	}
	add_size(&h->used, &c->size, -1);
	if (c->node->has_use)
		use_note_end(c, h->now_ms);
	history_tell(h, end, c, &end);
	LIST_REMOVE(c, on_node);
	LIST_REMOVE(c, in_app);
	index_remove(&h->containers, hash_container(c->app, c->key), c);
	free(c);
}

void event_end(struct history *h, const Lm__Rec__End *in)
{
	struct history_container *c = find_container(
		h, find_app(h, in->app), in->attempt, in->container);
	struct history_end end = { .preempted = in->preempted,
				   .cause = file_name(h, in->cause),
				   .beneficiary = file_name(h,
							    in->beneficiary) };

	if (!c)
		return;
	end.spare = in->released && !c->asked_for &&
		    h->now_ms - c->start_ms < SPARE_MS;
	end_container(h, c, end);
}

void event_wait(struct history *h, const Lm__Rec__Wait *in)
{
	struct history_app *app = find_app(h, in->app);

	if (!app || !app->pending)
		return;
	app->reason = file_name(h, in->reason);
	history_tell(h, wait, app, in->text ?: "");
}

static void end_node(struct history *h, struct history_node *node)
{
	struct history_container *c, *next;

	for (c = LIST_FIRST(&node->containers); c; c = next) {
		next = LIST_NEXT(c, on_node);
		end_container(h, c, (struct history_end){ 0 });
	}
	history_tell(h, node_end, node);
	add_size(&h->capacity, &node->capacity, -1);
	h->nr_nodes -= !!node->host;
	TAILQ_REMOVE(&h->nodes, node, link);
	node->name->node = NULL;
	free(node);
}

void event_node_end(struct history *h, const Lm__Rec__NodeEnd *in)
{
	const struct history_name *name = file_name(h, in->node);

	if (name && name->node)
		end_node(h, name->node);
}

static void drop_requests(struct history *h, struct history_app *app)
{
	struct history_request *request, *next;

	for (request = LIST_FIRST(&app->requests); request; request = next) {
		next = LIST_NEXT(request, in_app);
		drop_request(h, request);
	}
}

static void end_containers(struct history *h, struct history_app *app,
			   bool only_stale)
{
	struct history_container *c, *next;

	for (c = LIST_FIRST(&app->containers); c; c = next) {
		next = LIST_NEXT(c, in_app);
		if (c->stale || !only_stale)
			end_container(h, c, (struct history_end){ 0 });
	}
}

static void end_app(struct history *h, struct history_app *app,
		    const char *outcome)
{
	drop_requests(h, app);
	end_containers(h, app, false);
	history_tell(h, app_end, app, outcome);
	TAILQ_REMOVE(&h->apps, app, link);
	app->name->app = NULL;
	app->name->app_has_left = true;
	free(app->title);
	free(app);
}

void event_app_end(struct history *h, const Lm__Rec__AppEnd *in)
{
	struct history_app *app = find_app(h, in->app);

	if (app)
		end_app(h, app,
			history_text(file_name(h, in->outcome)) ?: "FINISHED");
}

void events_doubt_all(struct history *h)
{
	struct history_container *c;
	struct history_node *node;
	struct history_app *app;

	TAILQ_FOREACH(node, &h->nodes, link)
		node->stale = true;
	TAILQ_FOREACH(app, &h->apps, link) {
		app->stale = true;
		drop_requests(h, app);
		LIST_FOREACH(c, &app->containers, in_app)
			c->stale = true;
	}
}

void events_end_stale(struct history *h)
{
	struct history_node *node, *next_node;
	struct history_app *app, *next_app;

	for (app = TAILQ_FIRST(&h->apps); app; app = next_app) {
		next_app = TAILQ_NEXT(app, link);
		end_containers(h, app, true);
		if (app->stale)
			end_app(h, app, NULL);
	}
	for (node = TAILQ_FIRST(&h->nodes); node; node = next_node) {
		next_node = TAILQ_NEXT(node, link);
		if (node->stale)
			end_node(h, node);
	}
}
