// SPDX-License-Identifier: Apache-2.0
/*
 * Turns yarn-site.xml's properties into knobs. Each is checked against the core's
 * bounds here, where the property's line is still known.
 */
#include <math.h>
#include <stdio.h>

#include "core/hadoop/site/knobs.h"

#define MAX_OWN_KNOBS	 4096
#define USUAL_SILENCE_MS 10000
#define MISSED_BEATS	 5

/* The Hadoop adapter's own settings, which share the knobs' prefix. */
static const char *const not_knobs[] = {
	"audit-interval-ms", "enabled",	  "fallback",
	"library",	     "record",	  "socket",
	"socket-group",	     "state-dir", "sysctl-file",
};

/* The property yarn.scheduler.leftmost.@knob, which outranks Hadoop's own. */
static const char *own_property(struct lm_loader *ld, const char *knob)
{
	const struct lm_property *p;
	char name[2 * LM_MAX_NAME];

	snprintf(name, sizeof(name), LM_OURS "%s", knob);
	p = lm_property_find(ld, name);
	return p ? p->name : NULL;
}

static void add(struct lm_loader *ld, const char *name, const char *value)
{
	struct lm_hadoop *h = ld->h;
	struct lm_setting *setting =
		lm_store_append(&h->store, &h->config.knobs,
				&h->config.nr_knobs, sizeof(*setting));

	if (setting) {
		setting->name = lm_store_copy(&h->store, name);
		setting->value = lm_store_copy(&h->store, value);
	}
	if (!setting || !setting->name || !setting->value)
		ld->failed = -ENOMEM;
	if (lm_text_is(name, "preempt.enabled"))
		ld->preempts = !lm_text_is(value, "0") &&
			       strcasecmp(value, "false") != 0;
}

void lm_site_queue_knob(struct lm_loader *ld, const char *queue,
			const char *knob, const char *value)
{
	char name[LM_MAX_NAME + 64];

	snprintf(name, sizeof(name), "queue.%s.%s", queue, knob);
	if (!own_property(ld, name))
		add(ld, name, value);
}

void lm_site_knob(struct lm_loader *ld, const char *property, const char *knob,
		  double value)
{
	const struct lm_property *p = lm_property_find(ld, property);
	char text[LM_MAX_KNOB_VALUE];
	double min = 0, max = 1;

	if (ld->failed || own_property(ld, knob))
		return;
	ld->failed = lm_knob_range(knob, &min, &max);
	snprintf(text, sizeof(text), "%.15g",
		 fmin(fmax(value, min), max) + 0.0);
	if (p && (value < min || value > max))
		lm_caution(ld, p->at, "%s is out of range, so %s will be %s",
			   property, knob, text);
	add(ld, knob, text);
}

void lm_site_knob_if(struct lm_loader *ld, const char *property,
		     const char *knob, double value)
{
	if (lm_property_find(ld, property))
		lm_site_knob(ld, property, knob, value);
}

/* What any YARN cluster needs, whatever its properties say. */
static void set_yarn_defaults(struct lm_loader *ld)
{
	int64_t interval = lm_property_long(ld, LM_HEARTBEAT, 1000);

	if (!own_property(ld, "sched.slow_masters"))
		add(ld, "sched.slow_masters", "1");
	/* A node is silent only once it has missed several heartbeats. */
	if (interval > USUAL_SILENCE_MS / MISSED_BEATS)
		lm_site_knob(ld, LM_HEARTBEAT, "sched.silence_ms",
			     (double)MISSED_BEATS * interval);
}

static const char *knob_of(const struct lm_property *p)
{
	const char *knob = p->value ? lm_text_after(p->name, LM_OURS) : NULL;

	for (size_t i = 0; knob && i < ARRAY_SIZE(not_knobs); i++) {
		const char *rest = lm_text_after(knob, not_knobs[i]);

		if (rest && (!*rest || *rest == '.'))
			return NULL;
	}
	return knob;
}

static void read_own(struct lm_loader *ld, const struct lm_property *p)
{
	struct lm_setting setting = { knob_of(p),
				      lm_property_text(ld, p->name) };
	struct lm_error cause;
	int err;

	if (!setting.name || !setting.value)
		return;
	err = lm_knobs_check(NULL, &setting, 1, NULL, &cause);
	if (!err)
		add(ld, setting.name, setting.value);
	else if (err == -ENOMEM)
		ld->failed = err;
	else
		lm_property_bad(ld, p->name, "is wrong: %s", cause.text);
}

int lm_site_read_knobs(struct lm_loader *ld)
{
	const struct lm_property *p;
	size_t nr = 0;

	for (p = ld->properties; p; p = p->next) {
		if (knob_of(p) && ++nr > MAX_OWN_KNOBS)
			return lm_too_big(ld, p->at, MAX_OWN_KNOBS, "knobs");
	}
	if (ld->is_yarn)
		set_yarn_defaults(ld);
	if (ld->h->scheduler == LM_HADOOP_FAIR)
		lm_fair_read_knobs(ld);
	else
		lm_capacity_read_knobs(ld);
	for (p = ld->properties; p; p = p->next) {
		if (knob_of(p))
			read_own(ld, p);
	}
	return ld->failed;
}
