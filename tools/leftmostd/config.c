// SPDX-License-Identifier: Apache-2.0
#include "tools/leftmostd/config.h"

#include <inttypes.h>
#include <stdlib.h>

#include "net/sysctl.h"
#include "tools/common/cli.h"
#include "tools/leftmostd/file.h"

struct files {
	struct lm_hadoop *hadoop;
	char *sysctl;
	size_t sysctl_len;
};

static bool has_hadoop(const struct config *config)
{
	return config->allocations || config->site;
}

static int read_files(const struct config *config, struct files *files,
		      struct lm_error *err)
{
	int ret = 0;

	if (has_hadoop(config))
		ret = lm_hadoop_load(config->allocations, config->site,
				     &files->hadoop, err);
	if (!ret && config->sysctl)
		ret = file_read(config->sysctl, &files->sysctl,
				&files->sysctl_len, err);
	return ret;
}

static struct lm_sysctl_source source_of(const struct config *config,
					 const char *text, size_t len)
{
	return (struct lm_sysctl_source){ config->sysctl, text, len,
					  .log = config->log };
}

/* Checks the sysctl file first, so that its failure finds nothing applied. */
static int apply(struct config *config, struct files *files,
		 struct lm_error *err)
{
	struct lm_sysctl_source source = source_of(config, files->sysctl,
						   files->sysctl_len);
	int ret = lm_sysctl_check(config->sched, &source, err);

	if (!ret && files->hadoop)
		ret = lm_hadoop_apply(files->hadoop, config->sched, err);
	return ret ?: lm_sysctl_load(config->sched, &source, err);
}

/* Swaps the new placement rules for the old, which the caller then frees. */
static void swap_rules(struct config *config, struct files *files)
{
	struct lm_hadoop *hadoop = files->hadoop;
	const struct lm_warning *warning;

	for (size_t i = 0; (warning = lm_hadoop_warning(hadoop, i)); i++)
		cli_warn("%s:%" PRId64 ": %s", warning->file, warning->line,
			 warning->text);
	if (lm_hadoop_master_label(hadoop))
		cli_warn(
			"yarn.node-labels.am.default-node-label-expression holds only if the host names the partition %s in each master's request",
			lm_hadoop_master_label(hadoop));
	pthread_mutex_lock(&config->lock);
	files->hadoop = config->hadoop;
	config->hadoop = hadoop;
	pthread_mutex_unlock(&config->lock);
}

int config_load(struct config *config, struct lm_error *err)
{
	struct files files = { 0 };
	int ret = read_files(config, &files, err);

	ret = ret ?: apply(config, &files, err);
	if (!ret && files.hadoop)
		swap_rules(config, &files);
	if (files.hadoop)
		lm_hadoop_free(files.hadoop);
	free(files.sysctl);
	return ret;
}

static int place(void *ctx, const struct lm_submission *submission,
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

static int read_sysctl(void *ctx, char **text, size_t *len,
		       struct lm_error *err)
{
	const struct config *config = ctx;

	return file_read(config->sysctl, text, len, err);
}

static int write_sysctl(void *ctx, const char *text, size_t len,
			struct lm_error *err)
{
	struct config *config = ctx;
	struct lm_sysctl_source source = source_of(config, text, len);
	int ret;

	pthread_mutex_lock(&config->load_lock);
	ret = file_replace(config->sysctl, text, len, err) ?:
		      lm_sysctl_load(config->sched, &source, err);
	pthread_mutex_unlock(&config->load_lock);
	return ret;
}

void config_serve(struct config *config, struct lm_server_opts *opts)
{
	opts->place = has_hadoop(config) ? place : NULL;
	opts->sysctl_path = config->sysctl;
	opts->read_sysctl = read_sysctl;
	opts->write_sysctl = write_sysctl;
	opts->ctx = config;
}
