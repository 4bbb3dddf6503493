// SPDX-License-Identifier: Apache-2.0
/* The logs that --events and --notices write. */
#include <inttypes.h>
#include <string.h>

#include "tools/report/table.h"
#include "tools/sim/sim.h"

static const char *const localities[] = {
	[LM_NODE_LOCAL] = "node",
	[LM_RACK_LOCAL] = "rack",
	[LM_OFF_RACK] = "off",
	[LM_NO_PREFERENCE] = "any",
};

void events_begin(const struct sim *sim)
{
	if (sim->events)
		fputs("time_ms,event,job,queue,container,kind,node,memory_mb,vcores,locality\n",
		      sim->events);
	if (sim->notices)
		fputs("time_ms,notice,job,container,node,for,cause\n",
		      sim->notices);
}

static void write_text(FILE *out, const char *text)
{
	table_write_csv_text(out, text);
	putc_unlocked(',', out);
}

void events_write(const struct sim *sim, const char *event,
		  const struct container *c)
{
	FILE *out = sim->events;

	if (!out)
		return;
	fprintf(out, "%" PRId64 ",%s,", sim->now_ms, event);
	write_text(out, c->job->spec->id);
	write_text(out, c->job->queue);
	fprintf(out, "%" PRIu64 ",%s,", c->serial,
		c->work.task == MASTER_ITSELF ? "am" : "task");
	write_text(out, sim->trace->hosts[node_spec(sim, c->node)->host].name);
	fprintf(out, "%" PRId64 ",%" PRId64 ",%s\n", c->held.v[LM_MEMORY_MB],
		c->held.v[LM_VCORES], localities[c->work.locality]);
}

void events_write_notice(const struct sim *sim, const struct lm_notice *notice,
			 const struct lm_notice_ext *ext,
			 const struct container *c)
{
	static const char *const names[] = {
		[LM_NOTICE_WARN] = "warn",
		[LM_NOTICE_KILL] = "kill",
		[LM_NOTICE_SPARED] = "spared",
		[LM_NOTICE_GANG_BROKEN] = "gang_broken",
		[LM_NOTICE_GANG_REFUSED] = "gang_refused",
		[LM_NOTICE_GANG_INCOMPLETE] = "gang_incomplete",
		[LM_NOTICE_GANG_DISBANDED] = "gang_disbanded",
		[LM_NOTICE_GANG_TIMED_OUT] = "gang_timed_out",
	};
	const struct trace *t = sim->trace;
	FILE *out = sim->notices;

	if (!out || notice->type >= ARRAY_SIZE(names))
		return;
	fprintf(out, "%" PRId64 ",%s,", sim->now_ms, names[notice->type]);
	write_text(out, t->jobs[notice->app - 1].id);
	if (c)
		fprintf(out, "%" PRIu64, c->serial);
	putc(',', out);
	write_text(out, notice->node ?
				t->hosts[t->nodes[notice->node - 1].host].name :
				"");
	write_text(out,
		   ext->beneficiary ? t->jobs[ext->beneficiary - 1].id : "");
	fprintf(out, "%s\n", lm_cause_name((int)ext->cause));
}
