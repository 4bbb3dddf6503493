// SPDX-License-Identifier: Apache-2.0
/* A comparison in plain words: what gets better, what gets worse, and what is too close to call. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/compare.h"

/* A replay may be off by the larger of these in a time, or by this in a part. */
#define TIME_ERROR   0.1
#define TIME_ERROR_S 1
#define PART_ERROR   0.05

/* Less lost work than this part of all the work is not worth a sentence. */
#define LOSS_WORTH_NOTING 0.01
#define QUEUES_NAMED	  5

enum outcome { BETTER, WORSE, UNSURE, NR_OUTCOMES };

/* @from really happened if it is @of_replay. Each of @sentences is a JSON array. */
struct verdict {
	const struct sides *sides;
	bool of_replay;
	const json_t *from;
	const json_t *to;
	json_t *sentences[NR_OUTCOMES];
};

static void say(struct verdict *v, enum outcome outcome, json_t *sentence)
{
	json_array_append_new(v->sentences[outcome], cli_must(sentence));
}

static enum outcome judge(double gain, double error)
{
	return fabs(gain) <= error ? UNSURE : gain > 0 ? BETTER : WORSE;
}

static enum outcome judge_time(double old, double new)
{
	return judge(old - new, fmax(TIME_ERROR * old, TIME_ERROR_S));
}

struct duration {
	char text[32];
};

static struct duration duration(double seconds)
{
	double unit_s = seconds < 120 ? 1 : seconds < 7200 ? 60 : 3600;
	struct duration duration;

	snprintf(duration.text, sizeof(duration.text), "%.1f %s",
		 seconds / unit_s,
		 unit_s == 1  ? "s" :
		 unit_s == 60 ? "minutes" :
				"hours");
	return duration;
}

static void say_time(struct verdict *v, const char *subject, double old,
		     double new)
{
	if (!isnan(old) && !isnan(new))
		say(v, judge_time(old, new),
		    json_sprintf("%s goes from %s to %s.", subject,
				 duration(old).text, duration(new).text));
}

static void judge_times(struct verdict *v)
{
	static const char *const subjects[][2] = {
		{ "mean_job_s", "The average job's time" },
		{ "mean_wait_s", "The average wait for a job's first task" },
		{ "makespan_s", "The time to get through all the work" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		say_time(v, subjects[i][1],
			 compare_number(v->from, subjects[i][0]),
			 compare_number(v->to, subjects[i][0]));
}

static void judge_finished(struct verdict *v)
{
	double old = compare_number(v->from, "jobs_finished");
	double new = compare_number(v->to, "jobs_finished");

	if (old < new || old > new)
		say(v, judge(new - old, 0),
		    json_sprintf(
			    "The jobs that finish go from %.0f to %.0f, so the times are not of the same jobs.",
			    old, new));
}

static void judge_locality(struct verdict *v)
{
	double old = compare_local_part(v->from, "node_local");
	double new = compare_local_part(v->to, "node_local");

	if (!isnan(old) && !isnan(new))
		say(v, judge(new - old, PART_ERROR),
		    json_sprintf(
			    "The tasks that run on a node with their data go from %.0f%% to %.0f%%.",
			    100 * old, 100 * new));
}

static double lost_part(const json_t *side)
{
	return compare_number(side, "lost_s") /
	       fmax(compare_number(side, "container_s"), 1);
}

static void judge_kills(struct verdict *v)
{
	double old = lost_part(v->from), new = lost_part(v->to);
	bool flattered = v->of_replay && v->sides->has_cut_tasks && new < old;

	if (old > 0 || new > 0)
		say(v, flattered ? UNSURE : judge(old - new, LOSS_WORTH_NOTING),
		    json_sprintf(
			    "The work lost to preemption goes from %.1f%% to %.1f%%%s.",
			    100 * old, 100 * new,
			    flattered ?
				    ", but the replay does not know how long some of the killed tasks needed" :
				    ""));
}

/* @subject is allocated. */
struct change {
	json_t *subject;
	double old;
	double new;
};

static int by_size(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	double more = fabs(b->new - b->old) - fabs(a->new - a->old);

	return more ? (more > 0) - (more < 0) :
		      strcmp(json_string_value(a->subject),
			     json_string_value(b->subject));
}

/* Return: whether its jobs' time, or else their wait, changes by more than the error. */
static bool find_change(const json_t *from, const json_t *to,
			struct change *change)
{
	static const char *const subjects[][2] = {
		{ "mean_job_s", "job's time" },
		{ "mean_wait_s", "wait" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		change->old = compare_number(from, subjects[i][0]);
		change->new = compare_number(to, subjects[i][0]);
		if (isnan(change->old + change->new) ||
		    judge_time(change->old, change->new) == UNSURE)
			continue;
		change->subject = cli_must(json_sprintf(
			"In %s, the average %s",
			json_string_value(json_object_get(to, "name")),
			subjects[i][1]));
		return true;
	}
	return false;
}

static void say_changes(struct verdict *v, struct change *changes, size_t nr)
{
	size_t seen[NR_OUTCOMES] = { 0 };

	qsort(changes, nr, sizeof(*changes), by_size);
	for (const struct change *c = changes; c < changes + nr; c++) {
		if (++seen[judge_time(c->old, c->new)] <= QUEUES_NAMED)
			say_time(v, json_string_value(c->subject), c->old,
				 c->new);
		json_decref(c->subject);
	}
	for (int i = 0; i < NR_OUTCOMES; i++) {
		if (seen[i] > QUEUES_NAMED)
			say(v, i,
			    json_sprintf(
				    "Other queues that change this way: %zu.",
				    seen[i] - QUEUES_NAMED));
	}
}

/* A gain in the whole can hide a queue's loss. */
static void judge_queues(struct verdict *v)
{
	const json_t *queues = json_object_get(v->to, "queues");
	struct change *changes =
		cli_must(calloc(json_array_size(queues) + 1, sizeof(*changes)));
	json_t *before = cli_must(json_object()), *queue;
	size_t nr = 0, i;

	json_array_foreach(json_object_get(v->from, "queues"), i, queue)
		json_object_set(
			before,
			json_string_value(json_object_get(queue, "name")),
			queue);
	json_array_foreach(queues, i, queue) {
		const char *name =
			json_string_value(json_object_get(queue, "name"));

		if (json_array_size(queues) > 1)
			nr += find_change(json_object_get(before, name), queue,
					  &changes[nr]);
	}
	say_changes(v, changes, nr);
	json_decref(before);
	free(changes);
}

static json_t *headline(const struct verdict *v)
{
	static const char *const outcomes[2][2] = {
		{ "nothing would clearly change",
		  "some things would get worse, and none clearly better" },
		{ "some things would get better, and none clearly worse",
		  "some things would get better and some worse" },
	};
	const char *outcome = outcomes[!!json_array_size(v->sentences[BETTER])]
				      [!!json_array_size(v->sentences[WORSE])];
	char text[512];

	if (outcome == outcomes[0][0] &&
	    isnan(compare_number(v->from, "mean_job_s") +
		  compare_number(v->to, "mean_job_s")))
		outcome = "too few jobs run from start to end to judge by";
	if (v->of_replay)
		snprintf(text, sizeof(text),
			 "In the replay, against what really happened, %s.",
			 outcome);
	else
		snprintf(text, sizeof(text), "With %.400s, %s.",
			 v->sides->versus, outcome);
	return cli_json_string(text);
}

static json_t *caveat(const struct verdict *v)
{
	return json_sprintf(
		"A difference is too close to call if it is within the replay's error: %g%% or %d s in a time, and %g points in locality.%s",
		100 * TIME_ERROR, TIME_ERROR_S, 100 * PART_ERROR,
		v->sides->from_log ?
			" A log does not say when containers were asked for, so its replay may be off by much more." :
			"");
}

json_t *verdict_make(const struct sides *sides, size_t side)
{
	struct verdict v = { .sides = sides,
			     .of_replay = !sides->versus ||
					  side < sides->nr - 1,
			     .from = sides->figures[side - 1],
			     .to = sides->figures[side] };

	for (int i = 0; i < NR_OUTCOMES; i++)
		v.sentences[i] = cli_must(json_array());
	judge_finished(&v);
	judge_times(&v);
	judge_locality(&v);
	judge_kills(&v);
	judge_queues(&v);
	return cli_must(json_pack(
		"{so so s{so so so}}", "headline", headline(&v), "caveat",
		caveat(&v), "lists", "Better", v.sentences[BETTER], "Worse",
		v.sentences[WORSE], "Too close to call", v.sentences[UNSURE]));
}
