// SPDX-License-Identifier: Apache-2.0
/* What it costs to grant a request that stands behind many that cannot run. */
#include <stdlib.h>

#include "tests/bench/bench.h"
#include "tools/common/cli.h"

#define ROUNDS 20000
#define ASKER  0

static void ask_for_node_0(struct cluster *c, int app, int slots,
			   uint32_t flags)
{
	struct lm_count counts[] = { { c->hosts[0], 1, false },
				     { c->racks[0], 1, false },
				     { LM_ANYWHERE, 1, false } };
	struct lm_request request = { .flags = flags,
				      .size = LM_RES(slots * SLOT_MB, 1),
				      .counts = counts,
				      .nr_counts = ARRAY_SIZE(counts) };

	must(lm_ask(c->s, app, &request, 1, NULL), "lm_ask");
}

/* The asker holds the most, and its master has used the masters' share up. */
static void gather_crowd(struct cluster *c, const struct workload *w,
			 enum hindrance hindrance)
{
	struct lm_running master = { .container = 1,
				     .app = ASKER,
				     .flags = LM_CONTAINER_MASTER,
				     .size = LM_RES(SLOTS * SLOT_MB, SLOTS) };

	must(lm_recover(c->s, 1, &master, 1), "lm_recover");
	for (int app = 1; app < w->apps; app++) {
		if (hindrance == BLACKLISTED)
			must(lm_app_blacklist(c->s, app, c->hosts, 1),
			     "lm_app_blacklist");
		ask_for_node_0(c, app,
			       hindrance == TOO_LARGE ? SLOTS + 1 + app % 8 : 1,
			       hindrance == MASTERS_SHARE ? LM_REQUEST_MASTER :
							    0);
	}
	must(lm_update(c->s), "lm_update");
}

double crowded_grant_ns(enum hindrance hindrance, int crowd)
{
	struct workload w = { SHAPE_ONE_LEAF, .nodes = 2, .apps = crowd + 1 };
	struct lm_beat beat = LM_INIT(lm_beat, .grants = NULL);
	struct cluster c;
	double elapsed;

	cluster_create(&c, &w);
	gather_crowd(&c, &w, hindrance);
	elapsed = -cpu_ns();
	for (int i = 0; i < ROUNDS; i++) {
		ask_for_node_0(&c, ASKER, 1, 0);
		if (lm_heartbeat(c.s, 0, &beat) != 1 ||
		    beat.grants->app != ASKER)
			exit(cli_fail("the crowd hid a request that can run"));
		must(lm_release(c.s, beat.grants->container, 0), "lm_release");
	}
	elapsed += cpu_ns();
	lm_beat_free(&beat);
	cluster_destroy(&c);
	return elapsed / ROUNDS;
}
