/* SPDX-License-Identifier: Apache-2.0 */
/* The reader of capacity-scheduler.xml. */
#ifndef CORE_HADOOP_CAPACITY_CAPACITY_H
#define CORE_HADOOP_CAPACITY_CAPACITY_H

#include "core/hadoop/property/property.h"

#define LM_AUTO_V1	  "auto-create-child-queue."
#define LM_AUTO_V2	  "auto-queue-creation-v2."
#define LM_LABELS	  "accessible-node-labels"
#define LM_MONITOR_ENABLE "yarn.resourcemanager.scheduler.monitor.enable"
#define LM_ONLY_HADOOP \
	"is not honoured by the simulator or the daemon, which have no such feature"

#define LM_MAX_LABELS 256

/* Room for any property's name that is built from a queue's and a label's. */
#define LM_MAX_KEY (2 * LM_MAX_NAME + 128)

enum lm_amount_kind {
	LM_AMOUNT_UNSET,
	LM_AMOUNT_PERCENT,
	LM_AMOUNT_WEIGHT,
	LM_AMOUNT_ABSOLUTE,
};

/**
 * struct lm_amount - a capacity or a maximum capacity, as written
 * @key:  The property, or NULL if there is none.
 * @kind: An enum lm_amount_kind for each resource. Memory's stands for the whole
 *        wherever one is needed.
 */
struct lm_amount {
	const char *key;
	uint8_t kind[LM_MAX_RESOURCES];
	double value[LM_MAX_RESOURCES];
};

struct lm_labels {
	const char **at;
	size_t nr;
};

struct lm_user_weight {
	const char *user;
	const char *key;
	double weight;
};

/* Which children a parent makes on demand: leaves (v1), or subtrees (v2). */
enum lm_creation { LM_CREATES_NONE, LM_CREATES_V1, LM_CREATES_V2 };

/**
 * struct lm_capacity_queue - what struct lm_declared lacks for such a queue
 * @prefixes:    Of its properties' names; the first that has one wins. A
 *               declared queue has one prefix, and a template may have many.
 * @template:    Stands for each child that is made on demand, or NULL.
 * @max_depth:   How far below it a queue may be made on demand.
 * @facts:       What Hadoop would make of it, as far as the files alone can tell.
 * @max_amounts: Its maximum in absolute resources, own or inherited, if any.
 * @labels:      Those for which it has properties. Root has those of every queue.
 * @access:      The property that lists the labels that it may use; NULL if all.
 * @weights:     The users' weights that it sets itself.
 * @weighed:     Has their users.
 * @worst:       The highest of them, or infinity if one is negative.
 * @by_priority: Its children are ordered by priority-utilization.
 *
 * Only @creation and @max_depth are valid after the load.
 */
struct lm_capacity_queue {
	const char **prefixes;
	size_t nr_prefixes;
	struct lm_declared **children;
	size_t nr_children;
	struct lm_declared *template;
	enum lm_creation creation;
	int64_t max_depth;
	int64_t priority;
	struct lm_amount capacity;
	struct lm_amount maximum;
	struct lm_hadoop_capacity facts;
	const struct lm_amount *max_amounts;
	struct lm_labels labels;
	const char *access;
	struct lm_user_weight *weights;
	size_t nr_weights;
	struct lm_catalog weighed;
	double worst;
	bool stopped;
	bool by_priority;
};

/**
 * struct lm_capacity - a load of capacity-scheduler.xml in progress
 * @dominant:     The calculator counts every resource, and not only memory.
 * @legacy:       Siblings may not mix the forms of capacity.
 * @nr_resources: How many of them count.
 * @listed:       The labels that some queue lists as accessible.
 */
struct lm_capacity {
	struct lm_loader *ld;
	bool dominant;
	bool legacy;
	int nr_resources;
	struct lm_labels listed;
};

enum lm_match { LM_MATCH_ALL, LM_MATCH_USER, LM_MATCH_GROUP, LM_MATCH_NAME };

enum lm_action {
	LM_ACTION_SKIP,
	LM_ACTION_PLACE,
	LM_ACTION_DEFAULT, /* place in the default queue, or else reject */
	LM_ACTION_REJECT,
	LM_ACTION_SET_DEFAULT,
};

/**
 * struct lm_mapping - one placement rule
 * @subject:  The user, group or application's name that it matches.
 * @path:     The queue, some of whose parts may be variables such as %user.
 * @fallback: What happens if @path is no leaf and cannot be made one.
 */
struct lm_mapping {
	enum lm_match match;
	const char *subject;
	enum lm_action action;
	const char *path;
	bool create;
	enum lm_action fallback;
	const char *text;
};

/**
 * struct lm_mappings - all that CapacityScheduler's placement needs
 * @override: The rules apply even to an application that names a queue.
 * @by_short: Each struct lm_short_name.
 */
struct lm_mappings {
	struct lm_mapping *at;
	size_t nr;
	bool override;
	struct lm_catalog by_short;
};

/* The queue whose name ends in some word; NULL if several do. */
struct lm_short_name {
	const struct lm_declared *queue;
};

static inline bool lm_capacity_is_template(const struct lm_declared *q)
{
	return q->parent && q->parent->capacity->template == q;
}

/* capacity.c */
int lm_capacity_read(struct lm_loader *ld);
struct lm_declared *lm_capacity_owner(struct lm_loader *ld, const char *name,
				      const char **rest);
void lm_capacity_add_label(struct lm_loader *ld, const struct lm_property *p,
			   struct lm_labels *labels, const char *label,
			   size_t len);

/* label.c */
const char *lm_capacity_label_key(struct lm_loader *ld,
				  const struct lm_declared *q,
				  const char *label, const char *setting);
void lm_capacity_read_labels(struct lm_capacity *c, struct lm_declared *q);

/* Appends each queue's entries for the labels to the configuration. */
int lm_capacity_publish_labels(struct lm_capacity *c);

/* queue.c */
const char *lm_capacity_key(struct lm_loader *ld, const struct lm_declared *q,
			    const char *setting);
const char *lm_capacity_key_or(struct lm_loader *ld,
			       const struct lm_declared *q, const char *setting,
			       const char *global);
const char *lm_capacity_exact(struct lm_loader *ld, const char *key);
void lm_capacity_read_queue(struct lm_capacity *c, struct lm_declared *q);
void lm_capacity_rank_children(struct lm_loader *ld,
			       const struct lm_capacity_queue *parent);

/* users.c */
void lm_capacity_note_weight(struct lm_loader *ld, struct lm_declared *q,
			     const struct lm_property *p, const char *rest);
void lm_capacity_read_users(struct lm_loader *ld, struct lm_declared *q);

/* amount.c */
struct lm_amount lm_capacity_amount(struct lm_capacity *c, const char *key,
				    bool is_maximum);
void lm_capacity_read_size(struct lm_capacity *c, const char *key,
			   struct lm_res *size);

/* check.c */
void lm_capacity_check(struct lm_capacity *c, struct lm_declared *q);

/* share.c */
void lm_capacity_share(struct lm_capacity *c, struct lm_declared *parent);

/* mapping.c */
int lm_mappings_read(struct lm_loader *ld);
void lm_mapping_add(struct lm_loader *ld, const char *key,
		    struct lm_mapping mapping);

/* json.c */
void lm_mappings_read_json(struct lm_loader *ld);

/* place.c */
const struct lm_declared *lm_capacity_find(const struct lm_hadoop *h,
					   const char *name);
const char *lm_capacity_resolve(const struct lm_hadoop *h, const char *path,
				char full[LM_MAX_NAME]);
int lm_capacity_place(const struct lm_hadoop *h, struct lm_sched *s,
		      const struct lm_submission *submission,
		      char queue[LM_MAX_NAME], struct lm_error *err);

/* advice.c */
void lm_capacity_advise(struct lm_loader *ld);

#endif
