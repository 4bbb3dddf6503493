/* SPDX-License-Identifier: Apache-2.0 */
/* The list of classes, and what follows from it: slots, pools and knobs. */
#include "core/sched/sched.h"

/* In the order in which they are called. A new class needs a line here alone. */
#define FOR_EACH_CLASS(X) \
	X(user_limit) X(phase) X(gang) X(preempt) X(plan) X(baseline) X(usage)

#define DECLARE(name) extern struct lm_class lm_##name##_class;
#define LIST(name)    &lm_##name##_class,
FOR_EACH_CLASS(DECLARE)
static struct lm_class *const classes[] = { FOR_EACH_CLASS(LIST) };

#define MAX_ENTRIES   (1 << 26)
#define MAX_HOLDS     (1 << 20)
#define NR_OWN_TABLES 6

/* Written once, by lay_out(). */
static size_t slot_bytes[LM_NR_SLOTS];
static const struct lm_knob
	*knob_tables[NR_OWN_TABLES + ARRAY_SIZE(classes) + 1] = {
		lm_update_knobs,   lm_heartbeat_knobs, lm_pick_knobs,
		lm_locality_knobs, lm_reserve_knobs,   lm_deadline_knobs,
	};

static void lay_out(void)
{
	size_t nr_tables = NR_OWN_TABLES;

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		classes[i]->bit = 1U << i;
		if (classes[i]->knobs)
			knob_tables[nr_tables++] = classes[i]->knobs;
		for (int kind = 0; kind < LM_NR_SLOTS; kind++) {
			classes[i]->slot_offset[kind] = slot_bytes[kind];
			slot_bytes[kind] += (classes[i]->slot_size[kind] + 7) &
					    -8;
		}
	}
}

#define POOL(bytes, most) ((struct lm_pool){ .size = (bytes), .limit = (most) })
#define WITH_SLOTS(type, kind) \
	((offsetof(struct type, slots) + slot_bytes[LM_SLOT_##kind] + 63) & -64)

struct lm_sched *lm_sched_alloc(void)
{
	return lm_zalloc(WITH_SLOTS(lm_sched, SCHED));
}

const struct lm_knob *const *lm_knob_tables(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, lay_out);
	return knob_tables;
}

void lm_global_init_classes(struct lm_global *global)
{
	struct lm_pool *pools = global->pools;

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		global->classes.choosy |= (u32) !!classes[i]->admits << i;
	global->knob_tables = lm_knob_tables();
	global->classes.list = classes;
	global->classes.all = (1U << ARRAY_SIZE(classes)) - 1;
	pools[LM_POOL_QUEUES] = POOL(WITH_SLOTS(lm_queue, QUEUE),
				     LM_MAX_QUEUES);
	pools[LM_POOL_APPS] = POOL(WITH_SLOTS(lm_app, APP), LM_MAX_APPS);
	pools[LM_POOL_REQUESTS] = POOL(WITH_SLOTS(lm_request_state, REQUEST),
				       LM_MAX_REQUESTS);
	pools[LM_POOL_ENTRIES] = POOL(sizeof(struct lm_entry), MAX_ENTRIES);
	pools[LM_POOL_NODES] = POOL(WITH_SLOTS(lm_node, NODE), LM_MAX_NODES);
	pools[LM_POOL_HOSTS] = POOL(sizeof(struct lm_place),
				    LM_MAX_PLACES - LM_MAX_RACKS);
	pools[LM_POOL_RACKS] = POOL(sizeof(struct lm_place), LM_MAX_RACKS);
	pools[LM_POOL_CONTAINERS] = POOL(WITH_SLOTS(lm_container, CONTAINER),
					 LM_MAX_CONTAINERS);
	pools[LM_POOL_HOLDS] = POOL(sizeof(struct lm_hold), MAX_HOLDS);
}

void lm_knobs_install(struct lm_sched *s, const struct lm_knobs *knobs)
{
	const struct lm_class *class;

	for (int i = 0; i < NR_OWN_TABLES; i++)
		lm_knobs_apply(knobs, knob_tables[i], &s->tun);
	lm_for_each_class(class, s, all, knobs)
		lm_knobs_apply(knobs, class->knobs, lm_slot(*class, SCHED, s));
}
