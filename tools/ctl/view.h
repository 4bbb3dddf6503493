/* SPDX-License-Identifier: Apache-2.0 */
/* A scheduler's state as text, as JSON and as Prometheus metrics. */
#ifndef TOOLS_CTL_VIEW_H
#define TOOLS_CTL_VIEW_H

#include "tools/ctl/ctl.h"

/* A short text that a function can return. */
struct cell {
	char text[24];
};

/* With @before, counts are rates since then; without, totals since the start. */
void text_summary(FILE *out, const struct snapshot *now,
		  const struct snapshot *before);

/* A line on what nodes really use. It goes into the summary if this says so. */
bool shows_real_use(const Lm__V1__Stats *stats);
void text_real_use(FILE *out, const Lm__V1__Stats *stats);

/* A line for each node in @list that rests or is on trial. */
void text_resting(FILE *out, const Lm__V1__Reply *list);
json_t *json_resting(const Lm__V1__Reply *list);
/* Sets *@list to those nodes. */
int fetch_resting(struct lm_client *client, Lm__V1__Reply **list,
		  struct lm_error *err);

/* A heading, then a row for each queue in each partition, with a bar if @bar_width is not 0. */
void text_queues(FILE *out, const struct snapshot *now,
		 const struct snapshot *before, int bar_width);

/* Each prints a heading, then a row for each in @list, which it may reorder. */
void text_apps(FILE *out, const struct snapshot *now, Lm__V1__Reply *list);
void text_users(FILE *out, const struct snapshot *now, Lm__V1__Reply *list);
void text_nodes(FILE *out, const struct snapshot *now, Lm__V1__Reply *list);

json_t *json_snapshot(const struct snapshot *snapshot);
json_t *json_queue(const Lm__V1__Stats *stats, const Lm__V1__Queue *queue);
json_t *json_app(const Lm__V1__Stats *stats, const Lm__V1__App *app);
json_t *json_speed(const Lm__V1__Speed *speed);

/* While leftmost is off, there is only the mode to print. @apps may be NULL. */
void print_prometheus(const struct snapshot *snapshot,
		      const Lm__V1__Reply *apps);

/* A row that names one field of a message, for JSON and for Prometheus. */
struct field {
	const char *name;
	enum { GAUGE, COUNTER, AMOUNT } type;
	const char *help;
};

/* Each list ends with a row that has no name. */
extern const struct field cluster_fields[], partition_fields[], queue_fields[];

uint64_t field_number(const struct field *field, const void *message);

/* Entry @resource of an AMOUNT. */
int64_t field_amount(const struct field *field, const void *message,
		     size_t resource);

#endif
