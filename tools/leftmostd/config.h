/* SPDX-License-Identifier: Apache-2.0 */
/* The daemon's configuration files. */
#ifndef TOOLS_LEFTMOSTD_CONFIG_H
#define TOOLS_LEFTMOSTD_CONFIG_H

#include <leftmost/leftmost.h>
#include <pthread.h>

/* Any path may be NULL. @lock guards @hadoop, the files now in effect. */
struct config {
	const char *allocations;
	const char *site;
	const char *sysctl;
	struct lm_sched *sched;
	pthread_mutex_t lock;
	struct lm_hadoop *hadoop;
};

static inline bool config_has_hadoop(const struct config *config)
{
	return config->allocations || config->site;
}

/* Reads every file and applies them, all or none. */
int config_load(struct config *config, struct lm_error *err);

/* An lm_place_fn, for a struct config that has Hadoop's files. */
int config_place(void *ctx, const struct lm_submission *submission,
		 char queue[LM_MAX_NAME], struct lm_error *err);

#endif
