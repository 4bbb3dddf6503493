/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Planning room for one container: these victims, this node, this request.
 *
 * A plan is tried out in the books. Victims are marked as being evicted and the room is
 * earmarked, and the request must then pass the tests that its heartbeat will
 * apply. Only a plan that works as a whole is announced; any other is undone.
 */
#ifndef CORE_CLASS_PREEMPT_SEARCH_H
#define CORE_CLASS_PREEMPT_SEARCH_H

#include "core/class/preempt/rule.h"

/* A container that may be taken, as long as it still has @serial. */
struct lm_candidate {
	struct lm_container *c;
	u64 serial;
};

/* The last request of a size bucket for which no room could be made. */
struct lm_dead_end {
	const struct lm_shape *shape;
	const struct lm_queue *group;
	int priority;
	u64 rank;
	double usage;
	bool guests_only;
};

/**
 * struct lm_search - one pass; guarded by lm_updater.lock
 * @candidates: In the order in which they should lose.
 * @last_round: How far it may go with them.
 * @vacating:   Nodes that containers are leaving.
 * @chosen:     By the plan in hand, and not yet announced. Any may end meanwhile.
 * @only:       If set, only its victims may be taken.
 * @by_priority: Only those may be that the beneficiary outranks by priority.
 * @guests_only: The beneficiary is owed no more than what guests hold.
 * @looks:      What is left of the pass's budget.
 * @may_yield:  It may drop the lock, unless that could spoil a plan that is about to kill.
 * @observes:   The plan in hand is only for the log.
 * @cursors:    How far the request in hand has got through @candidates, by round.
 *              The others are for free room, @vacating and room in its queues.
 * @choosy:     A node was passed over because the request may not use it.
 * @spares_masters: One with room was, only to keep it whole. That is worth no master's death.
 */
struct lm_search {
	struct lm_sched *s;
	s64 now;
	struct lm_candidate *candidates;
	size_t nr_candidates, candidates_capacity;
	bool listed;
	enum lm_round last_round;
	struct lm_node **vacating;
	size_t nr_vacating, vacating_capacity;
	struct lm_candidate *chosen;
	size_t nr_chosen, chosen_capacity;
	const struct lm_eviction *only;
	bool by_priority;
	bool guests_only;
	bool may_yield, has_yielded;
	bool observes;
	s64 looks;

	struct lm_node *free_cursor;
	size_t vacating_cursor;
	size_t cursors[LM_NR_ROUNDS];
	size_t queue_cursors[LM_NR_ROUNDS];
	const struct lm_queue *relieved;
	bool choosy, spares_masters;
	struct lm_dead_end dead_ends[LM_NR_BUCKETS];
};

/* Return: NULL if it has ended. */
static inline struct lm_container *lm_candidate_of(
	struct lm_candidate candidate)
{
	return candidate.c->serial == candidate.serial && candidate.c->app ?
		       candidate.c :
		       NULL;
}

static inline struct lm_container *lm_candidate_at(
	const struct lm_search *search, size_t index)
{
	struct lm_container *c = lm_candidate_of(search->candidates[index]);

	return c && c->app->partition == search->s->partition ? c : NULL;
}

/* Whether it asks for more than room is being made for, here or for a twin. */
static inline bool lm_request_lacks_room(const struct lm_request_state *req)
{
	s64 left = req->count;

	lm_for_each_twin(each, req) left -= each->nr_earmarked;
	return left > 0;
}

/* Call it before the first plan for a request that is unlike the last. */
void lm_search_rewind(struct lm_search *search,
		      const struct lm_request_state *req);

/*
 * Earmarks room for one more container of @req, and adds its victims to @chosen.
 * With @may_yield it drops the lock, and @req may be gone when it fails.
 * Return: false, with nothing changed, if there is no way.
 */
bool lm_plan_room(struct lm_search *search, struct lm_request_state *req);

/* Takes back all but the first @keep of @chosen. */
void lm_search_undo(struct lm_search *search, size_t keep);
void lm_search_note_vacating(struct lm_search *search, struct lm_node *node);

/* preempt.c */

/* Why @app is owed another container, beyond those that room is being made for. */
enum lm_cause lm_starvation(struct lm_search *search, const struct lm_app *app);

/* eviction.c */

/*
 * Plans and warns until @app is no longer starved. It may drop the lock.
 * Return: false if a request changed meanwhile, or went.
 */
bool lm_plan_for(struct lm_search *search, struct lm_app *app);

/* Logs what that would do, and does none of it. */
void lm_observe_for(struct lm_search *search, struct lm_app *app);
void lm_end_graces(struct lm_search *search);

/* Spares its victims. The second closes @all, or those with nothing left to do. */
void lm_eviction_close(struct lm_sched *s, struct lm_eviction *eviction);
void lm_evictions_close(struct lm_sched *s, bool all);

/* pace.c */

/* Whether @c will have run long enough, and its queues may lose one more. */
bool lm_pace_allows(struct lm_search *search, const struct lm_container *c);

/* Whether the round has room for another plan. */
bool lm_pace_may_plan(struct lm_search *search);
void lm_pace_note_warning(struct lm_search *search,
			  const struct lm_container *c);
void lm_pace_note_kill(struct lm_search *search, const struct lm_container *c);

/* candidates.c. If memory runs out there are fewer. */

/* It drops the lock. */
void lm_search_list_candidates(struct lm_search *search, bool thorough);
void lm_search_list_victims(struct lm_search *search,
			    struct lm_eviction *eviction);
void lm_search_list_vacating(struct lm_search *search);
void lm_search_exit(struct lm_search *search);

#endif
