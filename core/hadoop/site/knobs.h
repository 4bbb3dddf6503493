/* SPDX-License-Identifier: Apache-2.0 */
/* Turning Hadoop's properties into knobs. */
#ifndef CORE_HADOOP_SITE_KNOBS_H
#define CORE_HADOOP_SITE_KNOBS_H

#include "core/hadoop/property/property.h"

/*
 * Sets @knob on behalf of @property, unless yarn.scheduler.leftmost.@knob does.
 * Hadoop takes any number, so one that the knob would refuse is clamped.
 */
void lm_site_knob(struct lm_loader *ld, const char *property, const char *knob,
		  double value);

/* The same, but leaves the knob at its default unless @property is there. */
void lm_site_knob_if(struct lm_loader *ld, const char *property,
		     const char *knob, double value);

/* Sets queue.@queue.@knob, unless yarn.scheduler.leftmost.* does. */
void lm_site_queue_knob(struct lm_loader *ld, const char *queue,
			const char *knob, const char *value);

void lm_fair_read_knobs(struct lm_loader *ld);
void lm_capacity_read_knobs(struct lm_loader *ld);

#endif
