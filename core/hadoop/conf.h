/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The readers of Hadoop's files. They accept what Hadoop accepts, accidents
 * included, and warn where the result is not what the text suggests.
 *
 * One thread builds a struct lm_hadoop, and nothing changes it afterwards, so
 * there are no locks here.
 */
#ifndef CORE_HADOOP_CONF_H
#define CORE_HADOOP_CONF_H

#include <sys/param.h>

#include "core/hadoop/resource.h"
#include "core/hadoop/text/file.h"
#include "core/hadoop/text/store.h"
#include "core/hadoop/text/text.h"
#include "core/lib/util.h"

#define LM_MAX_WARNINGS 1000
#define LM_MAX_RULES	256

/* What an element can set in a queue. */
enum lm_field {
	LM_FIELD_WEIGHT,
	LM_FIELD_MIN,
	LM_FIELD_MAX,
	LM_FIELD_MAX_CHILD,
	LM_FIELD_MAX_CONTAINER,
	LM_FIELD_MAX_APPS,
	LM_FIELD_MASTER_SHARE,
	LM_FIELD_POLICY,
	LM_FIELD_MIN_TIMEOUT,
	LM_FIELD_FAIR_TIMEOUT,
	LM_FIELD_FAIR_THRESHOLD,
	LM_FIELD_PREEMPTABLE,
	LM_FIELD_SUBMIT_ACL,
	LM_FIELD_ADMIN_ACL,
	LM_NR_FIELDS,
};

/**
 * struct lm_declared - a queue of the allocation file
 * @next:          In the order of the file, so after its parent.
 * @dropped:       Its policy or an ancestor's is one that Hadoop does not allow
 *                 there, so it is never created.
 * @min_below:     A queue in its subtree has a minimum.
 * @timeout_below: A queue in its subtree preempts for its fair share.
 * @source:        The element that set each field; only while loading.
 * @capacity:      The rest of a queue of capacity-scheduler.xml, or NULL.
 */
struct lm_declared {
	struct lm_queue_opts opts;
	struct lm_hadoop_queue info;
	struct lm_declared *parent;
	struct lm_declared *next;
	bool dropped;
	bool min_below;
	bool timeout_below;
	const struct lm_xml *source[LM_NR_FIELDS];
	struct lm_capacity_queue *capacity;
};

enum lm_rule_kind {
	LM_RULE_SPECIFIED,
	LM_RULE_USER,
	LM_RULE_PRIMARY_GROUP,
	LM_RULE_SECONDARY_GROUP,
	LM_RULE_DEFAULT,
	LM_RULE_REJECT,
};

/**
 * struct lm_rule - one of FairScheduler's placement rules
 * @queue:  The full name that a default rule places in.
 * @parent: The inner rule, which chooses the queue below which this one places.
 */
struct lm_rule {
	enum lm_rule_kind kind;
	bool create;
	const char *queue;
	const struct lm_rule *parent;
	const char *text;
};

/**
 * struct lm_monitor - what CapacityScheduler's monitor means for each queue
 * @slack:  The part by which a queue may pass its guarantee and lose nothing.
 * @within: Applications of one leaf may take from each other.
 */
struct lm_monitor {
	int64_t interval_ms;
	double slack;
	bool within;
};

/**
 * struct lm_hadoop - the result of a load
 * @store:    Holds all that it points to.
 * @by_name:  Each struct lm_declared, by its full name.
 * @infos:    In step with @config.queues, as far as those have no partition.
 * @defaults: What a queue starts from, declared or not.
 * @mappings: CapacityScheduler's placement, in the place of @rules; or NULL.
 */
struct lm_hadoop {
	struct lm_store store;
	enum lm_hadoop_scheduler scheduler;
	struct lm_config config;
	struct lm_resource_names resources;
	struct lm_declared *root;
	struct lm_catalog by_name;
	struct lm_hadoop_queue *infos;
	struct lm_declared defaults;
	struct lm_rule rules[LM_MAX_RULES];
	size_t nr_rules;
	struct lm_mappings *mappings;
	struct lm_monitor monitor;
	const char *master_label;
	struct lm_warning warnings[LM_MAX_WARNINGS + 1];
	size_t nr_warnings;
};

/**
 * struct lm_property - one of yarn-site.xml's or capacity-scheduler.xml's
 * @value:  As written; NULL if it has none.
 * @text:   What lm_property_text() made of @value, once it has been asked.
 * @at:     The element that gave @value.
 * @padded: @text had blanks around it.
 * @used:   Some reader has asked for it.
 * @next:   In the order of the files.
 */
struct lm_property {
	const char *name;
	const char *value;
	const char *text;
	const struct lm_xml *at;
	bool padded;
	bool final;
	bool used;
	struct lm_property *next;
};

/**
 * struct lm_loader - a load in progress
 * @scratch: Holds what the result does not need.
 * @err:     Never NULL.
 * @failed:  An error from a step that returns none, such as a warning or the
 *           reading of a property. The first one fails the load.
 * @site:    The path of yarn-site.xml, or of a file that stands in for it; or NULL.
 * @anchor:  A file from whose folder relative paths start.
 * @is_yarn: The settings are a whole cluster's, not only those of its queues.
 * @preempts: The knobs turn preemption on.
 * @largest: The largest container that yarn-site.xml allows.
 * @last:    The end of the list that starts at @h->root.
 */
struct lm_loader {
	struct lm_hadoop *h;
	struct lm_store scratch;
	struct lm_error *err;
	int failed;
	size_t nr_bytes;
	size_t nr_elements;
	size_t nr_includes;
	const char *site;
	const char *anchor;
	bool is_yarn;
	bool preempts;
	struct lm_res largest;
	struct lm_catalog properties_by_name;
	struct lm_property *properties;
	struct lm_property *last_property;
	struct lm_declared *last;
	size_t nr_queues;
};

static inline bool lm_declared_is_parent(const struct lm_declared *q)
{
	return q->opts.flags & LM_QUEUE_PARENT;
}

#define lm_refuse(err, ...) lm_fail(err, -EINVAL, __VA_ARGS__)

/* hadoop.c. Sets a loader up, lets @read fill it, and words any failure. */
typedef int (*lm_read_fn)(struct lm_loader *ld, const void *input);
int lm_loader_run(lm_read_fn read, const void *input, struct lm_hadoop **out,
		  struct lm_error *err);

/* report.c. Those that return a value return the error to pass on. */
__printf(3) int lm_bad(struct lm_loader *ld, const struct lm_xml *at,
		       const char *format, ...);
int lm_too_big(struct lm_loader *ld, const struct lm_xml *at, long limit,
	       const char *what);
__printf(3) void lm_caution(struct lm_loader *ld, const struct lm_xml *at,
			    const char *format, ...);
void lm_cautions_sort(struct lm_hadoop *h);

/* queue.c */
int lm_queues_start(struct lm_loader *ld);
int lm_queue_declare(struct lm_loader *ld, const struct lm_xml *at,
		     struct lm_declared *parent, const char *name);
void lm_queues_guess(struct lm_loader *ld, struct lm_guess *guess);
int lm_queues_publish(struct lm_loader *ld);

/* place.c */
bool lm_path_from_root(char full[LM_MAX_NAME], const char *name);
bool lm_path_is_tidy(const char *name);
bool lm_path_from_person(char name[LM_MAX_NAME], const char *person);

/* capacity/translate.c */
void lm_capacity_translate(const struct lm_monitor *monitor,
			   const struct lm_hadoop_capacity *q,
			   struct lm_queue_opts *opts);

/* site/site.c */
int lm_site_read(struct lm_loader *ld);
void lm_site_read_increment(struct lm_loader *ld, int index);
void lm_site_mark_masters(struct lm_loader *ld);

/* site/advice.c */
void lm_site_advise(struct lm_loader *ld);

/* site/knobs.c */
int lm_site_read_knobs(struct lm_loader *ld);

#endif
