// SPDX-License-Identifier: Apache-2.0
#include "tools/leftmostd/config.h"

#include <inttypes.h>

#include "net/util.h"
#include "tools/common/cli.h"
#include "tools/leftmostd/sysctl_file.h"

struct files {
	struct lm_hadoop *hadoop;
	struct sysctl_file sysctl;
};

static int read_files(const struct config *config, struct files *files,
		      struct lm_error *err)
{
	int ret = 0;

	if (config_has_hadoop(config))
		ret = lm_hadoop_load(config->allocations, config->site,
				     &files->hadoop, err);
	if (!ret && config->sysctl)
		ret = sysctl_file_read(&files->sysctl, config->sysctl, err);
	return ret;
}

static int set_start_layer(void *sched, const struct lm_setting *settings,
			   size_t nr, size_t *bad, struct lm_error *err)
{
	return lm_knobs_set(sched, LM_LAYER_START, settings, nr, bad, err);
}

static int apply(struct files *files, struct lm_sched *s, struct lm_error *err)
{
	int ret = files->hadoop ? lm_hadoop_apply(files->hadoop, s, err) : 0;

	if (ret || !files->sysctl.path)
		return ret;
	return sysctl_file_apply(&files->sysctl, set_start_layer, s, err);
}

/* Each file applies whole, but a bad second one must not follow a good first. */
static int rehearse(struct files *files, struct lm_error *err)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD);
	struct lm_sched *scratch;
	int ret;

	if (!files->hadoop || !files->sysctl.path)
		return 0;
	ret = lm_sched_create(&opts, &scratch);
	if (ret)
		return lm_net_fail_on(err, ret, "cannot check",
				      files->sysctl.path);
	ret = apply(files, scratch, err);
	lm_sched_destroy(scratch);
	return ret;
}

/* Puts @files->hadoop into effect for placement, and leaves the old one there. */
static void swap_rules(struct config *config, struct files *files)
{
	struct lm_hadoop *hadoop = files->hadoop;
	const struct lm_warning *warning;

	for (size_t i = 0; (warning = lm_hadoop_warning(hadoop, i)); i++)
		cli_warn("%s:%" PRId64 ": %s", warning->file, warning->line,
			 warning->text);
	pthread_mutex_lock(&config->lock);
	files->hadoop = config->hadoop;
	config->hadoop = hadoop;
	pthread_mutex_unlock(&config->lock);
}

int config_load(struct config *config, struct lm_error *err)
{
	struct files files = { 0 };
	int ret = read_files(config, &files, err);

	ret = ret ?: rehearse(&files, err);
	ret = ret ?: apply(&files, config->sched, err);
	if (!ret && files.hadoop)
		swap_rules(config, &files);
	if (files.hadoop)
		lm_hadoop_free(files.hadoop);
	sysctl_file_free(&files.sysctl);
	return ret;
}

int config_place(void *ctx, const struct lm_submission *submission,
		 char queue[LM_MAX_NAME], struct lm_error *err)
{
	struct config *config = ctx;
	int ret;

	pthread_mutex_lock(&config->lock);
	ret = lm_hadoop_place(config->hadoop, config->sched, submission, queue,
			      err);
	pthread_mutex_unlock(&config->lock);
	return ret;
}
