// SPDX-License-Identifier: Apache-2.0
/* leftmost plan: runs the planner on an ETC matrix. */
#include <errno.h>
#include <inttypes.h>
#include <leftmost/plan.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tools/common/options.h"
#include "tools/leftmost/commands.h"
#include "tools/plan/report.h"

#define DEFAULT_SECONDS 2

static const char usage[] =
	"Usage: leftmost plan ETC-FILE [OPTION]...\n"
	"Plan a batch of tasks on unequal machines, for the shortest makespan.\n"
	"\n"
	"ETC-FILE has a line 'TASKS MACHINES', then the run time of each task on each\n"
	"machine, task by task. '-' is standard input. Ctrl-C ends the search early.\n"
	"\n"
	"Options:\n"
	"  --method NAME      sfla (default), sfla-basic, min-min or max-min\n"
	"  --seconds S        search for so long (default 2, unless --iterations)\n"
	"  --iterations N     stop after N; alone, it makes a run repeat exactly\n"
	"  --seed N           seed of the random numbers (default 1)\n"
	"  --no-seeding       do not start from the Min-Min and Max-Min plans\n"
	"  --no-local-search  do not evolve the elite frogs further\n"
	"  --no-renewal       do not replace stagnant frogs\n"
	"  --machines N       the file has no header, and N times for each task\n"
	"  --json             print one JSON object, with the machine of each task\n"
	"  --help             show this\n";

static const struct method {
	const char *name;
	enum lm_plan_method method;
	uint32_t flags;
} methods[] = {
	{ "sfla", LM_PLAN_SFLA, 0 },
	{ "sfla-basic", LM_PLAN_SFLA, LM_PLAN_BASIC },
	{ "min-min", LM_PLAN_MIN_MIN, 0 },
	{ "max-min", LM_PLAN_MAX_MIN, 0 },
};

/* @seconds is negative, and @iterations and @machines are 0, unless given. */
struct args {
	const char *path;
	const struct method *method;
	uint32_t flags;
	double seconds;
	int64_t iterations, seed, machines;
	bool json;
};

struct progress {
	double start;
	double due; /* seconds from @start to the next line */
	uint64_t iterations;
};

static volatile sig_atomic_t interrupted;

static int take_method(void *ctx, char *name)
{
	struct args *args = ctx;

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		args->method = &methods[i];
		if (!strcmp(name, methods[i].name))
			return CLI_OK;
	}
	return cli_usage(
		"--method takes sfla, sfla-basic, min-min or max-min, not '%s'",
		name);
}

static int parse_args(struct args *args, int argc, char **argv)
{
	bool no_seeding = false, no_local_search = false, no_renewal = false;
	const struct cli_option rows[] = {
		{ "--method", .take = take_method, .ctx = args },
		{ "--seconds", CLI_REAL(&args->seconds, 0, 1e6) },
		{ "--iterations", CLI_COUNT(&args->iterations, 1, INT64_MAX) },
		{ "--seed", CLI_COUNT(&args->seed, 0, INT64_MAX) },
		{ "--no-seeding", .flag = &no_seeding },
		{ "--no-local-search", .flag = &no_local_search },
		{ "--no-renewal", .flag = &no_renewal },
		{ "--machines",
		  CLI_COUNT(&args->machines, 1, LM_PLAN_MAX_MACHINES) },
		{ "--json", .flag = &args->json },
		{ 0 },
	};
	int status = cli_parse(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	if (argc - optind != 1)
		return cli_usage("name one ETC file");
	args->path = argv[optind];
	args->flags = args->method->flags |
		      (no_seeding ? LM_PLAN_NO_SEEDING : 0) |
		      (no_local_search ? LM_PLAN_NO_LOCAL_SEARCH : 0) |
		      (no_renewal ? LM_PLAN_NO_RENEWAL : 0);
	if (args->seconds < 0 && !args->iterations)
		args->seconds = DEFAULT_SECONDS;
	return CLI_GO_ON;
}

static int read_file(const struct args *args, struct etc_matrix *etc)
{
	const char *path = args->path;
	FILE *in = fopen(strcmp(path, "-") ? path : "/dev/stdin", "r");
	int err;

	if (!in) {
		cli_fail("%s: %s", path, strerror(errno));
		return CLI_FAILED;
	}
	err = etc_read(in, args->machines, etc);
	fclose(in);
	if (err)
		return cli_fail("%s:%" PRIu64 ": %s", path, etc->line,
				etc->message);
	if (*etc->message)
		cli_warn("%s:%" PRIu64 ": %s", path, etc->line, etc->message);
	return CLI_OK;
}

static double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

static void interrupt(int signal)
{
	interrupted = signal;
}

/* Most of the gain comes early, so lines come further and further apart. */
static bool show_progress(void *ctx, uint64_t iterations, double makespan)
{
	struct progress *progress = ctx;
	double elapsed = now_seconds() - progress->start;

	progress->iterations = iterations;
	if (elapsed >= progress->due) {
		fprintf(stderr,
			"%7.2f s  iteration %-8" PRIu64 "  makespan %.9g\n",
			elapsed, iterations, makespan);
		progress->due = elapsed + fmin(fmax(elapsed, 0.05), 10);
	}
	return !interrupted;
}

static int solve(const struct etc_matrix *etc, const struct lm_plan_opts *opts,
		 struct plan *plan)
{
	struct lm_plan_problem problem =
		LM_INIT(lm_plan_problem, .tasks = etc->tasks,
			.machines = etc->machines, .etc = etc->times);
	int err;

	plan->assignment = cli_must(calloc(etc->tasks, sizeof(uint32_t)));
	plan->makespan = INFINITY;
	err = lm_plan_solve(&problem, opts, plan->assignment, &plan->makespan);
	if (err && err != -ETIMEDOUT)
		return cli_fail("cannot plan: %s", strerror(-err));
	return CLI_OK;
}

/* They are only for comparison, so a huge matrix must not hold up the plan. */
static int solve_baselines(const struct args *args, struct plan_report *report)
{
	struct lm_plan_opts opts = LM_INIT(lm_plan_opts,
					   .method = LM_PLAN_MIN_MIN);

	if (args->seconds >= 0)
		opts.seconds = fmax(args->seconds / 4, 0.5);
	if (solve(report->etc, &opts, &report->min_min))
		return CLI_FAILED;
	opts.method = LM_PLAN_MAX_MIN;
	return solve(report->etc, &opts, &report->max_min);
}

static int solve_as_asked(const struct args *args, struct plan_report *report)
{
	struct progress progress = { .start = now_seconds() };
	struct sigaction once = { .sa_handler = interrupt,
				  .sa_flags = SA_RESETHAND | SA_RESTART };
	struct lm_plan_opts opts =
		LM_INIT(lm_plan_opts, .method = args->method->method,
			.flags = args->flags, .seed = args->seed,
			.iterations = args->iterations,
			.progress = show_progress, .progress_ctx = &progress);
	int status;

	/* To the library, 0 seconds is no limit. */
	if (args->seconds >= 0 && opts.method == LM_PLAN_SFLA)
		opts.seconds = fmax(args->seconds, 1e-9);
	sigaction(SIGINT, &once, NULL);
	status = solve(report->etc, &opts, &report->plan);
	report->seconds = now_seconds() - progress.start;
	report->iterations = progress.iterations;
	return status;
}

/* A very short search may end before it has made this seed for itself. */
static void keep_better(struct plan_report *report, const struct plan *seed)
{
	if (seed->makespan >= report->plan.makespan)
		return;
	report->plan.makespan = seed->makespan;
	memcpy(report->plan.assignment, seed->assignment,
	       report->etc->tasks * sizeof(*seed->assignment));
}

static int plan_and_print(const struct args *args, struct plan_report *report)
{
	if (solve_baselines(args, report) || solve_as_asked(args, report))
		return CLI_FAILED;
	if (args->method->method == LM_PLAN_SFLA &&
	    !(args->flags & LM_PLAN_NO_SEEDING)) {
		keep_better(report, &report->min_min);
		keep_better(report, &report->max_min);
	}
	return args->json ? plan_print_json(report) : plan_print_text(report);
}

int plan_main(int argc, char **argv)
{
	struct args args = {
		.path = "", .method = methods, .seconds = -1, .seed = 1
	};
	struct etc_matrix etc = { 0 };
	struct plan_report report = { .etc = &etc };
	int status = parse_args(&args, argc, argv);

	if (status != CLI_GO_ON)
		return status;
	if (read_file(&args, &etc))
		return CLI_FAILED;
	report.method = args.method->name;
	status = plan_and_print(&args, &report);
	free(report.plan.assignment);
	free(report.min_min.assignment);
	free(report.max_min.assignment);
	free(etc.times);
	return status;
}
