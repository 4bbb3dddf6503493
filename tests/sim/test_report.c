// SPDX-License-Identifier: Apache-2.0
#include "tests/sim/support.h"
#include "tools/report/data.h"

SCRATCH_SUITE(report);

static double total(const struct series *s)
{
	double sum = 0;

	for (int i = 0; i < BUCKETS; i++)
		sum += s->area[i];
	return sum;
}

static const char *page_of(struct report *r)
{
	FILE *out = cli_must(fopen("page.html", "w"));

	report_write(r, out);
	cr_assert(!fclose(out));
	report_free(r);
	return slurp("page.html");
}

Test(report, nothing_is_lost_as_the_buckets_widen)
{
	struct lm_stats stats = { .capacity = LM_RES(1000, 10),
				  .used = LM_RES(100, 5) };
	struct lm_queue_stats queue = { .name = "root.a",
					.used = LM_RES(250, 1) };
	struct report *r = report_new("run");

	for (int second = 100; second < 1100; second++) {
		report_sample(r, second, &stats);
		if (second < 500)
			report_queue(r, &queue);
		stats.grants[0] += 3;
	}
	report_sample(r, 1e6 + 100, &stats);
	cr_assert_float_eq(total(&r->used), 0.5 * 1e6, 1e-3);
	cr_assert_float_eq(total(&r->queues[0]->used), 0.25 * 400, 1e-6);
	cr_assert_float_eq(total(&r->grants[0]), 3000, 1e-6);
	report_free(r);
}

Test(report, percentiles_are_within_a_bucket)
{
	struct report *r = report_new("run");

	for (int us = 1; us <= 1000; us++)
		report_latency(r, us * UINT64_C(1000), 2);
	cr_assert_float_eq(histogram_quantile(&r->latency, 0.5), 500e3, 16e3);
	cr_assert_float_eq(histogram_quantile(&r->latency, 0.99), 990e3, 32e3);
	assert_has(page_of(r), ">1.0 ms<");
}

Test(report, names_stay_text)
{
	struct lm_stats stats = { .capacity = LM_RES(1, 1) };
	struct lm_queue_stats queue = { .name = "\"><script>",
					.share = LM_RES(1, 1) };
	struct report *r = report_new("</title><script>");
	const char *page;

	report_fact(r, "<script>", "%s", "<script>\xff");
	report_note(r, "%s", "<script>");
	report_mark(r, 1, "<script>");
	report_sample(r, 0, &stats);
	report_queue(r, &queue);
	report_sample(r, 2, &stats);
	page = page_of(r);
	assert_has(page, "&#34;&#62;&#60;script");
	cr_assert(!strstr(page, "<script") && !strchr(page, '\xff'));
}

Test(report, marks_are_numbered_and_bounded)
{
	struct lm_stats stats = { .capacity = LM_RES(1, 1) };
	struct report *r = report_new("run");
	const char *page;

	report_sample(r, 0.001, &stats);
	report_mark(r, 2, "first");
	report_mark(r, 2, "second");
	report_mark(r, 5, "third");
	for (int i = 0; i < 1000; i++)
		report_mark(r, 9, "more");
	report_sample(r, 10, &stats);
	page = page_of(r);
	assert_has(page, "<li>second, at 2.0 s</li>");
	assert_has(page, ">1-2</text>");
	assert_has(page, "\"9\">3</text>");
	assert_has(page, ">4-100</text>");
	assert_has(page, "only the first");
	assert_has(page, ">0 s</text>");
}

Test(report, many_queues_make_a_bounded_page)
{
	struct lm_stats stats = { .capacity = LM_RES(1 << 30, 1) };
	struct report *r = report_new("run");
	const char *page;

	report_sample(r, 0, &stats);
	for (int i = 1; i <= 5000; i++) {
		struct lm_queue_stats queue = { .used = LM_RES(i, 0) };

		snprintf(queue.name, sizeof(queue.name), "root.q%d", i);
		report_queue(r, &queue);
	}
	report_wait(r, 0);
	report_sample(r, 1000, &stats);
	page = page_of(r);
	assert_has(page, "the busiest 60 of the first 4096");
	assert_has(page, ">root.q4096<");
	cr_assert(strlen(page) < 600000 && !strstr(page, "nan"));
}
