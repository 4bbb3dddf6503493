// SPDX-License-Identifier: Apache-2.0
/* Writes Documentation/reference/knobs.md from the knobs' own rows. */
#include <errno.h>
#include <fnmatch.h>
#include <leftmost/leftmost.h>
#include <stdio.h>
#include <string.h>

#define ROOT_PREFIX "queue.root."

static const char preface[] =
	"# Knobs\n\n"
	"<!-- \"make docs\" generates this page from the rows in core/ and from tools/docs/knobs.c. -->\n\n"
	"Every knob can change while the scheduler runs. [Configuration](configuration.md) says how to set one,\n"
	"and [Tuning](tuning.md) leads from a symptom to its knob. Hadoop's files may change the defaults below.\n\n"
	"A knob that works *everywhere* works in the library, in the daemon, in the simulator, under FairScheduler\n"
	"and under CapacityScheduler. *Hadoop* means the last two. A *part* is a number from 0 to 1.\n"
	"`NAME` is a queue's full name, such as `root.etl`, and `LABEL` is a [node label](partitions.md).\n";

/* Each list ends with an empty row. The first pattern that matches a name counts. */
struct rule {
	const char *pattern;
	const char *text;
};

static const struct rule sections[] = {
	{ "queue.*", "Queues" },
	{ "partition.*", "Queues on labelled nodes" },
	{ "sched.*", "Scheduling" },
	{ "locality.*", "Data locality" },
	{ "reserve.*", "Reservations" },
	{ "preempt.*", "Preemption" },
	{ "deadline.*", "The deadline policy" },
	{ "gang.*", "Gangs" },
	{ "phase.*", "Phases" },
	{ "plan.*", "The planner" },
	{ "overcommit.*", "Overcommit" },
	{ "usage.*", "Saturated nodes" },
	{ "health.*", "Sick nodes" },
	{ 0 },
};

#define IF_USE_IS_KNOWN "wherever nodes report their use, as in Hadoop"

/* Where a knob has an effect. That depends on what each host passes to the core. */
static const struct rule hosts[] = {
	{ "partition.*.default", "not in Hadoop, which has its own default" },
	{ "partition.*.access",
	  "not under FairScheduler; it cannot open what CapacityScheduler closes" },
	{ "partition.*", "not under FairScheduler" },
	{ "queue.*.max_running_apps",
	  "everywhere; in Hadoop the file's limit holds too" },
	{ "sched.update_interval_ms",
	  "everywhere; in Hadoop, 0 does not stop the passes" },
	{ "sched.grant_on_ask",
	  "everywhere; a host of the library or the daemon must ask for it" },
	{ "locality.replica_hosts", "nowhere" },
	{ "phase.patience_ms",
	  "everywhere; under CapacityScheduler only for gangs" },
	{ "phase.*", "not in Hadoop" },
	{ "queue.*.overcommit", IF_USE_IS_KNOWN },
	{ "overcommit.*", IF_USE_IS_KNOWN },
	{ "usage.*", IF_USE_IS_KNOWN },
	{ "health.*", "wherever failures are reported, as in Hadoop" },
	{ 0, "everywhere" },
};

static const struct rule *match(const struct rule *rule, const char *name)
{
	while (rule->pattern && fnmatch(rule->pattern, name, 0))
		rule++;
	return rule;
}

/* Prints the knob if it belongs to the section @ctx. */
static int print_row(void *ctx, const struct lm_knob_info *knob)
{
	const struct rule *section = match(sections, knob->name);
	const char *queue = strstr(knob->name, ROOT_PREFIX);

	if (!section->pattern) {
		fprintf(stderr, "%s has no section in %s\n", knob->name,
			__FILE__);
		return -ENOENT;
	}
	if (section != ctx)
		return 0;
	return printf("| `%.*s%s%s` | %s | %s | %s%s%s%s | %s |\n",
		      queue ? (int)(queue - knob->name) : 0, knob->name,
		      queue ? "queue.NAME." : "",
		      queue ? queue + strlen(ROOT_PREFIX) : knob->name,
		      knob->default_value, knob->help, knob->bounds,
		      *knob->unit ? " (" : "", knob->unit,
		      *knob->unit ? ")" : "",
		      match(hosts, knob->name)->text) < 0;
}

int main(void)
{
	struct lm_sched *s;
	int err = lm_sched_create(NULL, &s);

	if (err)
		return 1;
	fputs(preface, stdout);
	err = lm_partition_define(s, "LABEL", 0, NULL);
	for (const struct rule *at = sections; !err && at->pattern; at++) {
		printf("\n## %s\n\n"
		       "| knob | default | meaning | bounds | where it works |\n"
		       "| --- | --- | --- | --- | --- |\n",
		       at->text);
		err = lm_knob_walk(s, print_row, (void *)at);
	}
	lm_sched_destroy(s);
	return err || fflush(stdout);
}
