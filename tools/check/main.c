// SPDX-License-Identifier: Apache-2.0
#include <stdlib.h>
#include <string.h>

#include "tools/check/check.h"
#include "tools/common/options.h"
#include "tools/leftmost/commands.h"

struct options {
	const char *allocations;
	const char *site;
	const char *cluster;
	bool json;
	bool strict;
};

static const char usage[] =
	"Usage: leftmost check [ALLOCATIONS] [OPTION]...\n"
	"Show the queues that a fair-scheduler.xml or a capacity-scheduler.xml makes,\n"
	"and warn about settings that load but do not do what they seem to.\n\n"
	"Options:\n"
	"  --site FILE     read this yarn-site.xml too; with no ALLOCATIONS, the\n"
	"                  queues are those that it holds or leads to\n"
	"  --cluster SIZE  work out shares and percentages for a cluster of this\n"
	"                  size, such as '1048576 mb, 512 vcores'\n"
	"  --strict        exit with 1 if there is a warning\n"
	"  --json          print one JSON object\n"
	"  --help          show this\n";

static int read_options(int argc, char **argv, struct options *o)
{
	const struct cli_option rows[] = {
		{ "--site", .text = &o->site },
		{ "--cluster", .text = &o->cluster },
		{ "--strict", .flag = &o->strict },
		{ "--json", .flag = &o->json },
		{ 0 },
	};
	int status = cli_parse(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	if (optind < argc - 1 || (optind == argc && !o->site))
		return cli_usage("name one file of queues, or give --site");
	o->allocations = optind < argc ? argv[optind] : NULL;
	return CLI_GO_ON;
}

/* One node stands for the whole cluster. */
static int add_cluster(struct check *c, const char *size)
{
	struct lm_node_opts node = LM_INIT(lm_node_opts, .host = "cluster");
	struct lm_error error;
	int err;

	if (lm_res_parse(c->sched, size, &node.capacity, &error))
		return cli_usage("--cluster: %s", error.text);
	err = lm_node_add(c->sched, 1, &node);
	if (err)
		return cli_usage("--cluster: each amount can be at most %lld",
				 (long long)LM_MAX_AMOUNT);
	c->cluster = node.capacity;
	c->has_cluster = true;
	return CLI_OK;
}

/*
 * The files are applied first, to a new scheduler, so that their resources have
 * the same indices in both.
 */
static int load(struct check *c, const struct options *o)
{
	const struct lm_sched_opts opts =
		LM_INIT(lm_sched_opts,
			.flags = LM_SCHED_NO_THREAD | LM_SCHED_MANUAL_CLOCK);
	char preempts[LM_MAX_KNOB_VALUE];
	struct lm_error error;
	int err;

	if (lm_hadoop_load(o->allocations, o->site, &c->files, &error))
		return cli_fail("%s", error.text);
	c->config = lm_hadoop_config(c->files);
	err = lm_sched_create(&opts, &c->sched);
	if (err)
		return cli_fail("cannot start a scheduler: %s", strerror(-err));
	if (lm_hadoop_apply(c->files, c->sched, &error))
		return cli_fail("%s: %s",
				o->allocations ? o->allocations : o->site,
				error.text);
	c->preempts = !lm_knob_get(c->sched, "preempt.enabled", preempts,
				   NULL) &&
		      *preempts == '1';
	if (o->cluster && add_cluster(c, o->cluster))
		return CLI_USAGE;
	err = lm_update(c->sched);
	if (err)
		return cli_fail("cannot compute shares: %s", strerror(-err));
	while (lm_resource_name(c->sched, c->nr_resources))
		c->nr_resources++;
	return CLI_OK;
}

static void print_warnings(const struct check *c)
{
	json_t *warning;
	size_t i;

	fflush(stdout);
	json_array_foreach(c->warnings, i, warning)
		cli_printf(
			stderr, "%s:%lld: warning: %s\n",
			json_string_value(json_object_get(warning, "file")),
			json_integer_value(json_object_get(warning, "line")),
			json_string_value(json_object_get(warning, "message")));
}

static int report(struct check *c, const struct options *o)
{
	int status = CLI_OK;

	check_list_queues(c);
	check_list_warnings(c);
	if (o->json)
		status = cli_print_json(check_to_json(c));
	else
		check_print_text(c);
	print_warnings(c);
	return o->strict && json_array_size(c->warnings) ? CLI_FAILED : status;
}

int check_main(int argc, char **argv)
{
	struct options o = { 0 };
	struct check c = { 0 };
	int status = read_options(argc, argv, &o);

	if (status != CLI_GO_ON)
		return status;
	status = load(&c, &o);
	if (!status)
		status = report(&c, &o);
	json_decref(c.warnings);
	free(c.queues);
	if (c.sched)
		lm_sched_destroy(c.sched);
	lm_hadoop_free(c.files);
	return status;
}
