// SPDX-License-Identifier: Apache-2.0
/* Placement rules: which lists load, and where they send an application. */
#include <string.h>

#include "tests/conf/fixture.h"

#define RULE(name)	   "<rule name='" name "'/>"
#define IF_DECLARED(name)  "<rule name='" name "' create='false'/>"
#define AROUND(name, rule) "<rule name='" name "'>" rule "</rule>"
#define TO(queue)	   "<rule name='default' queue='" queue "'/>"
#define QUEUES \
	QUEUE("leaf", "") QUEUE("staff", "") QUEUE("teams", QUEUE("staff", ""))

SUITE(placement);

static int load_rules(const char *rules, const char *site)
{
	return load(text(QUEUES "\n" TAG(queuePlacementPolicy, "%s"), rules),
		    site);
}

/* Return: the queue, or the reason for the rejection. */
static const char *place(const char *user, const char *asked, size_t nr_groups)
{
	static const char *const groups[] = { "r.d", "staff" };
	struct lm_submission submission =
		LM_INIT(lm_submission, .user = user, .queue = asked,
			.groups = groups, .nr_groups = nr_groups);
	char queue[LM_MAX_NAME] = "untouched";
	int result = lm_hadoop_place(files, sched, &submission, queue, &error);

	if (!result)
		return text("%s", queue);
	cr_expect_eq(result, -EACCES);
	cr_expect_str_eq(queue, "untouched");
	return error.text;
}

static void expect_rejection(const char *outcome, const char *words)
{
	cr_expect(strstr(outcome, "rejected") && strstr(outcome, words), "%s",
		  outcome);
}

Test(placement, by_default_each_user_has_a_queue)
{
	must_load(QUEUES, NULL);
	cr_expect_str_eq(place("ann", NULL, 0), "root.ann");
	cr_expect_str_eq(place(" a.b ", "default", 0), "root.a_dot_b");
	cr_expect_str_eq(place(NULL, "", 0), "root.default");
	cr_expect_str_eq(place("ann", "root.default", 0), "root.default");
	cr_expect_str_eq(place("ann", "new.one", 0), "root.new.one");
	expect_rejection(place("ann", "teams", 0), "not a leaf");
	expect_rejection(place("root", NULL, 0), "not a leaf");
	expect_rejection(place("ann", "leaf.x", 0), "has no children");
	expect_rejection(place("ann", ".a", 0), "period or a space");
	expect_rejection(place("ann", "a\u00a0", 0), "period or a space");
	expect_rejection(place("ann", "a..b", 0), "not a queue's name");
	expect_rejection(place("ann", text("%0300d", 0), 0), "too long");
	expect_rejection(place(text("%0300d", 0), NULL, 0), "too long");
}

Test(placement, the_site_file_shapes_the_default_rules)
{
	must_load(QUEUES, FAIR("user-as-default-queue", "false"));
	cr_expect_str_eq(place("ann", NULL, 0), "root.default");
	cr_expect_str_eq(place("ann", "new", 0), "root.new");
	must_load(QUEUES, FAIR("allow-undeclared-pools", "false"));
	cr_expect_str_eq(place("ann", "new", 0), "root.default");
	cr_expect_str_eq(place("leaf", "new", 0), "root.leaf");
	cr_assert_eq(load_rules(RULE("user"),
				FAIR("user-as-default-queue", "false")),
		     0);
	cr_expect_str_eq(place("ann", NULL, 0), "root.ann");
	expect_warning(1, "has a <queuePlacementPolicy>");
}

Test(placement, each_rule_chooses_its_queue)
{
	static const char *const rows[][2] = {
		{ IF_DECLARED("specified") RULE("user"), "root.ann" },
		{ RULE("primaryGroup"), "root.r_dot_d" },
		{ IF_DECLARED("primaryGroup") TO("root.leaf"), "root.leaf" },
		{ RULE("secondaryGroupExistingQueue") RULE("reject"),
		  "root.staff" },
		{ AROUND("secondaryGroupExistingQueue", TO("teams"))
			  RULE("user"),
		  "root.teams.staff" },
		{ AROUND("nestedUserQueue", RULE("primaryGroup")),
		  "root.r_dot_d.ann" },
		{ AROUND("nestedUserQueue", RULE("specified")) RULE("reject"),
		  "root.new.ann" },
		{ AROUND("nestedUserQueue", RULE("secondaryGroupExistingQueue"))
			  RULE("default"),
		  "root.default" },
		{ AROUND("user", IF_DECLARED("default")) TO("x.y"),
		  "root.x.y" },
		{ " ", "root.new" },
	};

	for_each_row(row, rows) {
		cr_assert_eq(load_rules((*row)[0], NULL), 0, "%s", error.text);
		cr_expect_str_eq(place("ann", "new", 2), (*row)[1]);
	}
}

Test(placement, a_queue_made_on_demand_is_not_declared)
{
	cr_assert_eq(load_rules(IF_DECLARED("specified") RULE("reject"), NULL),
		     0);
	add_app(1, "made", 1);
	expect_rejection(place("ann", "made", 0), "no placement rule");
	cr_assert_eq(load_rules(AROUND("user", RULE("specified")) TO("leaf"),
				NULL),
		     0);
	cr_expect_str_eq(place("ann", "made", 0), "root.leaf");
}

Test(placement, other_rejections)
{
	cr_assert_eq(load_rules(RULE("primaryGroup"), NULL), 0);
	expect_rejection(place("ann", NULL, 0), "no group");
	must_load(QUEUE("a", TAG(schedulingPolicy, "drf")), NULL);
	expect_rejection(place("ann", "a", 0), "its policy");
	must_load(QUEUE("root", TAG(schedulingPolicy, "fair"))
			  TAG(defaultQueueSchedulingPolicy, "drf"),
		  NULL);
	expect_rejection(place("ann", NULL, 0), "its policy");
	cr_expect_eq(lm_hadoop_place(files, sched, NULL,
				     (char[LM_MAX_NAME]){ 0 }, NULL),
		     -EINVAL);
}

Test(placement, bad_lists_are_refused)
{
	static const char *const rows[][2] = {
		{ "", "is empty" },
		{ "<!-- -->", "is empty" },
		{ "<rule/>", "needs a name" },
		{ RULE("User"), "did you mean 'user'" },
		{ RULE("lottery"), "no rule is named" },
		{ RULE("specified"), "get past the last" },
		{ IF_DECLARED("default"), "get past the last" },
		{ RULE("user") RULE("default"), "never be reached" },
		{ RULE("reject") RULE("default"), "never be reached" },
		{ AROUND("nestedUserQueue", TO("teams")) RULE("default"),
		  "never be reached" },
		{ RULE("nestedUserQueue"), "needs a rule inside" },
		{ AROUND("nestedUserQueue", RULE("user")), "cannot be inside" },
		{ AROUND("user", RULE("reject")), "cannot be inside" },
		{ AROUND("default", RULE("user")), "cannot be inside" },
	};

	for_each_row(row, rows) {
		int result = load_rules((*row)[0], NULL);

		expect_refusal(result, "a.xml:2: ");
		expect_refusal(result, (*row)[1]);
	}
}

Test(placement, rules_that_cannot_work_draw_a_warning)
{
	static const char *const rows[][2] = {
		{ TO("teams"), "rejects all that reach it" },
		{ TO("a."), "counts as root.default" },
		{ AROUND("user", TO("leaf")), "root.leaf is a leaf" },
		{ IF_DECLARED("default") RULE("user"), "is not declared" },
		{ "<rule name='user' create='yes'/>" RULE("user"), "as false" },
		{ "<rule name='user' queue='x'/>", "attribute queue" },
		{ "<rules/>", "did you mean <rule>" },
		{ RULE("user") RULE("default"), "never be reached" },
	};

	for_each_row(row, rows) {
		cr_assert_eq(load_rules((*row)[0],
					FAIR("no-terminal-rule.check", "true")),
			     0, "%s", error.text);
		expect_warning(2, (*row)[1]);
	}
}
