/* SPDX-License-Identifier: Apache-2.0 */
/* The reader of FairScheduler's allocation file. */
#ifndef CORE_HADOOP_FAIR_FAIR_H
#define CORE_HADOOP_FAIR_FAIR_H

#include "core/hadoop/conf.h"

/* field.c */
int lm_field_named(const char *name);
void lm_field_guess(struct lm_guess *guess);
int lm_field_read(struct lm_loader *ld, const struct lm_xml *element,
		  enum lm_field field, struct lm_declared *q);
int lm_field_text(struct lm_loader *ld, const struct lm_xml *element);
int lm_field_count(struct lm_loader *ld, const struct lm_xml *element,
		   int64_t *count);
void lm_field_replaced(struct lm_loader *ld, const struct lm_xml *old,
		       const struct lm_xml *by);
void lm_field_counts_as(struct lm_loader *ld, const struct lm_xml *element,
			const char *outcome);

static inline const char *lm_field_value(const struct lm_xml *element)
{
	return lm_text_trim(element->text);
}

/* field_size.c */
int lm_field_min(struct lm_loader *ld, const struct lm_xml *element,
		 struct lm_declared *q);
int lm_field_max(struct lm_loader *ld, const struct lm_xml *element,
		 struct lm_bound *max);
int lm_field_max_container(struct lm_loader *ld, const struct lm_xml *element,
			   struct lm_res *max);

/* queue.c */
bool lm_queue_is_element(const struct lm_xml *element);
int lm_queues_read(struct lm_loader *ld, const struct lm_xml *allocations);
int lm_queues_finish(struct lm_loader *ld);
const char *lm_policy_clash(uint32_t parent, uint32_t child, bool is_parent);

/* allocations.c. @root may be NULL. */
int lm_allocations_read(struct lm_loader *ld, const struct lm_xml *root);
bool lm_allocations_knows(const char *name);
void lm_allocations_guess(struct lm_guess *guess);

/* advice.c */
void lm_advise_ignored(struct lm_loader *ld, const struct lm_xml *element);
void lm_advise_attrs(struct lm_loader *ld, const struct lm_xml *element,
		     const char *known, const char *also_known);
void lm_advise_queues(struct lm_loader *ld);

/* rules.c. @policy may be NULL. */
int lm_rules_read(struct lm_loader *ld, const struct lm_xml *policy);

/* place.c */
int lm_rules_place(const struct lm_hadoop *h, struct lm_sched *s,
		   const struct lm_submission *submission,
		   char queue[LM_MAX_NAME], struct lm_error *err);

#endif
