// SPDX-License-Identifier: Apache-2.0
/* What nodes really use, and the extra room that comes of it. */
#include "tools/yarn/jni/host.h"

NATIVE(void, reportUse, jint node, jlong memory_mb, jdouble cpu,
       jdouble machine_memory, jdouble machine_cpu)
{
	struct lm_use use = LM_INIT(lm_use, .memory_mb = memory_mb, .cpu = cpu,
				    .machine_memory = machine_memory,
				    .machine_cpu = machine_cpu);

	check(env, "lm_node_report_use",
	      lm_node_report_use(sched_of(env, self), node, &use), NULL);
}

NATIVE(void, extraRoom, jint node, jlongArray out)
{
	struct lm_node_usage usage = LM_INIT(lm_node_usage, .cpu = 0);

	if (!check(env, "lm_node_usage",
		   lm_node_usage(sched_of(env, self), node, &usage), NULL))
		words_to_java(env, out, 0, &usage.extra, sizeof(usage.extra));
}
