// SPDX-License-Identifier: Apache-2.0
/* The log that --events writes. */
#include <inttypes.h>
#include <string.h>

#include "tools/sim/sim.h"

static const char *const localities[] = {
	[LM_NODE_LOCAL] = "node",
	[LM_RACK_LOCAL] = "rack",
	[LM_OFF_RACK] = "off",
	[LM_NO_PREFERENCE] = "any",
};

void events_begin(FILE *out)
{
	fputs("time_ms,event,job,queue,container,kind,node,memory_mb,vcores,locality\n",
	      out);
}

/* Whether a spreadsheet would run it. A signed number is harmless. */
static bool is_formula(const char *text)
{
	if (*text == '+' || *text == '-')
		return text[1 + strspn(text + 1, "0123456789")];
	return *text == '=' || *text == '@';
}

static void write_text(FILE *out, const char *text)
{
	if (!is_formula(text) && !strpbrk(text, "\",\r\n")) {
		fputs_unlocked(text, out);
	} else {
		fputs_unlocked(is_formula(text) ? "\"'" : "\"", out);
		for (; *text; text++) {
			if (*text == '"')
				putc_unlocked('"', out);
			putc_unlocked(*text, out);
		}
		putc_unlocked('"', out);
	}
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
