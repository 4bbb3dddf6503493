// SPDX-License-Identifier: Apache-2.0
/* The rules that hold for every call: arguments, sizes and limits. */
#include <stdlib.h>
#include <string.h>

#include "tests/core/faults.h"
#include "tests/core/world.h"

#define refused(call) expect_eq(call, -EINVAL)
#define unknown(call) expect_eq(call, -ENOENT)

static uint64_t before;

/* Node 0, application 0, and one container of it there. */
static uint64_t start(void)
{
	uint64_t container;

	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "q");
	container = place(0, 0, GB(1));
	ask(0, 1);
	before = state_digest(world.s);
	return container;
}

static void expect_no_change(void)
{
	expect(state_digest(world.s) == before);
}

SCENARIO(api, names_and_version)
{
	cr_assert_str_eq(lm_version(), LM_VERSION);
	cr_assert_str_eq(lm_policy_name(LM_POLICY_DEADLINE), "deadline");
	expect(!lm_policy_name(LM_POLICY_PLAN + 1) && !lm_policy_name(-1));
	add_app(42, .queue = "q");
	add_app(43, .name = "wordcount", .user = "ann");
	cr_assert_str_eq(app_stats(42).name, "42");
	cr_assert_str_eq(app_stats(43).name, "wordcount");
	cr_assert_str_eq(app_stats(43).user, "ann");
}

SCENARIO(api, resources_are_defined_once_up_to_the_limit)
{
	expect_eq(lm_resource_define(world.s, "memory-mb"), LM_MEMORY_MB);
	expect_eq(lm_resource_define(world.s, "vcores"), LM_VCORES);
	for (int i = 2; i < LM_MAX_RESOURCES; i++) {
		expect(!lm_resource_name(world.s, i));
		expect_eq(lm_resource_define(world.s, text("r%d", i)), i);
		expect_eq(lm_resource_define(world.s, text("r%d", i)), i);
	}
	expect_eq(lm_resource_define(world.s, "more"), -ENOSPC);
	cr_assert_str_eq(lm_resource_name(world.s, 7), "r7");
	expect(!lm_resource_name(world.s, LM_MAX_RESOURCES));
	expect(!lm_resource_name(world.s, -1));
}

SCENARIO(api, a_host_and_a_rack_of_one_name_are_two_places)
{
	uint32_t as_host, as_rack;

	ok(lm_host_id(world.s, "x", &as_host));
	ok(lm_rack_id(world.s, "x", &as_rack));
	expect(as_host != as_rack && as_host && as_rack);
	expect_eq(host(3), host(3));
}

SCENARIO(api, a_missing_scheduler_is_refused)
{
	struct lm_stats all = { .struct_size = sizeof(all) };
	struct lm_notice notice;
	struct lm_why answer;
	uint32_t id;

	refused(lm_sched_create(NULL, NULL));
	refused(lm_update(NULL));
	refused(lm_set_time(NULL, 0));
	refused(lm_verify(NULL, NULL));
	refused(lm_resource_define(NULL, "gpu"));
	refused(lm_host_id(NULL, "h", &id));
	refused(lm_heartbeat(NULL, 0, &world.beat));
	refused(lm_node_remove(NULL, 0));
	refused(lm_app_remove(NULL, 0, 0));
	refused(lm_ask(NULL, 0, NULL, 0, NULL));
	refused(lm_release(NULL, 1, 0));
	refused(lm_take_back(NULL, 1));
	refused(lm_poll(NULL, &notice, 1));
	refused(lm_configure(NULL, &world.config, NULL));
	refused(lm_knobs_set(NULL, LM_LAYER_LIVE, NULL, 0, NULL, NULL));
	refused(lm_stats(NULL, &all));
	refused(lm_explain(NULL, 0, &answer));
	lm_sched_destroy(NULL);
	lm_beat_free(NULL);
}

SCENARIO(api, a_missing_argument_is_refused)
{
	uint64_t container = start();
	struct lm_sched *s = world.s;
	struct lm_setting nameless = { NULL, "1" };
	uint32_t id;

	refused(lm_resource_define(s, NULL));
	refused(lm_host_id(s, NULL, &id));
	refused(lm_rack_id(s, "/r", NULL));
	refused(lm_node_add(s, 1, NULL));
	refused(lm_node_resize(s, 0, NULL));
	refused(lm_heartbeat(s, 0, NULL));
	refused(lm_app_blacklist(s, 0, NULL, 1));
	refused(lm_ask(s, 0, NULL, 1, NULL));
	refused(lm_recover(s, 0, NULL, 1));
	refused(lm_resize(s, container, NULL, 0, NULL));
	refused(lm_poll(s, NULL, 1));
	refused(lm_configure(s, NULL, NULL));
	refused(lm_queue_opts_init(NULL, sizeof(struct lm_queue_opts)));
	refused(lm_knobs_set(s, LM_LAYER_LIVE, NULL, 1, NULL, NULL));
	refused(lm_knobs_set(s, LM_LAYER_LIVE, &nameless, 1, NULL, NULL));
	refused(lm_knob_get(s, "sched.max_assign", NULL, NULL));
	refused(lm_knob_walk(s, NULL, NULL));
	refused(lm_queue_walk(s, NULL, NULL));
	refused(lm_app_walk(s, NULL, NULL));
	refused(lm_speed_walk(s, NULL, NULL));
	refused(lm_stats(s, NULL));
	refused(lm_queue_stats(s, "q", NULL));
	refused(lm_app_stats(s, 0, NULL));
	refused(lm_node_stats(s, 0, NULL));
	refused(lm_explain(s, 0, NULL));
	expect_no_change();
}

SCENARIO(api, an_unknown_id_is_reported)
{
	struct lm_queue_stats q = { .struct_size = sizeof(q) };
	struct lm_node_stats node = { .struct_size = sizeof(node) };
	struct lm_app_stats app = { .struct_size = sizeof(app) };
	struct lm_sched *s = world.s;
	struct lm_why answer;

	start();
	unknown(lm_node_resize(s, 9, &GB(1)));
	unknown(lm_node_drain(s, 9, true));
	unknown(lm_node_stats(s, 9, &node));
	unknown(lm_app_move(s, 9, "new", 0, NULL));
	unknown(lm_app_hold(s, 9, true));
	unknown(lm_app_set_priority(s, 9, 1));
	unknown(lm_app_blacklist(s, 9, NULL, 0));
	unknown(lm_app_stats(s, 9, &app));
	unknown(lm_explain(s, 9, &answer));
	unknown(try_ask(9, 1));
	unknown(lm_queue_stats(s, "nowhere", &q));
	for (int bit = 0; bit < 63; bit++) {
		unknown(lm_release(s, UINT64_C(1) << bit, 0));
		unknown(lm_take_back(s, (UINT64_C(1) << bit) - 1));
	}
	expect_no_change();
}

SCENARIO(api, unknown_flags_are_refused)
{
	const uint32_t flag = 1U << 30;
	struct lm_sched_opts flagged = LM_INIT(lm_sched_opts, .flags = flag);
	struct lm_sched_opts picky = LM_INIT(lm_sched_opts, .picker = 99);
	struct lm_running running = { 5, 0, flag, GB(1), GB(1) };
	uint64_t container = start();
	struct lm_sched *other;

	refused(lm_sched_create(&flagged, &other));
	refused(lm_sched_create(&picky, &other));
	refused(try_app(1, .flags = flag));
	refused(try_ask(0, 1, .flags = flag));
	refused(lm_app_remove(world.s, 0, flag));
	refused(lm_app_move(world.s, 0, "new", flag, NULL));
	refused(lm_release(world.s, container, flag));
	refused(lm_resize(world.s, container, &GB(1), flag, NULL));
	refused(lm_recover(world.s, 0, &running, 1));
	expect_no_change();
}

SCENARIO(api, impossible_amounts_are_refused)
{
	const struct lm_res bad[] = { LM_RES(-1, 1),
				      LM_RES(1, INT64_MIN),
				      LM_RES(LM_MAX_AMOUNT + 1, 1),
				      LM_RES(INT64_MAX, INT64_MAX),
				      { { 1, 1, 1 } } };
	uint64_t container = start();

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct lm_node_opts node = LM_INIT(lm_node_opts, .host = "x",
						   .capacity = bad[i]);
		struct lm_running running = { .container = 5, .size = bad[i] };

		note("amount %zu", i);
		expect(try_ask(0, 1, .size = bad[i]) < 0);
		expect(try_ask(0, 1, .peak = bad[i]) < 0);
		expect(lm_node_add(world.s, 1, &node) < 0);
		expect(lm_node_resize(world.s, 0, &bad[i]) < 0);
		expect(lm_recover(world.s, 0, &running, 1) < 0);
		expect(lm_resize(world.s, container, &bad[i], 0, NULL) < 0);
	}
	refused(try_app(1, .gang_size = -1));
	refused(try_app(1, .limit_ms = -1));
	expect_no_change();
}

SCENARIO(api, impossible_counts_are_refused)
{
	const struct lm_count bad[] = { { LM_ANYWHERE, -1, 0 },
					{ 12345, 1, 0 },
					{ UINT32_MAX, 1, 0 } };
	struct lm_request request = { .size = GB(1), .nr_counts = 1 };

	start();
	refused(lm_ask(world.s, 0, &request, 1, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		request.counts = &bad[i];
		refused(lm_ask(world.s, 0, &request, 1, NULL));
		refused(lm_app_blacklist(world.s, 0, &bad[i].place, 1));
	}
	expect_no_change();
}

/* Hadoop allows one. It fits any room, so only the scheduler can stop. */
SCENARIO(api, containers_of_nothing_do_not_flood_a_heartbeat)
{
	struct lm_count many = { LM_ANYWHERE, INT32_MAX, 0 };
	struct lm_request request = { .counts = &many, .nr_counts = 1 };

	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "a");
	ok(lm_ask(world.s, 0, &request, 1, NULL));
	add_busy_app(1, "b", 0);
	for (int i = 0; i < 10; i++)
		expect_between(lm_heartbeat(world.s, 0, &world.beat), 0, 1000);
	expect_eq(holds(1), 4);
}

SCENARIO(api, a_place_or_request_named_twice_takes_the_later_count)
{
	struct lm_count counts[] = { { LM_ANYWHERE, 5, 0 },
				     { LM_ANYWHERE, 0, 0 },
				     { LM_ANYWHERE, 2, 0 } };
	struct lm_request batch[3];

	add_nodes(1, SLOTS(8));
	add_app(0, .queue = "q");
	for (int i = 0; i < 3; i++)
		batch[i] = (struct lm_request){ .size = GB(1 + i),
						.counts = &counts[i],
						.nr_counts = 1 };
	ok(lm_ask(world.s, 0, batch, 3, NULL));
	expect_eq(gb(app_stats(0).demand), 6);
	ask_counts(0, { host(0), 4, 0 }, { rack(0), 9, 1 }, { host(0), 3, 0 },
		   { LM_ANYWHERE, 1, 1 }, { LM_ANYWHERE, 9, 1 });
	expect_eq(fill(), 3);
}

SCENARIO(api, names_have_a_limit)
{
	const char *longest = text("%0*d", LM_MAX_NAME - 1, 7);
	const char *too_long = text("%0*d", LM_MAX_NAME, 7);
	struct lm_node_opts node = LM_INIT(lm_node_opts, .host = too_long);
	uint32_t id;

	start();
	expect(lm_host_id(world.s, too_long, &id) < 0);
	expect(lm_resource_define(world.s, too_long) < 0);
	expect(lm_node_add(world.s, 1, &node) < 0);
	expect(try_app(1, .user = too_long) < 0);
	expect(try_app(1, .name = too_long) < 0);
	expect(try_app(1, .kind = too_long) < 0);
	expect(try_app(1, .queue = longest + 4) < 0);
	refused(try_app(1, .queue = "a..b"));
	refused(lm_resource_define(world.s, ""));
	expect_no_change();
	ok(lm_host_id(world.s, longest, &id));
	add_app(1, .queue = longest + 5, .user = longest, .name = longest);
	expect_eq(strlen(app_stats(1).queue), LM_MAX_NAME - 1);
}

SCENARIO(api, a_struct_of_another_size_is_refused)
{
	struct lm_app_opts opts = { .struct_size = sizeof(opts) - 8 };
	struct lm_stats answer = { .struct_size = sizeof(answer) + 8 };
	struct lm_beat unset = { 0 };

	start();
	refused(lm_app_add(world.s, 1, &opts, NULL));
	refused(lm_stats(world.s, &answer));
	expect_eq(answer.nodes, 0);
	refused(lm_heartbeat(world.s, 0, &unset));
	refused(lm_queue_opts_init(queue("a"), sizeof(size_t)));
	queue("a")->struct_size = offsetof(struct lm_queue_opts, policy);
	refused(lm_configure(world.s, &world.config, NULL));
}

SCENARIO(api, plain_poll_gives_every_type_of_notice)
{
	struct lm_notice notice;

	set("gang.timeout_ms", "1000");
	set("gang.timeout_fails", "1");
	add_nodes(1, SLOTS(4));
	add_app(0, .gang_size = 2);
	ask(0, 1);
	beat(0);
	ok(lm_set_time(world.s, 2000));
	ok(lm_update(world.s));
	expect_eq(lm_poll(world.s, &notice, 1), 1);
	expect_eq(notice.type, LM_NOTICE_GANG_TIMED_OUT);
}

SCENARIO(api, no_pointer_is_kept)
{
	char *name = strdup("transient");
	struct lm_user_limit limit = { name, 1 };
	struct lm_node_opts node = LM_INIT(lm_node_opts, .host = name,
					   .rack = name, .capacity = SLOTS(1));
	uint32_t id;

	queue("x")->name = name;
	world.config.users = &limit;
	world.config.nr_users = 1;
	configure();
	add_app(0, .queue = name, .user = name, .name = name, .kind = name);
	ok(lm_node_add(world.s, 0, &node));
	memset(name, 'x', strlen(name));
	free(name);

	add_app(1, .queue = "transient", .user = "transient");
	expect(!app_stats(1).runnable && queue_stats("transient").declared);
	cr_assert_str_eq(app_stats(0).name, "transient");
	ok(lm_rack_id(world.s, "transient", &id));
	ask_counts(0, { id, 1, 0 }, { LM_ANYWHERE, 1, 1 });
	expect_eq(lm_heartbeat(world.s, 0, &world.beat), 1);
}

static int remove_visited(void *nr, const struct lm_app_stats *app)
{
	ok(lm_app_remove(world.s, app->app, 0));
	return ++*(int *)nr == 1500;
}

SCENARIO(api, a_walk_may_call_the_library)
{
	int nr = 0;

	for (int app = 0; app < 2000; app++)
		add_app(app, .queue = "q");
	expect_eq(lm_app_walk(world.s, remove_visited, &nr), 1);
	expect_eq(stats().apps, 500);
	ok(lm_app_walk(world.s, remove_visited, &nr));
	expect_eq(nr, 2000);
}

/* Asks for a host that never has room, in a rack of its own. */
static void ask_for_draining_host(int app, int count)
{
	set("locality.patience_ms", "86400000");
	world.rack_nodes = 1;
	add_nodes(1, SLOTS(0));
	ok(lm_node_drain(world.s, 1, true));
	ask(app, count, .first_host = 1, .nr_hosts = 1);
}

SCENARIO(api, the_clock_never_goes_back)
{
	add_nodes(1, SLOTS(1));
	run(100);
	add_app(0, .queue = "q");
	ask_for_draining_host(0, 1);
	for (int i = 0; i < 10; i++) {
		ok(lm_set_time(world.s, i % 2 ? 100000 : 0));
		update();
		expect_eq(beat(0), 0);
	}
}

/* Skips as lm_next_timer() allows. Return: the rounds until a grant. */
static int rounds_until_grant(int app)
{
	int rounds = 0;

	for (; !holds(app); rounds++) {
		int seen = world.nr_notices, grants = beat_all();
		int64_t next;

		update();
		next = lm_next_timer(world.s);
		if (grants || seen != world.nr_notices)
			continue;
		expect(next != LM_UNLIMITED);
		world.now_ms = next > world.now_ms ? next : world.now_ms + 500;
		ok(lm_set_time(world.s, world.now_ms));
		update();
	}
	return rounds;
}

SCENARIO(api, the_next_timer_misses_no_decision)
{
	add_nodes(1, SLOTS(2));
	run(1);
	expect(lm_next_timer(world.s) == LM_UNLIMITED);
	add_app(0, .queue = "a");
	ask_for_draining_host(0, 2);
	rounds_until_grant(0);
	expect_near(world.now_ms, 7000, 1500);
	run(10);
	expect(lm_next_timer(world.s) == LM_UNLIMITED);

	set("preempt.enabled", "1");
	queue("b")->fair_timeout_ms = 1000000;
	configure();
	add_busy_app(1, "b", 0);
	rounds_until_grant(1);
	expect_near(world.now_ms, 1032000, 4000);
}
