// SPDX-License-Identifier: Apache-2.0
/* Writes Documentation/knobs.md from the knobs' own rows. */
#include <leftmost/leftmost.h>
#include <stdio.h>
#include <string.h>

#define ROOT_PREFIX "queue.root."

static const char preface[] =
	"# Knobs\n\n"
	"<!-- \"make docs\" generates this page from the rows in core/. -->\n\n"
	"Every knob can change while the scheduler runs. If one is set in several ways,\n"
	"[configuration.md](configuration.md#who-decides-a-setting) says which wins.\n\n"
	"A *part* is a number from 0 to 1. A switch also takes `true` and `false`.\n"
	"`NAME` is a queue's full name, such as `root.etl`; the queue need not exist yet.\n"
	"`LABEL` is a [partition](partitions.md).\n"
	"[tuning.md](tuning.md) goes from a symptom to its knob.\n\n"
	"| knob | default | unit | bounds | meaning |\n"
	"| --- | --- | --- | --- | --- |\n";

static int print_row(void *ctx, const struct lm_knob_info *knob)
{
	const char *queue = strstr(knob->name, ROOT_PREFIX);

	(void)ctx;
	return printf("| `%.*s%s%s` | %s | %s | %s | %s |\n",
		      queue ? (int)(queue - knob->name) : 0, knob->name,
		      queue ? "queue.NAME." : "",
		      queue ? queue + strlen(ROOT_PREFIX) : knob->name,
		      knob->default_value, knob->unit, knob->bounds,
		      knob->help) < 0;
}

int main(void)
{
	struct lm_sched *s;
	int err = lm_sched_create(NULL, &s);

	if (err)
		return 1;
	fputs(preface, stdout);
	err = lm_partition_define(s, "LABEL", 0, NULL) ?:
		      lm_knob_walk(s, print_row, NULL);
	lm_sched_destroy(s);
	return err || fflush(stdout);
}
