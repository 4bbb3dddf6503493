// SPDX-License-Identifier: Apache-2.0
/* A sysctl.conf, through its reader and into a real scheduler. */
#include <leftmost/leftmost.h>
#include <stdlib.h>
#include <string.h>

#include "tools/leftmostd/sysctl_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each file replaces the whole layer, so one scheduler serves for all. */
static struct lm_sched *sched;

/* The leak checker cannot see into a live scheduler's pools. */
static void destroy(void)
{
	lm_sched_destroy(sched);
}

static int set(void *ctx, const struct lm_setting *settings, size_t nr,
	       size_t *bad, struct lm_error *err)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD);

	(void)ctx;
	if (!sched && (lm_sched_create(&opts, &sched) || atexit(destroy)))
		abort();
	return lm_knobs_set(sched, LM_LAYER_START, settings, nr, bad, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *in = fmemopen((void *)data, size, "r");
	struct sysctl_file file;
	struct lm_error err;

	if (!in)
		return 0;
	if ((sysctl_file_parse(&file, "file", in, &err) ||
	     sysctl_file_apply(&file, set, NULL, &err)) &&
	    strncmp(err.text, "file:", 5) != 0)
		abort();
	sysctl_file_free(&file);
	fclose(in);
	return 0;
}
