// SPDX-License-Identifier: Apache-2.0
/* The reader of ETC matrices. */
#include <criterion/criterion.h>
#include <errno.h>
#include <stdlib.h>

#include "tools/common/cli.h"
#include "tools/plan/etc.h"

static struct etc_matrix etc;

static void forget(void)
{
	free(etc.times);
}

TestSuite(etc, .timeout = 120, .fini = forget);

static int read_bytes(const char *bytes, size_t size, uint32_t machines)
{
	FILE *in = fmemopen((void *)bytes, size, "r");
	int err;

	cr_assert_not_null(in);
	forget();
	err = etc_read(in, machines, &etc);
	fclose(in);
	return err;
}

/* @message is a part of what the reader says about @line; NULL for nothing. */
struct sample {
	const char *text;
	uint64_t line;
	const char *message;
	uint32_t machines;
};

static void check(const struct sample *s, int err)
{
	cr_assert_eq(read_bytes(s->text, strlen(s->text), s->machines), err,
		     "%s: %s", s->text, etc.message);
	cr_assert(s->message ? !!strstr(etc.message, s->message) :
			       !*etc.message,
		  "%s: %s", s->text, etc.message);
	cr_assert_eq(etc.line, s->line, "%s: %s", s->text, etc.message);
}

Test(etc, every_layout_reads_alike)
{
	static const double times[] = { 1, 2.5, 30, 4, 0, 6 };
	static const struct sample samples[] = {
		{ .text = "2 3 0\n1\n2.5\n30\n4\n0\n6\n" },
		{ .text = "2 3\n1 2.5 30\n4 0 6" },
		{ .text = "2 3\n1 2.5 30 4 0 6\n" },
		{ .text = "2 3\n1 2.5\n30 4 0\n6\n" },
		{ .text = "\xef\xbb\xbf"
			  "2 3\r\n1 2.5 30\r\n4 0 6\r\n\r\n" },
		{ .text = "2 3\r1 2.5 30\r4 0 6\r" },
		{ .text = "\n# two tasks\n 2\t3 \n\n+1\t2.50  3E1 # a\n4. .0 6#" },
		{ .text = "1\n2.5\n30\n4\n0\n6\n", .machines = 3 },
		{ "1 2.5 30\n4 0 6\n", 1, "no header: read as 2 tasks on 3",
		  0 },
		{ "2 3\n1 2.5 30\n4 0\n6\n", 3, "expected 3 times", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		check(&samples[i], 0);
		cr_assert(etc.tasks == 2 && etc.machines == 3);
		for (size_t j = 0; j < ARRAY_SIZE(times); j++)
			cr_assert_eq(etc.times[j], times[j]);
	}
}

Test(etc, a_fault_is_named_with_its_line)
{
	static const struct sample samples[] = {
		{ "\n \n", 1, "no matrix", 0 },
		{ "2 2\n", 1, "short: it ends after 0 of the 4", 0 },
		{ "2 2\n1\n2\n3\n\n", 4, "short: it ends after 3 of the 4", 0 },
		{ "3 2\n1 2\n3\n5 6\n", 3,
		  "expected 2 times on this line, found 1", 0 },
		{ "3 2\n1 2\n3 4 4\n5 6\n", 3, "found 3", 0 },
		{ "1 2\n1 2\n3 4\n", 3, "more times than the header's 1 x 2",
		  0 },
		{ "2 2\r\n1 2\r\n3 -4\r\n", 3, "'-4' is negative", 0 },
		{ "-2 2\n1 2\n3 4\n", 1, "'-2' is negative", 0 },
		{ "2 2\n1 two\n3 4\n", 2, "'two' is not a number", 0 },
		{ "1 2\n1 2s\n", 2, "'2s' is not a number", 0 },
		{ "1 2\n1 nan\n", 2, "'nan' is not a number", 0 },
		{ "1 2\n1 inf\n", 2, "'inf' is not a number", 0 },
		{ "1 2\n1 0x10\n", 2, "'0x10' is not a number", 0 },
		{ "1 2\n1,5 2\n", 2, "decimal point", 0 },
		{ "1 2\n1 1e999\n", 2, "over the limit", 0 },
		{ "0 2\n", 1, "at least one task", 0 },
		{ "99999999999999999999 2\n", 1, "over the limit", 0 },
		{ "65537 1\n", 1, "over the limit", 0 },
		{ "4096 4096\n", 1, "over the limit", 0 },
		{ "1.5\n2\n3\n", 3, "give --machines", 0 },
		{ "1.5 2 3 4\n", 1, "give --machines", 0 },
		{ "1.5 2\n3 4\n5\n", 3, "found 1", 0 },
		{ "1\n2\n3\n", 3, "its last task has 1 of 2", 2 },
		{ "1 2\n3\n4 5\n", 2, "found 1", 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		check(&samples[i], -EINVAL);
		cr_assert_null(etc.times);
	}
}

Test(etc, with_machines_given_no_line_is_a_header)
{
	check(&(struct sample){ "1 2\n3 4\n", 1, "may be a header", 2 }, 0);
	cr_assert(etc.tasks == 2 && etc.times[0] == 1);
}

Test(etc, a_bare_column_of_8192_is_the_benchmarks_shape)
{
	static char text[2 * 8192 + 1];

	for (int i = 0; i < 2 * 8192; i++)
		text[i] = i % 2 ? '\n' : '7';
	check(&(struct sample){ text, 1, "512 tasks on 16 machines", 0 }, 0);
}

Test(etc, refuses_what_is_not_text)
{
	static const char utf16[] = { '\xff', '\xfe', '1', 0, ' ', 0, '1', 0 };
	char endless[1000];

	cr_assert_eq(read_bytes(utf16, sizeof(utf16), 0), -EINVAL);
	cr_assert(strstr(etc.message, "UTF-16"));
	memset(endless, '1', sizeof(endless));
	cr_assert_eq(read_bytes(endless, sizeof(endless), 0), -EINVAL);
	cr_assert(strstr(etc.message, "too long"));
}
