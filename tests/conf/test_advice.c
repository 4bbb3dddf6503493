// SPDX-License-Identifier: Apache-2.0
/* Warnings about allocation files that load. */
#include "tests/conf/fixture.h"

#define MINIMUM	     TAG(minResources, "2048 mb, 2 vcores")
#define FAIR_TIMEOUT TAG(fairSharePreemptionTimeout, "60")
#define IN_A(body)   QUEUE("a", "\n" body)

SUITE(advice);

Test(advice, dead_preemption_settings_are_named_by_line)
{
	must_load(QUEUE("a",
			"\n" TAG(minSharePreemptionTimeout, "600") "\n" TAG(
				fairSharePreemptionThreshold, "1800")),
		  NULL);
	cr_expect_eq(opts_of("root.a")->fair_threshold, 1);
	cr_expect_eq(opts_of("root.a")->min_timeout_ms, 600000);
	expect_warning(2, "the queue has no <minResources>");
	expect_warning(3, "seconds belong in <fairSharePreemptionTimeout>");
	expect_warning(3, "does nothing without");
}

Test(advice, each_trap_says_what_will_happen)
{
	static const char *const rows[][2] = {
		{ IN_A(TAG(maxResources, "1,024 mb, 2 vcores")),
		  "counts as 24 mb, 2 vcores" },
		{ IN_A(TAG(maxResources, "1024 mb, 0 vcores")), "no vcores" },
		{ IN_A(TAG(maxResources, "vcores=1") MINIMUM),
		  "raised to match" },
		{ IN_A(TAG(maxResources, "memory-mb=1024")),
		  "does not name vcores" },
		{ IN_A(TAG(maxChildResources, "5%")), "the queue is a leaf" },
		{ IN_A(TAG(userMaxAppsDefault, "5")),
		  "belongs directly inside <allocations>" },
		{ IN_A(TAG(Weight, "5")), "did you mean <weight>" },
		{ IN_A(TAG(maxRuningAps, "5")),
		  "did you mean <maxRunningApps>" },
		{ IN_A(TAG(minShare, "5")), "did you mean <minResources>" },
		{ IN_A(TAG(colour, "red")), "<colour> is unknown" },
		{ IN_A("<rule/>"), "belongs inside <queuePlacementPolicy>" },
		{ IN_A(TAG(maxRunningApps, "-1")), "nothing will run" },
		{ IN_A(TAG(maxAMShare, "50")), "not a percentage" },
		{ IN_A(TAG(maxAMShare, "-2")), "only -1" },
		{ IN_A(TAG(weight, "-1")), "counts as 0" },
		{ IN_A(TAG(weight, "Infinity")), "counts as 1e+" },
		{ IN_A(TAG(weight, "1<b/>")), "as far as the first markup" },
		{ IN_A(TAG(fairSharePreemptionTimeout, "-1")), "at once" },
		{ IN_A(TAG(fairSharePreemptionTimeout, "9223372036854775807")),
		  "counts as never" },
		{ IN_A(TAG(fairSharePreemptionThreshold, "-1")),
		  "counts as 0" },
		{ IN_A(TAG(allowPreemptionFrom, "yes")), "counts as false" },
		{ QUEUE("p", TAG(allowPreemptionFrom, "false")
				     IN_A(TAG(allowPreemptionFrom, "true"))),
		  "on an ancestor wins" },
		{ IN_A(TAG(aclSubmitApps, "ann")),
		  "everyone may submit to root" },
		{ IN_A(TAG(aclSubmitApps, "ann, bo")), "are groups" },
		{ QUEUE("root", "\n" TAG(aclSubmitApps, " ")),
		  "may administer" },
		{ QUEUE("root", "\n" TAG(weight, "2")), "no siblings" },
		{ QUEUE("root", "\n" TAG(maxAMShare, "1")), "ShareDefault" },
		{ "\n" TAG(maxRunningApps, "5"), "mean <queueMaxAppsDefault>" },
		{ "\n" TAG(queueMaxAppsDefault, "5"),
		  "caps the whole cluster" },
		{ "\n" TAG(defaultMinSharePreemptionTimeout, "5"),
		  "no queue in it" },
		{ "\n<xi:include href='b.xml'/>", "cannot include another" },
		{ "\n<queue name='a' weight='2'/>", "write it as an element" },
		{ "\n<queue name='a' type='Parent'/>", "type=\"parent\"" },
		{ "\n<user/>", "without a name" },
		{ "\n<user name='ann '/>", "spaces" },
		{ "<user name='u'>\n" TAG(maxRunningJobs, "1") "</user>",
		  "did you mean <maxRunningApps>" },
		{ "<user name='u'>\n" QUEUE("a", "") "</user>",
		  "inside <user>" },
	};

	for_each_row(row, rows) {
		must_load((*row)[0], NULL);
		expect_warning(2, (*row)[1]);
	}
}

Test(advice, settings_that_work_draw_no_warning)
{
	must_load(QUEUE("root",
			TAG(aclSubmitApps,
			    " ") TAG(aclAdministerApps,
				     "yarn") TAG(minSharePreemptionTimeout, "5")
				TAG(fairSharePreemptionThreshold, "0.9") QUEUE(
					"a", MINIMUM FAIR_TIMEOUT TAG(
						     aclSubmitApps, "ann"))
					QUEUE("b", TAG(aclSubmitApps, "* "))),
		  FAIR("preemption", "true"));
	expect_no_warning();
}

Test(advice, timeouts_do_nothing_while_preemption_is_off)
{
	must_load(IN_A(FAIR_TIMEOUT), "");
	expect_warning(2, "yarn.scheduler.fair.preemption is not true");
	must_load(IN_A(FAIR_TIMEOUT),
		  PROP("yarn.scheduler.leftmost.preempt.enabled", "1"));
	expect_no_warning();
}
