// SPDX-License-Identifier: Apache-2.0
/*
 * capacity-scheduler.xml: who gets what, and what is said of it. That Hadoop
 * reads it alike is for hadoop/compare.py to show.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/conf/fixture.h"

#define CS(name, value) PROP("yarn.scheduler.capacity." name, value)
#define TWO(a, b)	"root.queues=a,b;root.a.capacity=" a ";root.b.capacity=" b
#define PLAIN		TWO("70", "30") ";"
#define DOMINANT \
	"resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;"
#define MIXED	    "legacy-queue-mode.enabled=false;"
#define SHARED	    "user-limit-factor=-1;"
#define V2	    "auto-queue-creation-v2."
#define CLASS(name) PROP("yarn.resourcemanager.scheduler.class", "org.x." name)
#define MONITOR	    "yarn.resourcemanager.monitor.capacity.preemption."
#define WITH_MONITOR \
	PROP("yarn.resourcemanager.scheduler.monitor.enable", "true")

SUITE(capacity);

/* Writes "name=value;..." as a file, with each property on a line from line 1. */
static void write_queues(const char *path, const char *settings)
{
	char *copy = strdup(settings), *rest = copy;
	FILE *out = fopen(path, "w");

	cr_assert(copy && out);
	fputs("<configuration>", out);
	for (char *value; (value = strsep(&rest, ";")) && *value;) {
		const char *name = strsep(&value, "=");

		fprintf(out, CS("%s", "%s") "\n", name, value);
	}
	fputs("</configuration>", out);
	fclose(out);
	free(copy);
}

static int try(const char *settings, const char *site)
{
	write_queues("c.xml", settings);
	write_file("site.xml",
		   text(TAG(configuration, "%s"), site ? site : ""));
	return load_paths("c.xml", site ? "site.xml" : NULL);
}

static void use(const char *settings, const char *site)
{
	cr_assert_eq(try(settings, site), 0, "%s", error.text);
}

static const char *place(const char *user, const char *asked)
{
	static const char *const groups[] = { "staff", "b" };
	struct lm_submission submission =
		LM_INIT(lm_submission, .user = user, .queue = asked,
			.groups = groups, .nr_groups = 2, .name = "nightly");
	char queue[LM_MAX_NAME];

	return lm_hadoop_place(files, sched, &submission, queue, &error) ?
		       "-" :
		       text("%s", queue);
}

static void expect_held(const char *queue, int containers)
{
	cr_expect_eq(stats_of(queue).containers, containers, "%s holds %d",
		     queue, (int)stats_of(queue).containers);
}

static void fill(int containers)
{
	add_node(1, containers * 1024L, containers);
	cr_assert_eq(lm_update(sched), 0);
	while (beat(1))
		;
}

static void expect_70_to_30(const char *settings)
{
	use(settings, NULL);
	expect_no_warning();
	add_app(1, "root.a", 200);
	add_app(2, "root.b", 200);
	fill(100);
	expect_held("root.a", 70);
	expect_held("root.b", 30);
}

Test(capacity, percentages_share_a_busy_cluster)
{
	expect_70_to_30(PLAIN);
}

Test(capacity, so_do_weights)
{
	expect_70_to_30(TWO(" 3.5w", "1.5w"));
}

Test(capacity, so_do_absolute_resources)
{
	expect_70_to_30(DOMINANT TWO("[memory=70Gi,vcores=70]",
				     "[memory-mb=30720, vcores=30]"));
}

Test(capacity, among_mixed_forms_absolute_resources_come_first)
{
	expect_70_to_30(MIXED TWO("9w", "[memory=30Gi,vcores=30]"));
}

Test(capacity, priority_decides_what_is_left_past_the_guarantees)
{
	use(SHARED
	    "root.queues=a,b,c;root.a.capacity=20;root.b.capacity=30;root.c.capacity=50;"
	    "root.ordering-policy=priority-utilization;root.a.priority=2000;root.b.priority=1000",
	    NULL);
	expect_no_warning();
	add_app(1, "root.b", 200);
	add_app(2, "root.a", 200);
	fill(100);
	expect_held("root.a", 70);
	expect_held("root.b", 30);
}

Test(capacity, a_leaf_preempts_within_itself_only_if_the_monitor_would)
{
	const char *queues = PLAIN
		"root.b.intra-queue-preemption.disable_preemption=true";

	use(queues, WITH_MONITOR);
	cr_expect(opts_of("root.a")->flags & LM_QUEUE_NO_PREEMPT_WITHIN);
	use(queues, WITH_MONITOR PROP(MONITOR "intra-queue-preemption.enabled",
				      "true"));
	expect_no_warning();
	cr_expect_not(opts_of("root.a")->flags & LM_QUEUE_NO_PREEMPT_WITHIN);
	cr_expect(opts_of("root.b")->flags & LM_QUEUE_NO_PREEMPT_WITHIN);
}

Test(capacity, maxima_multiply_down_the_tree)
{
	use(SHARED PLAIN
	    "root.a.maximum-capacity=80;root.a.queues=x,y;root.a.x.capacity=50;root.a.y.capacity=50;root.a.x.maximum-capacity=50",
	    NULL);
	add_app(1, "root.a.x", 200);
	fill(100);
	expect_held("root.a.x", 40);
	cr_expect_eq(stats_of("root.a.x").max.v[LM_VCORES], LM_UNLIMITED);
	use(DOMINANT PLAIN "root.a.maximum-capacity=80", NULL);
	cr_expect_eq(stats_of("root.a").max.v[LM_VCORES], 80);
	cr_expect_eq(opts_of("root")->policy, LM_POLICY_DRF);
}

Test(capacity, by_default_one_user_gets_no_more_than_the_capacity)
{
	use(PLAIN, NULL);
	add_app(1, "root.b", 200);
	fill(100);
	expect_held("root.b", 31);
	use(TWO("[memory=70Gi]", "[memory=30Gi]") ";user-limit-factor=2", NULL);
	beat(1);
	expect_held("root.b", 61);
}

Test(capacity, a_leaf_takes_each_users_nearest_weight)
{
	use(PLAIN
	    "root.user-settings.ann.weight=0.5;root.b.user-settings.ann.weight=0.2",
	    NULL);
	expect_no_warning();
	add_app(1, "root.a", 200);
	add_app(2, "root.b", 200);
	fill(100);
	expect_held("root.a", 36);
	expect_held("root.b", 7);
}

Test(capacity, a_weight_is_kept_once_however_many_leaves_inherit_it)
{
	use(PLAIN
	    "root.user-settings.ann.weight=0.5;root.b.user-settings.bob.weight=0.5",
	    NULL);
	cr_expect_eq(opts_of("root")->nr_user_weights +
			     opts_of("root.a")->nr_user_weights +
			     opts_of("root.b")->nr_user_weights,
		     2);
}

Test(capacity, a_stopped_queue_admits_nothing_and_finishes_its_work)
{
	const struct lm_app_opts late = LM_INIT(lm_app_opts, .queue = "root.a");

	use(PLAIN, NULL);
	add_app(1, "root.a", 3);
	use(PLAIN "root.a.state=stopped", NULL);
	cr_expect_eq(lm_app_add(sched, 2, &late, NULL), -ESHUTDOWN);
	fill(10);
	expect_held("root.a", 3);
}

Test(capacity, a_child_may_undo_disable_preemption)
{
	use(PLAIN
	    "root.disable_preemption=true;root.b.disable_preemption=false",
	    WITH_MONITOR PROP(MONITOR "max_wait_before_kill", "7")
		    PROP(MONITOR "monitoring_interval", "900"));
	expect_no_warning();
	cr_expect(opts_of("root.a")->flags & LM_QUEUE_NO_PREEMPT);
	cr_expect_not((opts_of("root")->flags | opts_of("root.b")->flags) &
		      LM_QUEUE_NO_PREEMPT);
	cr_expect_eq(opts_of("root.a")->fair_timeout_ms, 900);
	cr_expect_str_eq(knob("preempt.enabled"), "1");
	cr_expect_str_eq(knob("preempt.grace_ms"), "7");
	use(PLAIN, WITH_MONITOR PROP(MONITOR "observe_only", "true"));
	cr_expect_str_eq(knob("preempt.observe_only"), "1");
}

Test(capacity, its_properties_become_knobs)
{
	static const char *const rows[][3] = {
		{ "node-locality-delay=40", "locality.node_delay_ms", "3000" },
		{ "", "sched.max_remote_assign", "0" },
		{ "schedule-asynchronously.enable=false",
		  "sched.max_remote_assign", "0" },
		{ "per-node-heartbeat.maximum-offswitch-assignments=1",
		  "sched.max_remote_assign", "0" },
		{ "per-node-heartbeat.maximum-container-assignments=100",
		  "sched.max_assign", "0" },
		{ "per-node-heartbeat.maximum-offswitch-assignments=4",
		  "sched.max_remote_assign", "4" },
		{ "node-locality-delay=0", "locality.node_delay_ms", "0" },
		{ "node-locality-delay=-1", "locality.rack_delay_ms", "0" },
		{ "rack-locality-additional-delay=0", "locality.rack_delay_ms",
		  "0" },
		{ "per-node-heartbeat.maximum-container-assignments=7",
		  "sched.max_assign", "7" },
		{ "per-node-heartbeat.multiple-assignments-enabled=false",
		  "sched.max_assign", "1" },
		{ "per-node-heartbeat.multiple-assignments-enabled=false;schedule-asynchronously.enable=true",
		  "sched.max_assign", "0" },
	};

	for_each_row(row, rows) {
		use(text(PLAIN "%s", (*row)[0]), NULL);
		cr_expect_str_eq(knob((*row)[1]), (*row)[2], "%s", (*row)[0]);
	}
}

Test(capacity, the_site_leads_to_the_queues)
{
	static const struct {
		const char *site;
		enum lm_hadoop_scheduler scheduler;
		size_t nr_queues;
	} rows[] = {
		{ "", LM_HADOOP_CAPACITY, 3 },
		{ CLASS("LeftmostCapacityScheduler") FAIR("preemption", "true"),
		  LM_HADOOP_CAPACITY, 3 },
		{ CS("root.queues", "only") CS("root.only.capacity", "100"),
		  LM_HADOOP_CAPACITY, 2 },
		{ FAIR("preemption", "true"), LM_HADOOP_FAIR, 1 },
		{ CLASS("FairScheduler") "\n" CS("root.queues", "a"),
		  LM_HADOOP_FAIR, 1 },
	};

	write_queues("capacity-scheduler.xml", PLAIN);
	for_each_row(row, rows) {
		must_load(NULL, row->site);
		cr_expect_eq(lm_hadoop_scheduler(files), row->scheduler, "%s",
			     row->site);
		cr_expect_eq(lm_hadoop_config(files)->nr_queues,
			     row->nr_queues);
	}
	expect_warning(2, "the queues are FairScheduler's");
	remove("capacity-scheduler.xml");
	must_load(NULL, CLASS("CapacityScheduler"));
	expect_warning(1, "no capacity-scheduler.xml");
}

Test(capacity, sizes_are_multiples_of_the_minimum)
{
	use(PLAIN, PROP("yarn.scheduler.minimum-allocation-mb", "1536")
			   PROP("yarn.scheduler.increment-allocation-mb", "1"));
	cr_expect_eq(lm_hadoop_config(files)->increment.v[LM_MEMORY_MB], 1536);
	expect_warning(1, "multiples of the minimum");
}

Test(capacity, a_variable_may_be_one_of_hadoops_defaults)
{
	const char *queues = PLAIN
		"root.a.maximum-allocation-mb=${yarn.scheduler.minimum-allocation-mb}";

	use(queues, NULL);
	expect_no_warning();
	cr_expect_eq(opts_of("root.a")->max_container.v[LM_MEMORY_MB], 1024);
	use(queues, PROP("yarn.scheduler.minimum-allocation-mb", "512"));
	cr_expect_eq(opts_of("root.a")->max_container.v[LM_MEMORY_MB], 512);
}

Test(capacity, masters_may_have_a_label)
{
	const char *site = PROP(
		"yarn.node-labels.am.default-node-label-expression", "CORE");

	use(PLAIN, site);
	expect_no_warning();
	cr_expect_str_eq(lm_hadoop_master_label(files), "CORE");
	must_load("", site);
	cr_expect_null(lm_hadoop_master_label(files));
	expect_warning(1, "need CapacityScheduler");
}

Test(capacity, mappings_choose_the_queue)
{
	cr_assert_eq(load_paths(sample("capacity/company.xml"), NULL), 0);
	cr_expect_str_eq(place("batch", NULL), "root.prod.etl");
	cr_expect_str_eq(place("a.b", "default"), "root.users.a_dot_b");
	cr_expect_str_eq(place("batch", "reports"), "root.prod.reports");
	cr_expect_str_eq(place("batch", "root.users.x.y"), "root.users.x.y");
	cr_expect_str_eq(place("batch", "root.users.x.y.z"), "-");
	cr_expect_str_eq(place("batch", "prod"), "-");
	cr_expect_str_eq(place("batch", "nowhere"), "-");
	cr_expect(strstr(error.text, "'nowhere' is not declared"));

	use(PLAIN
	    "queue-mappings=g:other:a,u:%user:%secondary_group;queue-mappings-override.enable=true",
	    NULL);
	cr_expect_str_eq(place("ann", "a"), "root.b");
	use(PLAIN,
	    PROP("yarn.scheduler.queue-placement-rules.app-name", "nightly:b"));
	cr_expect_str_eq(place("ann", NULL), "root.b");

	write_file(
		"rules.json",
		"{\"rules\": [{\"type\": \"group\", \"matches\": \"staff\", \"policy\": \"reject\"}]}");
	use(PLAIN "mapping-rule-format=json;mapping-rule-json-file=rules.json",
	    NULL);
	cr_expect_str_eq(place("ann", NULL), "-");
	cr_expect(strstr(error.text, "mapping 1 (group staff: reject)"));

	cr_assert_eq(load_paths(sample("capacity/everything.xml"), NULL), 0);
	cr_expect_str_eq(place("ann", NULL), "root.teams.ann");
	cr_expect_str_eq(place(text("%0250d", 0), NULL), "root.default");
	cr_expect_str_eq(place("ann", "root.old.ann"), "-");
}

Test(capacity, a_queue_made_on_demand_follows_its_template)
{
	use(PLAIN "root.a." V2 "enabled=true;root.*." V2
		  "template.maximum-capacity=20;root.a." V2
		  "leaf-template.ordering-policy=fair",
	    NULL);
	expect_no_warning();
	add_app(1, "root.a.ann", 200);
	fill(100);
	expect_held("root.a.ann", 20);
	cr_expect_eq(stats_of("root.a.ann").policy, LM_POLICY_FAIR);
	add_app(2, "root.a.deep.er", 1);
	cr_expect_eq(stats_of("root.a.deep.er").policy, LM_POLICY_FIFO);
}

Test(capacity, a_list_may_have_thousands_of_queues)
{
	char *settings;
	size_t len;
	FILE *out = open_memstream(&settings, &len);

	for (int i = 0; i < 3000; i++)
		fprintf(out, "root.queue%d.capacity=1w;", i);
	fputs("root.queues=", out);
	for (int i = 0; i < 3000; i++)
		fprintf(out, "queue%d,", i);
	fclose(out);
	use(settings, NULL);
	free(settings);
	cr_expect_eq(lm_hadoop_config(files)->nr_queues, 3001);
}

Test(capacity, bad_files_are_refused_with_line_and_cause)
{
	static const char *const rows[][2] = {
		{ "root.queue=a", "1: no queue is declared" },
		{ "root.queues=,", "lists no queue" },
		{ "root.queues=a,a", "lists a twice" },
		{ "root.queues=a.b", "no period" },
		{ TWO("70", "20"),
		  "1: yarn.scheduler.capacity.root.queues lists queues whose capacities add up to 90" },
		{ "root.queues=a,b;root.a.capacity=70;root.b.capcity=30",
		  "root.b has none" },
		{ TWO("70", "3w"), "mixes forms" },
		{ TWO("70%", "30"),
		  "2: yarn.scheduler.capacity.root.a.capacity takes a percentage" },
		{ TWO("7w ", "3w"), "a blank or a line break" },
		{ PLAIN
		  "root.a.accessible-node-labels.gpu.capacity=[memory=5];root.b.accessible-node-labels.gpu.capacity=[memory=5]",
		  "with no label is not" },
		{ TWO("-7w", "3w"), "from 0w" },
		{ TWO("[memory=1.5Gi]", "0"), "a whole number" },
		{ TWO("[memory=5", "0"), "takes one line" },
		{ TWO("[memory=50%]", "0"), "legacy-queue-mode" },
		{ TWO("[memory=5]", "0") ";root.a.maximum-capacity=[memory=4]",
		  "above the maximum" },
		{ TWO("[memory=5]",
		      "0") ";root.a.queues=x;root.a.x.capacity=100",
		  "not absolute" },
		{ TWO("[memory=5]",
		      "0") ";root.a.queues=x;root.a.x.capacity=[memory=6]",
		  "more than their parent's" },
		{ TWO("0", "100") ";root.a.queues=x;root.a.x.capacity=100",
		  "parent's is 0" },
		{ MIXED PLAIN "root.a.maximum-capacity=[memory=2w]",
		  "cannot be a weight" },
		{ PLAIN "root.a.state=off",
		  "4: yarn.scheduler.capacity.root.a.state takes RUNNING" },
		{ PLAIN "root.state=STOPPED;root.a.state=RUNNING",
		  "root is stopped" },
		{ PLAIN "root.a.ordering-policy=drf", "fifo or fair" },
		{ PLAIN "root.ordering-policy=fair", "in a parent" },
		{ PLAIN "root.a.max-parallel-apps=${most}",
		  "is that variable defined?" },
		{ PLAIN "root.a.maximum-allocation-mb=9000", "of 8192" },
		{ PLAIN "root.a.maximum-allocation=vcores=x",
		  "a list such as" },
		{ PLAIN "root.a.user-settings.ann.weight=2", "from 0 to 1" },
		{ PLAIN "root.a.accessible-node-labels.gpu.capacity=60",
		  "for the label gpu add up to 60" },
		{ PLAIN
		  "root.a.accessible-node-labels=x;root.a.default-node-label-expression=y",
		  "does not list" },
		{ PLAIN "resource-calculator=DominantResourceCalculator",
		  "takes org.apache" },
		{ PLAIN "queue-mappings=ann:a", "u:USER:QUEUE" },
		{ PLAIN "queue-mappings=u:ann:c",
		  "'c', which is not declared" },
		{ PLAIN "queue-mappings=u:%user:a.%user", "below a leaf" },
		{ PLAIN "mapping-rule-format=yaml", "legacy or json" },
		{ PLAIN "mapping-rule-format=json;mapping-rule-json={",
		  "bad JSON" },
		{ PLAIN
		  "mapping-rule-format=json;mapping-rule-json={\"rules\": [{}]}",
		  "in rule 1" },
	};

	for_each_row(row, rows)
		expect_refusal(try((*row)[0], ""), (*row)[1]);
}

Test(capacity, nothing_is_ignored_in_silence)
{
	static const char *const rows[][2] = {
		{ "root.a.maximum-capcity=80",
		  "did you mean maximum-capacity?" },
		{ "root.aa.state=STOPPED",
		  "declares root.aa; did you mean root.a?" },
		{ "a.state=STOPPED", "did you mean root.a?" },
		{ "root.a.colour=red", "is unknown" },
		{ "node-locality-dely=1", "did you mean node-locality-delay?" },
		{ "root.a.node-locality-delay=1", "for the whole scheduler" },
		{ "maximum-capacity=80", "belongs to a queue" },
		{ "root.user-limit-factor=2", "only for leaf queues" },
		{ "root.a.allow-zero-capacity-sum=true",
		  "only for parent queues" },
		{ "root.a.leaf-queue-template.capacity=5",
		  "enabled is not true" },
		{ "root.*.*." V2 "template.capacity=2w",
		  "matches no declared parent" },
		{ "root.a.maximum-capacity=50", "below the queue's capacity" },
		{ "root.a.maximum-capacity=150", "counts as 100" },
		{ "root.a.maximum-capacity=[memory=5]", "or neither" },
		{ "root.a.maximum-capacity=[memory=80%,vcores=80%]",
		  "legacy-queue-mode" },
		{ "root.a.max-parallel-apps=${yarn.resourcemanager.max-completed-applications}",
		  "do not define ${yarn.resourcemanager.max" },
		{ "root.capacity=50", "the whole cluster" },
		{ "root.a.maximum-am-resource-percent=20",
		  "a part from 0 to 1" },
		{ "maximum-am-resource-percent=20", "a part from 0 to 1" },
		{ "root.a.maximum-am-resource-percent=0",
		  "one application at a time" },
		{ "root.a.user-limit-factor=0", "only -1" },
		{ "root.a.priority=3", "not priority-utilization" },
		{ "root.a.ordering-policy=com.example.Mine", "counts as fifo" },
		{ "root.a.accessible-node-labels=g.pu", "cannot be a label" },
		{ "root.a.accessible-node-labels.gpu.weight=1;root.a.accessible-node-labels.gpu.capacity=100",
		  "a label has only" },
		{ "root.a.maximum-application-lifetime=60", "not honoured" },
		{ "root.a.reservable=true", "no advance booking" },
		{ "node-locality-delay=500", "counts time" },
		{ "mapping-rule-json={}", "is not json" },
	};

	for_each_row(row, rows) {
		use(text(PLAIN "%s", (*row)[0]), NULL);
		expect_warning(4, (*row)[1]);
	}
	use(TWO("[memory=5GB]", "[memory=1,cpu=1]"), "");
	expect_warning(2, "'GB' is no unit");
	expect_warning(3, "'cpu'");
	use(PLAIN, PROP(MONITOR "max_wait_before_kill", "1"));
	expect_warning(1, "monitor.enable is not true");
}

Test(capacity, hadoops_usual_values_draw_no_warning)
{
	use(PLAIN
	    "maximum-applications=10000;root.a.maximum-application-lifetime=-1;root.a.acl_application_max_priority=*;root.a.maximum-capacity=100;root.a.state=RUNNING;queue-mappings=;workflow-priority-mappings=;application.fail-fast=false;per-node-heartbeat.maximum-offswitch-assignments=1;multi-node-sorting.policy=default",
	    "");
	expect_no_warning();
}

#define GPU "accessible-node-labels.gpu."

static int keep_leaf(void *held, const struct lm_queue_stats *queue)
{
	if (queue->is_leaf)
		((int *)held)[queue->name[strlen("root.")] - 'a'] =
			queue->containers;
	return 0;
}

Test(capacity, a_label_has_capacities_access_and_a_default_of_its_own)
{
	struct lm_app_opts barred = LM_INIT(lm_app_opts, .queue = "c",
					    .partition = "gpu");
	int held[3] = { 0 };

	use(SHARED
	    "root.queues=a,b,c;root.a.capacity=50;root.b.capacity=10;root.c.capacity=40;"
	    "root.default-node-label-expression=gpu;root.c.accessible-node-labels=ssd;root." GPU
	    "capacity=100;"
	    "root.a." GPU "capacity=25;root.b." GPU "capacity=75;root.a." GPU
	    "maximum-capacity=50",
	    NULL);
	expect_no_warning();
	cr_assert_eq(lm_partition_define(sched, "gpu", 0, &error), 0);
	add_node(0, 20480, 20);
	cr_assert_eq(lm_node_set_partition(sched, 0, "gpu", &error), 0);
	add_app(0, "a", 100);
	add_app(1, "b", 100);
	add_app(2, "c", 100);
	while (beat(0))
		;
	lm_partition_queue_walk(sched, "gpu", keep_leaf, held);
	cr_assert(held[0] == 5 && held[1] == 15 && !held[2]);

	lm_app_remove(sched, 1, 0);
	while (beat(0))
		;
	lm_partition_queue_walk(sched, "gpu", keep_leaf, held);
	cr_assert_eq(held[0], 10);
	cr_assert_eq(lm_app_add(sched, 3, &barred, &error), -EACCES);
}
