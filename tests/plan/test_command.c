// SPDX-License-Identifier: Apache-2.0
/* "leftmost plan" as a user runs it, from the top of the tree. */
#include <criterion/criterion.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/wait.h>

#define PLAN "\"${LEFTMOST_BUILD:-build}/bin/leftmost\" plan "
#define ROWS PLAN "tests/plan/matrices/rows.etc "

TestSuite(command, .timeout = 120);

static char output[8192];

static int run(const char *command)
{
	FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
	int status;

	cr_assert_not_null(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	status = pclose(pipe);
	cr_assert(WIFEXITED(status));
	return WEXITSTATUS(status);
}

/* Return: the makespan, once the rest of the result agrees with it. */
static double run_json(const char *command)
{
	static const int work[] = { 2, 2, 2, 3, 3, 10 };
	double makespan, min_min, max_min, load[3] = { 0 }, told[3];
	json_t *result, *assignment;

	cr_assert_eq(run(command), 0);
	result = json_loads(output, 0, NULL);
	cr_assert_eq(json_unpack(result, "{sf sf sf s[fff!] so}", "makespan",
				 &makespan, "min_min", &min_min, "max_min",
				 &max_min, "loads", &told[0], &told[1],
				 &told[2], "assignment", &assignment),
		     0, "%s", output);
	cr_assert(min_min == 17 && max_min == 14, "%s", output);
	cr_assert_eq(json_array_size(assignment), 6);
	for (int task = 0; task < 6; task++) {
		int m = json_integer_value(json_array_get(assignment, task));

		cr_assert(m >= 0 && m < 3);
		load[m] += work[task] * (m + 1);
	}
	json_decref(result);
	for (int m = 0; m < 3; m++)
		cr_assert(load[m] == told[m] && load[m] <= makespan);
	cr_assert(makespan == load[0] || makespan == load[1] ||
		  makespan == load[2]);
	return makespan;
}

#define JSON(options) run_json(ROWS options " --json 2>/dev/null")

Test(command, each_method_gives_a_plan)
{
	cr_assert_eq(JSON("--method min-min"), 17);
	cr_assert_eq(JSON("--method max-min --seconds 0"), 14);
	cr_assert_leq(JSON("--seconds 0"), 14);
	cr_assert_eq(JSON("--iterations 20 --seed 3"), 12);
	cr_assert_eq(JSON("--method sfla-basic --iterations 500"), 12);
	cr_assert(strstr(output, "\"iterations\": 500,"));
}

/* A matrix on which runs that differ at all give different plans. */
#define PLANNED(options)                                                                            \
	"awk 'BEGIN { srand(1); print 60, 6; for (i = 0; i < 360; i++) print 1 + rand() }' | " PLAN \
	"- --iterations 20 " options " 2>/dev/null | tail -n +2"

static bool same_output(const char *first, const char *second)
{
	char was[sizeof(output)];

	run(first);
	cr_assert(strstr(output, "makespan"));
	memcpy(was, output, sizeof(was));
	run(second);
	cr_assert(strstr(output, "makespan"));
	return !strcmp(was, output);
}

Test(command, options_reach_the_search)
{
	cr_assert(same_output(
		PLANNED("--method sfla-basic"),
		PLANNED("--no-seeding --no-local-search --no-renewal")));
	cr_assert(!same_output(PLANNED("--method sfla-basic"),
			       PLANNED("--no-local-search --no-renewal")));
	cr_assert(!same_output(PLANNED("--method sfla-basic"),
			       PLANNED("--method sfla-basic --seed 2")));
}

Test(command, shows_progress_baselines_and_loads)
{
	cr_assert_eq(run(ROWS "--iterations 5 2>&1"), 0);
	cr_assert(strstr(output, "iteration 1 "), "%s", output);
	cr_assert(
		strstr(output, "6 tasks on 3 machines, by sfla: 5 iterations"));
	cr_assert(strstr(output, "Min-Min             17.000  +41.7%\n"), "%s",
		  output);
	cr_assert(strstr(output, "      0      2      12.000  ####"), "%s",
		  output);
}

Test(command, bad_input_is_1_and_bad_usage_is_2)
{
	cr_assert_eq(run("printf '1 2\\n\\n3 \\033[2J' | " PLAN "- 2>&1"), 1);
	cr_assert_str_eq(output,
			 "leftmost plan: -:3: '?[2J' is not a number\n");
	cr_assert_eq(run(PLAN "no-such-file 2>&1"), 1);
	cr_assert(strstr(output, "no-such-file: No such file"));
	cr_assert_eq(run(PLAN "tests 2>&1"), 1);
	cr_assert(strstr(output, "Is a directory"));
	cr_assert_eq(run(PLAN "2>&1"), 2);
	cr_assert_eq(run(ROWS "--method best 2>&1"), 2);
	cr_assert_eq(run(ROWS "--seconds -1 2>&1"), 2);
	cr_assert_eq(run(ROWS "--frogs 2>&1"), 2);
	cr_assert_eq(run(PLAN "--help"), 0);
	cr_assert(strstr(output, "Usage: leftmost plan"));
}
