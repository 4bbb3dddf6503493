// SPDX-License-Identifier: Apache-2.0
/* lm_ask(): first all that can fail, for the whole batch; then the changes. */
#include <inttypes.h>

#include "core/sched/sched.h"

#define SMALL_BATCH 8
#define MANY_PLACES 4096
#define REQUEST_FLAGS \
	(LM_REQUEST_MASTER | LM_REQUEST_REPLACE | LM_REQUEST_ADMITTED)

/**
 * struct step - one request of a batch
 * @app:      The application's presence in the request's partition.
 * @anywhere: Its last count for LM_ANYWHERE, if any.
 * @shape:    A reference, unless the request is being dropped.
 */
struct step {
	const struct lm_request *given;
	const struct lm_count *anywhere;
	struct lm_app *app;
	struct lm_request_state *req;
	struct lm_shape *shape;
};

/* With @spans, the application is in more than one partition. */
struct batch {
	struct lm_app *app;
	struct step *steps;
	size_t nr;
	size_t nr_places;
	bool spans;
	const struct lm_request_ext *ext;
	struct lm_error *err;
};

/* Most asks only change counts. */
static bool keeps_shape(const struct lm_request_state *req,
			const struct lm_request *given)
{
	const struct lm_form *form = &req->shape->form;
	u64 flags = given->flags & LM_REQUEST_MASTER ? LM_FORM_MASTER : 0;

	return form->flags == flags && !form->constraint &&
	       lm_res_equal(&form->size, &given->size) &&
	       lm_res_is_zero(&given->peak);
}

static int get_shape(struct lm_sched *s, const struct batch *b,
		     const struct lm_request_ext *ext, struct step *step)
{
	const struct lm_res *largest = &step->app->queue->conf.max_container;
	const struct lm_request *given = step->given;
	struct lm_form form;

	if (step->req->shape && !ext && keeps_shape(step->req, given) &&
	    !s->global->config->rounds &&
	    lm_res_fits(&given->size, largest, s->nr_res)) {
		step->shape = step->req->shape;
		step->shape->refs++;
		return 0;
	}
	if (!lm_res_valid(&given->size, s->nr_res) ||
	    !lm_res_valid(&given->peak, s->nr_res))
		return lm_fail(
			b->err, -EINVAL,
			"a size is out of range, or uses a resource that is not defined");
	form.flags = given->flags & LM_REQUEST_MASTER ? LM_FORM_MASTER : 0;
	form.size = given->size;
	form.peak = given->peak;
	lm_res_raise(&form.peak, &form.size);
	lm_round_size(s, &form.size);
	lm_round_size(s, &form.peak);
	if (!lm_res_is_zero(&given->peak))
		lm_classes_call(s, all, peaked, &form);
	if (!lm_res_fits(&form.peak, largest, s->nr_res))
		return lm_fail(
			b->err, -E2BIG,
			"a container of %s is larger than the %s that queue %s allows",
			lm_res_text(s, &form.peak), lm_res_text(s, largest),
			b->app->queue->name);
	return lm_shape_get_ruled(s, form, ext, &step->shape, b->err);
}

/*
 * Also fetches what the counts will touch, in @prefs and in the places.
 * Return: how many places may be new, or -EINVAL.
 */
static long scan_counts(const struct lm_sched *s, struct step *step,
			struct lm_hash prefs)
{
	const struct lm_request *given = step->given;
	bool files = s->node_trees;
	long nr_new = 0;

	if ((given->nr_counts && !given->counts) ||
	    given->nr_counts > INT32_MAX || (given->flags & ~REQUEST_FLAGS))
		return -EINVAL;
	if (!given->nr_counts)
		return 0;
	for (const struct lm_count *count = given->counts,
				   *end = count + given->nr_counts;
	     count < end; count++) {
		if (count->count < 0)
			return -EINVAL;
		if (count->place == LM_ANYWHERE) {
			step->anywhere = count;
			continue;
		}
		if (!lm_place_exists(s, count->place))
			return -EINVAL;
		lm_prefs_prefetch(&prefs, count->place);
		if (files)
			prefetch(lm_place_at(s, count->place));
		nr_new += (count->count | count->strict) != 0;
	}
	return nr_new;
}

static bool drops_request(const struct lm_request *given)
{
	for (size_t i = given->counts ? given->nr_counts : 0; i--;)
		if (given->counts[i].place == LM_ANYWHERE)
			return !given->counts[i].count;
	return false;
}

/* Sets @step->app. A request is dropped from all partitions, whichever it names. */
static int enter_partition(struct lm_sched *s, const struct batch *b,
			   const char *name, struct step *step)
{
	int err;

	if (step->given->nr_counts > INT32_MAX || drops_request(step->given))
		return 0;
	s = name ? lm_partition_find(s, name, b->err) :
		   s->global->partitions[b->app->own_partition];
	if (!s)
		return -ENXIO;
	err = lm_app_get_in(s, b->app, false, &step->app);
	if (err || (step->given->flags & LM_REQUEST_ADMITTED))
		return err;
	return lm_access_check(s, step->app->queue, b->err);
}

static int prepare_counts(struct lm_sched *s, struct batch *b,
			  const struct lm_request_ext *ext, struct step *step)
{
	const struct lm_request *given = step->given;
	struct lm_request_state *req = lm_request_find(
		s, step->app, given->priority, given->allocation_id);
	long nr_new = scan_counts(s, step,
				  req ? req->prefs : (struct lm_hash){ 0 });
	int err;

	if (nr_new < 0)
		return lm_fail(
			b->err, -EINVAL,
			"a request has a negative count, an unknown place or an unknown flag");
	b->nr_places += nr_new;
	if (!req) {
		err = lm_request_create(s, step->app, given->priority,
					given->allocation_id, &req);
		if (err)
			return err;
	}
	step->req = req;
	if (req->preparing)
		nr_new = b->nr_places;
	req->preparing = true;
	if (step->anywhere && !step->anywhere->count)
		return 0;
	err = lm_request_reserve(s, req, lm_min(nr_new, LM_MAX_PLACES));
	return err ?: get_shape(s, b, ext, step);
}

static int prepare(struct lm_sched *s, struct batch *b, struct step *step)
{
	const struct lm_request_ext *ext = b->ext ? &b->ext[step - b->steps] :
						    NULL;
	int err = 0;

	if (ext && !lm_sized(ext))
		return lm_fail(b->err, -EINVAL,
			       "a request's struct_size is wrong");
	if (unlikely(b->app->own_partition || (ext && ext->partition)))
		err = enter_partition(s, b, ext ? ext->partition : NULL, step);
	return err ?: prepare_counts(lm_sched_of(s, step->app), b, ext, step);
}

/* Masters repeat their counts, which is no reason to drop the hosts that a class chose. */
static bool keeps_steering(const struct step *step)
{
	return step->shape == step->req->shape && step->given->nr_counts == 1 &&
	       step->anywhere && !step->anywhere->strict &&
	       step->anywhere->count <= step->req->count;
}

static void commit(struct lm_sched *s, const struct step *step)
{
	const struct lm_request *given = step->given;
	struct lm_request_state *req = step->req;
	bool replace = given->flags & LM_REQUEST_REPLACE;

	req->stamp = lm_next_seq(&s->global->last.stamp);
	if (unlikely(req->steered) ? !keeps_steering(step) :
				     !step->shape || replace)
		lm_request_clear_places(s, req);
	if (step->shape && step->shape != req->shape)
		lm_request_set_shape(s, req, step->shape);
	if (step->anywhere || replace) {
		req->strict = step->shape && step->anywhere &&
			      step->anywhere->strict;
		req->app->ever_strict |= req->strict;
		lm_request_set_count(
			s, req, step->anywhere ? step->anywhere->count : 0);
	}
	if (!step->shape)
		return;
	lm_request_set_places(s, req, given->counts, given->nr_counts);
}

/* A request is in one partition at a time. */
static void drop_elsewhere(struct lm_sched *s, const struct step *step)
{
	lm_for_each_presence(other, step->app) {
		struct lm_request_state *req =
			other == step->app || other->guest ?
				NULL :
				lm_request_find(s, other, step->given->priority,
						step->given->allocation_id);

		if (!req || !req->shape)
			continue;
		s = lm_sched_of(s, other);
		if (req->preparing) {
			lm_request_clear_places(s, req);
			lm_request_set_count(s, req, 0);
			while (req->next_twin)
				lm_request_destroy(
					lm_sched_of(s, req->next_twin->app),
					req->next_twin);
		} else {
			lm_request_destroy(s, req);
			lm_app_changed(s, other);
		}
	}
}

/* Finishes each request once, whether or not the batch was committed. */
static void finish(struct lm_sched *s, const struct batch *b, bool committed)
{
	for (size_t i = 0; i < b->nr; i++) {
		struct lm_request_state *req = b->steps[i].req;

		if (b->steps[i].shape)
			lm_shape_put(s, b->steps[i].shape);
		if (!req || !req->preparing)
			continue;
		req->preparing = false;
		s = lm_sched_of(s, b->steps[i].app);
		if (!req->shape ||
		    (committed && !req->count && !req->prefs.count)) {
			lm_request_destroy(s, req);
			continue;
		}
		if (committed)
			lm_for_each_twin(each, req)
				lm_request_age_grants(s, each);
		lm_index_revive(s, req);
		lm_request_requeue(s, req);
		if (unlikely(s->global->lenders) && committed &&
		    !s->partition && !s->index->defers)
			lm_request_lend(s, req);
	}
}

/* One that has no memory for the new places goes, and is made again from its original. */
static void commit_twin(struct lm_sched *s, struct step step,
			struct lm_request_state *twin)
{
	if (!step.shape || lm_request_reserve(s, twin, step.given->nr_counts)) {
		lm_request_destroy(s, twin);
		return;
	}
	if (!twin->app->books.nr_pending)
		lm_app_began_asking(s, twin->app);
	step.req = twin;
	commit(s, &step);
	lm_index_revive(s, twin);
	lm_request_requeue(s, twin);
}

static void commit_all(struct lm_sched *s, const struct batch *b)
{
	for (const struct step *step = b->steps; step < b->steps + b->nr;
	     step++) {
		commit(lm_sched_of(s, step->app), step);
		if (likely(!b->spans))
			continue;
		for (struct lm_request_state *twin = step->req->next_twin,
					     *next;
		     twin; twin = next) {
			next = twin->next_twin;
			commit_twin(lm_sched_of(s, twin->app), *step, twin);
		}
		drop_elsewhere(s, step);
	}
}

static void asked(struct lm_sched *s, const struct batch *b, struct lm_app *app,
		  u64 was_asking)
{
	if (!(was_asking >> app->partition & 1) && !app->guest)
		lm_app_began_asking(s, app);
	if (unlikely(s->tun.size_based_weight))
		lm_app_requeue(s, app, false);
	if (unlikely(b->spans || app->gates))
		lm_classes_call(s, active, app_changed, app);
}

/* It drops the lock. A request may go meanwhile, and any that takes its place is unharmed. */
static void file_deferred(struct lm_sched *s, const struct batch *b)
{
	lm_index_catch_up(s);
	for (size_t i = 0; i < b->nr; i++) {
		struct lm_request_state *req = b->steps[i].req;

		if (req->app && !req->app->partition)
			lm_request_lend(s, req);
		lm_lock_break(s);
	}
}

static int ask(struct lm_sched *s, struct batch *b,
	       const struct lm_request *requests, size_t nr)
{
	struct lm_app *app = b->app;
	u32 mark = lm_mark(s);
	u64 was_asking = 0;
	int err = 0;

	lm_app_prefetch(app);
	while (!err && b->nr < nr) {
		b->steps[b->nr] = (struct step){ .given = &requests[b->nr],
						 .app = app };
		err = prepare(s, b, &b->steps[b->nr++]);
	}
	b->spans = s->global->nr_partitions > 1 && app->next_proxy;
	for (struct lm_app *each = app; each;
	     each = b->spans ? each->next_proxy : NULL)
		was_asking |= (u64)(each->books.nr_pending && !each->guest)
			      << each->partition;
	s->index->defers = !err && b->nr_places > MANY_PLACES;
	if (!err)
		commit_all(s, b);
	finish(s, b, !err);
	s->index->defers = false;
	if (err) {
		lm_proxies_undo(s, app, mark);
		lm_queues_undo(s, mark);
		return err;
	}
	for (struct lm_app *each = app; each;
	     each = b->spans ? each->next_proxy : NULL)
		asked(lm_sched_of(s, each), b, each, was_asking);
	if (unlikely(b->nr_places > MANY_PLACES))
		file_deferred(s, b);
	return 0;
}

int lm_ask_ext(struct lm_sched *s, uint64_t app,
	       const struct lm_request *requests,
	       const struct lm_request_ext *ext, size_t nr,
	       struct lm_error *err)
{
	struct step few[SMALL_BATCH];
	struct batch b = { .steps = few, .ext = ext, .err = err };
	int ret;

	if (!s || (nr && !requests) || nr > LM_MAX_REQUESTS)
		return lm_fail(err, -EINVAL,
			       "the requests are missing, or too many");
	if (nr > SMALL_BATCH)
		b.steps = lm_malloc(nr * sizeof(*b.steps));
	if (!b.steps)
		return lm_fail_errno(err, -ENOMEM);
	b.app = lm_app_lock(s, app);
	if (b.app) {
		ret = ask(s, &b, requests, nr);
		lm_unlock(s);
	} else {
		ret = lm_fail(err, -ENOENT, "there is no application %" PRIu64,
			      app);
	}
	if (b.steps != few)
		lm_free(b.steps);
	return ret ? lm_fail_errno(err, ret) : 0;
}

int lm_ask(struct lm_sched *s, uint64_t app, const struct lm_request *requests,
	   size_t nr, struct lm_error *err)
{
	return lm_ask_ext(s, app, requests, NULL, nr, err);
}

int lm_grant_now(struct lm_sched *s, uint64_t id, struct lm_beat *beat)
{
	struct lm_app *app;
	int ret;

	if (!s || !lm_sized(beat))
		return -EINVAL;
	beat->nr_grants = 0;
	beat->reservation.active = false;
	if (!lm_trylock(s))
		return 0;
	app = lm_app_find(s, id);
	ret = !app ? -ENOENT :
	      s->tun.grant_on_ask && s->node_trees ?
		     lm_app_grant_now(s, app, beat) :
		     0;
	lm_unlock(s);
	return ret;
}
