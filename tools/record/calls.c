// SPDX-License-Identifier: Apache-2.0
#include "tools/record/calls.h"

#include <inttypes.h>
#include <math.h>

#include "net/amount.h"

static struct known *find(const struct lm_hash *index, uint64_t id)
{
	struct known *known;

	index_for_each_match(known, index, index_hash(0, id))
		if (known->id == id)
			break;
	return known;
}

static void forget(struct lm_hash *index, uint64_t id)
{
	struct known *known = find(index, id);

	if (known)
		index_remove(index, index_hash(0, id), known);
	free(known);
}

static void forget_all(struct lm_hash *index)
{
	struct index_slot *slot;

	lm_hash_for_each(slot, index, hash)
		free(slot->object);
	free(index->slots);
}

static struct known *learn(struct lm_hash *index, uint64_t id, const char *name)
{
	size_t len = strlen(name);
	struct known *known = cli_must(calloc(1, sizeof(*known) + len + 1));

	forget(index, id);
	known->id = id;
	memcpy(known->name, name, len + 1);
	index_add(index, index_hash(0, id), known);
	return known;
}

static void forget_container(void *ctx,
			     const struct history_container *container,
			     const struct history_end *end)
{
	struct calls *c = ctx;

	(void)end;
	forget(&c->containers, container->key.id);
}

void calls_init(struct calls *c, struct lm_sched *s, struct spool *spool)
{
	static const struct history_ops ops = { .end = forget_container };

	*c = (struct calls){
		.writer = { .spool = spool, .watcher = { &ops, c } }, .sched = s
	};
}

void calls_exit(struct calls *c)
{
	writer_exit(&c->writer);
	forget_all(&c->places);
	forget_all(&c->apps);
	forget_all(&c->containers);
}

static struct history_name *name_of(struct calls *c, const char *text)
{
	return text ? history_name(c->writer.history, text) : NULL;
}

static struct history_name *node_name(struct calls *c, uint64_t id)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, id);
	return name_of(c, text);
}

static uint32_t node_id(struct calls *c, uint64_t id)
{
	return writer_id(&c->writer, node_name(c, id)->text);
}

static uint32_t app_id(struct calls *c, uint64_t id)
{
	const struct known *app = find(&c->apps, id);

	return writer_id(&c->writer, app ? app->name : NULL);
}

struct history_app *calls_find_app(struct calls *c, uint64_t id)
{
	const struct known *app = find(&c->apps, id);

	return app ? name_of(c, app->name)->app : NULL;
}

static void note_resources(struct calls *c)
{
	const char *names[LM_MAX_RESOURCES];
	int nr = (int)c->writer.history->nr_resources;

	if (!lm_resource_name(c->sched, nr))
		return;
	for (nr = 0; nr < LM_MAX_RESOURCES && lm_resource_name(c->sched, nr);
	     nr++)
		names[nr] = lm_resource_name(c->sched, nr);
	writer_resources(&c->writer, names, nr);
}

static void name_places(struct calls *c, const Lm__V1__NamePlaces *in,
			const Lm__V1__Reply *reply)
{
	for (size_t i = 0; i < in->n_hosts; i++)
		learn(&c->places, reply->ids[i], in->hosts[i]);
	for (size_t i = 0; i < in->n_racks; i++)
		learn(&c->places, reply->ids[in->n_hosts + i], in->racks[i])
			->flag = true;
}

/* Return: whether its application is still there. */
static bool note_container(struct calls *c, uint64_t id, uint64_t app)
{
	struct known *owner = find(&c->apps, app);

	if (!owner)
		return false;
	owner->flag = true;
	learn(&c->containers, id, "")->app = app;
	return true;
}

static void recover(struct calls *c, uint64_t node,
		    Lm__V1__Running *const *running, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (note_container(c, running[i]->container, running[i]->app))
			WRITE(&c->writer, START, start, Start,
			      WITH(app, app_id(c, running[i]->app)),
			      WITH(container, running[i]->container),
			      WITH(node, node_id(c, node)),
			      .n_size = running[i]->n_size,
			      .size = running[i]->size,
			      WITH(master, running[i]->master),
			      WITH(guest, running[i]->guest),
			      WITH(recovered, true));
}

/* For lm_partition_walk(). A new file has forgotten those that had no node. */
static int note_lending(void *ctx, const struct lm_partition_stats *partition)
{
	name_of(ctx, partition->name)->lends = partition->flags &
					       LM_PARTITION_LENDS;
	return 0;
}

static void put_node(struct calls *c, struct history_node node,
		     const char *partition)
{
	node.partition = name_of(c, partition);
	if (partition)
		lm_partition_walk(c->sched, note_lending, c);
	writer_node(&c->writer, &node);
}

static void define_partition(struct calls *c, const char *name)
{
	const struct history_name *partition = name_of(c, name);
	const struct history_node *node;

	TAILQ_FOREACH(node, &c->writer.history->nodes, link)
		if (node->partition == partition)
			put_node(c, *node, name);
}

static void set_partition(struct calls *c, const Lm__V1__SetPartition *in)
{
	const struct history_node *node = node_name(c, in->node)->node;

	if (node)
		put_node(c, *node, in->partition);
}

static void add_node(struct calls *c, const Lm__V1__AddNode *in)
{
	struct history_node node = { .name = node_name(c, in->node),
				     .host = name_of(c, in->host),
				     .rack = name_of(
					     c, in->rack ?: "/default-rack") };

	LM_GET_AMOUNT(in, capacity, &node.capacity);
	put_node(c, node, in->partition);
	recover(c, in->node, in->running, in->n_running);
}

static void resize_node(struct calls *c, const Lm__V1__ResizeNode *in)
{
	const struct history_node *old = node_name(c, in->node)->node;
	struct history_node node;

	if (!old)
		return;
	node = *old;
	node.capacity = (struct lm_res){ 0 };
	LM_GET_AMOUNT(in, capacity, &node.capacity);
	writer_node(&c->writer, &node);
}

/* As in LmRecordUse, a change must pass both an amount and a part. */
static bool is_new_use(const uint32_t *before, const uint32_t *now)
{
	static const double least[] = { 32, 250 }, least_part[] = { 0.03, 0.1 };

	for (int r = 0; r <= LM_VCORES; r++)
		if (fabs((double)now[r] - before[r]) >
		    fmax(least[r], least_part[r] * before[r]))
			return true;
	return false;
}

static uint32_t amount(double value)
{
	return (uint32_t)fmin(fmax(round(value), 0), UINT32_MAX);
}

/* The machine's size is not known, so its parts are taken of the node's. */
static void report_use(struct calls *c, const Lm__V1__ReportUse *in)
{
	const struct history_node *node = node_name(c, in->node)->node;
	double mb = node ? (double)node->capacity.v[LM_MEMORY_MB] : 0;
	double millicores = node ? 1e3 * (double)node->capacity.v[LM_VCORES] :
				   0;
	struct history_use use = {
		{ amount((double)in->memory_mb), amount(in->cpu * millicores) },
		{ amount(in->machine_memory * mb),
		  amount(in->machine_cpu * millicores) },
	};

	if (node && (!node->has_use ||
		     is_new_use(node->use.containers, use.containers) ||
		     is_new_use(node->use.node, use.node)))
		writer_use(&c->writer, node->name, &use);
}

/* Clients' names need not differ, and those of a recording must. */
static void add_app(struct calls *c, const Lm__V1__AddApp *in,
		    const char *queue)
{
	const char *given = in->name && *in->name ? in->name : NULL;
	struct writer *w = &c->writer;
	char name[LM_MAX_NAME];

	if (given && !name_of(c, given)->app)
		snprintf(name, sizeof(name), "%s", given);
	else
		snprintf(name, sizeof(name), "%.200s%s%" PRIu64, given ?: "",
			 given ? "#" : "", in->app);
	learn(&c->apps, in->app, name);
	WRITE(w, APP, app, App, WITH(app, writer_id(w, name)),
	      WITH(queue, writer_id(w, queue)),
	      WITH(user, writer_id(w, in->user)),
	      WITH(kind, writer_id(w, in->kind)), WITH(priority, in->priority),
	      WITH(gang_size, in->gang_size), WITH(limit_ms, in->limit_ms),
	      WITH(recovered, in->recovered));
}

static void change_app(struct calls *c, uint64_t id,
		       const struct call_facts *facts)
{
	const struct history_app *old = calls_find_app(c, id);
	struct history_app app;

	if (!old || !facts->name)
		return;
	app = *old;
	app.queue = name_of(c, facts->name);
	app.priority = facts->priority;
	writer_app(&c->writer, &app);
}

static void remove_app(struct calls *c, const Lm__V1__RemoveApp *in)
{
	WRITE(&c->writer, APP_END, app_end, AppEnd,
	      WITH(app, app_id(c, in->app)),
	      WITH(outcome, writer_id(&c->writer,
				      in->finished ? "FINISHED" : "REMOVED")));
	forget(&c->apps, in->app);
}

static void ask(struct calls *c, uint64_t app, const Lm__V1__Want *in,
		const char *apps_partition)
{
	const char *partition = in->partition ?: apps_partition ?: "";
	Lm__Rec__Ask out = { WITH(app, app_id(c, app)),
			     WITH(priority, in->priority),
			     WITH(allocation_id, in->allocation_id),
			     .n_size = in->n_size,
			     .size = in->size,
			     WITH(master, in->master),
			     WITH(partition, *partition ? writer_id(&c->writer,
								    partition) :
							  0),
			     WITH(replace, in->replace) };

	writer_begin_ask(&out, in->n_places);
	for (size_t i = 0; i < in->n_places; i++) {
		const struct known *place = find(&c->places, in->places[i]);

		if (place) {
			writer_add_place(&out,
					 writer_id(&c->writer, place->name),
					 place->flag, in->counts[i]);
		} else if (in->places[i] == LM_ANYWHERE) {
			out.has_total = out.has_strict = true;
			out.total = in->counts[i];
			out.strict = in->n_strict && in->strict[i];
		}
	}
	writer_end_ask(&c->writer, &out);
}

static void resize(struct calls *c, uint64_t id, int64_t *size, size_t nr)
{
	const struct known *container = find(&c->containers, id);

	if (container)
		WRITE(&c->writer, RESIZE, resize, Resize,
		      WITH(app, app_id(c, container->app)), WITH(container, id),
		      .n_size = nr, .size = size);
}

static void grant(struct calls *c, const Lm__V1__Grant *in)
{
	if (in->grown)
		resize(c, in->container, in->size, in->n_size);
	else if (note_container(c, in->container, in->app))
		WRITE(&c->writer, START, start, Start,
		      WITH(app, app_id(c, in->app)),
		      WITH(container, in->container),
		      WITH(node, node_id(c, in->node)), .n_size = in->n_size,
		      .size = in->size, WITH(priority, in->priority),
		      WITH(allocation_id, in->allocation_id),
		      WITH(master, in->master));
}

static void note_kill(struct calls *c, const Lm__V1__Notice *notice)
{
	struct known *container = find(&c->containers, notice->container);

	if (notice->type != LM__V1__NOTICE__TYPE__KILL || !container)
		return;
	container->flag = true;
	container->cause = notice->cause;
	container->beneficiary = notice->beneficiary;
}

static void release(struct calls *c, uint64_t id, bool finished)
{
	const struct known *container = find(&c->containers, id);
	bool killed = container && container->flag && !finished;

	if (container)
		WRITE(&c->writer, END, end, End,
		      WITH(app, app_id(c, container->app)), WITH(container, id),
		      WITH(released, !finished && !killed),
		      WITH(preempted, killed),
		      WITH(cause,
			   killed ? writer_id(&c->writer,
					      lm_cause_name(container->cause)) :
				    0),
		      WITH(beneficiary,
			   killed ? app_id(c, container->beneficiary) : 0));
}

bool calls_is_news(const Lm__V1__Request *request, size_t reply_len)
{
	return request->call_case != LM__V1__REQUEST__CALL_HEARTBEAT ||
	       reply_len;
}

static struct call_facts look_up(struct calls *c, uint64_t app, bool queue)
{
	struct lm_app_stats stats = LM_INIT(lm_app_stats, .app = 0);

	if (lm_app_stats(c->sched, app, &stats))
		return (struct call_facts){ 0 };
	return (struct call_facts){ cli_must(strdup(queue ? stats.queue :
							    stats.partition)),
				    stats.priority };
}

struct call_facts calls_look_up(struct calls *c, const Lm__V1__Request *request)
{
	if (request->call_case == LM__V1__REQUEST__CALL_DEFINE_PARTITION)
		c->has_partitions = true;
	if (request->call_case == LM__V1__REQUEST__CALL_MOVE_APP)
		return look_up(c, request->move_app->app, true);
	if (request->call_case == LM__V1__REQUEST__CALL_SET_PRIORITY)
		return look_up(c, request->set_priority->app, true);
	if (request->call_case == LM__V1__REQUEST__CALL_ASK &&
	    c->has_partitions)
		return look_up(c, request->ask->app, false);
	return (struct call_facts){ 0 };
}

static void take_request(struct calls *c, const Lm__V1__Request *request,
			 const Lm__V1__Reply *reply,
			 const struct call_facts *facts)
{
	switch (request->call_case) {
	case LM__V1__REQUEST__CALL_ASK:
		for (size_t i = 0; i < request->ask->n_wants; i++)
			ask(c, request->ask->app, request->ask->wants[i],
			    facts->name);
		return;
	case LM__V1__REQUEST__CALL_RELEASE:
		return release(c, request->release->container,
			       request->release->finished);
	case LM__V1__REQUEST__CALL_TAKE_BACK:
		return release(c, request->take_back->container, false);
	case LM__V1__REQUEST__CALL_RESIZE:
		return resize(c, request->resize->container,
			      reply->resized->held, reply->resized->n_held);
	case LM__V1__REQUEST__CALL_NAME_PLACES:
		return name_places(c, request->name_places, reply);
	case LM__V1__REQUEST__CALL_ADD_NODE:
		note_resources(c);
		return add_node(c, request->add_node);
	case LM__V1__REQUEST__CALL_RESIZE_NODE:
		note_resources(c);
		return resize_node(c, request->resize_node);
	case LM__V1__REQUEST__CALL_REPORT_USE:
		return report_use(c, request->report_use);
	case LM__V1__REQUEST__CALL_DEFINE_PARTITION:
		return define_partition(c, request->define_partition->name);
	case LM__V1__REQUEST__CALL_SET_PARTITION:
		return set_partition(c, request->set_partition);
	case LM__V1__REQUEST__CALL_REMOVE_NODE:
		return WRITE(&c->writer, NODE_END, node_end, NodeEnd,
			     WITH(node,
				  node_id(c, request->remove_node->node)));
	case LM__V1__REQUEST__CALL_RECOVER:
		return recover(c, request->recover->node,
			       request->recover->running,
			       request->recover->n_running);
	case LM__V1__REQUEST__CALL_ADD_APP:
		note_resources(c);
		return add_app(c, request->add_app, reply->queue);
	case LM__V1__REQUEST__CALL_MOVE_APP:
		return change_app(c, request->move_app->app, facts);
	case LM__V1__REQUEST__CALL_SET_PRIORITY:
		return change_app(c, request->set_priority->app, facts);
	case LM__V1__REQUEST__CALL_REMOVE_APP:
		return remove_app(c, request->remove_app);
	default:
		return;
	}
}

/* A grant may answer the ask of its own call. */
void calls_take(struct calls *c, const Lm__V1__Request *request,
		const Lm__V1__Reply *reply, const struct call_facts *facts)
{
	take_request(c, request, reply, facts);
	for (size_t i = 0; i < reply->n_grants; i++)
		grant(c, reply->grants[i]);
	for (size_t i = 0; i < reply->n_notices; i++)
		note_kill(c, reply->notices[i]);
}
