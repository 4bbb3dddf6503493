/* SPDX-License-Identifier: Apache-2.0 */
/* Files in Hadoop's <configuration> format, such as yarn-site.xml. */
#ifndef CORE_HADOOP_PROPERTY_PROPERTY_H
#define CORE_HADOOP_PROPERTY_PROPERTY_H

#include "core/hadoop/conf.h"

#define LM_SCHEDULER "yarn.scheduler."
#define LM_FAIR	     LM_SCHEDULER "fair."
#define LM_CAPACITY  LM_SCHEDULER "capacity."
#define LM_OURS	     LM_SCHEDULER "leftmost."
#define LM_HEARTBEAT "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
#define LM_MONITOR   "yarn.resourcemanager.monitor.capacity.preemption."
#define LM_CLASS     "yarn.resourcemanager.scheduler.class"

#define LM_MAX_VALUE 4096 /* bytes of one that has a variable, with the NUL */

/* Adds the properties of a file and of those that it includes. */
int lm_properties_read(struct lm_loader *ld, const char *path);
int lm_properties_add(struct lm_loader *ld, const struct lm_xml *root);

/*
 * Where @name leads: a path or a "file:" URL, taken from @ld->anchor's folder
 * if it is relative. NULL if that is no regular file on this machine.
 */
const char *lm_properties_locate(struct lm_loader *ld, const char *name);

/* Adds it, with no value, if it is new. NULL if memory ran out. */
struct lm_property *lm_property_get(struct lm_loader *ld, const char *name);

/* NULL if it has no value. */
struct lm_property *lm_property_find(struct lm_loader *ld, const char *name);

/*
 * Each gives the value, trimmed and with ${variables} replaced; NULL or @unset
 * stands for none. A bad value counts as none, and sets @ld->failed.
 */
const char *lm_property_text(struct lm_loader *ld, const char *name);
bool lm_property_bool(struct lm_loader *ld, const char *name, bool unset);
int64_t lm_property_int(struct lm_loader *ld, const char *name, int64_t unset);
int64_t lm_property_long(struct lm_loader *ld, const char *name, int64_t unset);
double lm_property_real(struct lm_loader *ld, const char *name, double unset);

/* Return: NULL, or what is wrong. An unknown variable stays as it is. */
const char *lm_variables_expand(struct lm_loader *ld, const char *written,
				char text[LM_MAX_VALUE]);

/* Unsets, with a warning, the settings whose value only Hadoop can know. */
void lm_variables_drop_unknown(struct lm_loader *ld);

/* A copy of the value, to be cut up with lm_text_next(). */
char *lm_property_list(struct lm_loader *ld, const char *name);

/* Warns with "@name @remark", if the property is set. */
__printf(3) void lm_property_caution(struct lm_loader *ld, const char *name,
				     const char *format, ...);

/* Fails the load with "@name @cause". The property must exist. */
__printf(3) void lm_property_bad(struct lm_loader *ld, const char *name,
				 const char *format, ...);

/* Warns, if the property is set. */
void lm_property_ignored(struct lm_loader *ld, const char *name,
			 const char *why);

#endif
