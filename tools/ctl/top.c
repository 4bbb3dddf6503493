// SPDX-License-Identifier: Apache-2.0
#include <ncurses.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "net/util.h"
#include "tools/common/options.h"
#include "tools/ctl/view.h"
#include "tools/leftmost/commands.h"

#define FIRST_DELAY_MS 250 /* a rate needs two looks */
#define SUMMARY_ROWS   7 /* without that on real use */
#define TABS_COLUMN    34
#define TAB_COLUMNS    10
#define FIXED_COLUMNS  52 /* of a queue's row, without its bar and name */
#define PLAIN_COLUMNS  80
#define NARROWEST_BAR  12
#define WIDEST_BAR     50

static const char usage[] =
	"Usage: leftmost top [OPTION]...\n"
	"Watch a running scheduler's queues, applications, users or nodes.\n"
	"\n"
	"Tab, or 1 to 4, changes the view. The arrow and page keys scroll, and q\n"
	"quits. In a queue's bar, # is held within its share, + is held beyond it,\n"
	"and . is owed to it. If the output is not a terminal, it prints one plain\n"
	"frame unless -n asks for more.\n"
	"\n"
	"Options:\n" CTL_SOCKET_HELP
	"  --view VIEW       queues (the default), apps, users or nodes\n"
	"  -d, --delay S     seconds between frames (default: 1)\n"
	"  -n, --frames N    stop after N frames\n"
	"  --help            show this\n";

static const Lm__V1__ListApps list_apps = LM__V1__LIST_APPS__INIT;
static const Lm__V1__ListNodes list_nodes = LM__V1__LIST_NODES__INIT;

/* @call fetches the list for @print. The queues come with every snapshot. */
static const struct view {
	const char *name;
	const ProtobufCMessage *call;
	void (*print)(FILE *out, const struct snapshot *now,
		      Lm__V1__Reply *list);
} views[] = {
	{ "queues", NULL, NULL },
	{ "apps", &list_apps.base, text_apps },
	{ "users", &list_apps.base, text_users },
	{ "nodes", &list_nodes.base, text_nodes },
};

/**
 * struct top - the screen's state
 * @client: NULL while the scheduler is away or off, and @err then says why.
 * @view:   An index of views[]; @list is its last reply, or NULL.
 */
struct top {
	const char *path;
	int delay_ms;
	int64_t frames;
	struct lm_client *client;
	struct lm_error err;
	struct snapshot now, before;
	size_t view;
	Lm__V1__Reply *list;
	int scroll;
};

static int fetch_list(struct top *top)
{
	const ProtobufCMessage *call = views[top->view].call;
	Lm__V1__Reply *list = NULL;
	int ret = call ? ctl_fetch(top->client, call, &list, &top->err) : 0;

	if (ret)
		return ret;
	ctl_free(top->list);
	top->list = list;
	return 0;
}

/* On failure the last picture stays, and the next look connects again. */
static int look(struct top *top)
{
	struct snapshot next = { 0 };
	int ret = top->client ? 0 :
				ctl_open(top->path, &top->client, &top->err);

	ret = ret ?: snapshot_take(top->client, &next, &top->err);
	ret = ret ?: fetch_list(top);
	if (ret) {
		snapshot_free(&next);
		lm_client_close(top->client);
		top->client = NULL;
		return ret;
	}
	snapshot_free(&top->before);
	top->before = top->now;
	top->now = next;
	/* A restart, or a rebuild inside Hadoop, starts the counters again. */
	if (top->before.stats &&
	    (top->before.instance != next.instance ||
	     top->before.stats->heartbeats > next.stats->heartbeats))
		snapshot_free(&top->before);
	return 0;
}

static int bar_width(const struct snapshot *snapshot, int columns)
{
	int longest = 0, width;

	for (size_t i = 0; i < snapshot->nr_queues; i++)
		if ((int)strlen(snapshot->queues[i]->name) > longest)
			longest = strlen(snapshot->queues[i]->name);
	width = columns - FIXED_COLUMNS - longest - 1;
	if (width < NARROWEST_BAR)
		return 0;
	return width < WIDEST_BAR ? width : WIDEST_BAR;
}

static void print_frame(FILE *out, const struct top *top, int columns)
{
	const struct snapshot *before = top->before.stats ? &top->before : NULL;

	if (top->client)
		cli_printf(out, "leftmost %s, every %g s\n",
			   lm_client_welcome(top->client)->version,
			   top->delay_ms / 1e3);
	else
		cli_printf(out, "NOT LIVE: %s\n", top->err.text);
	text_summary(out, &top->now, before);
	if (reload_error(&top->now))
		cli_printf(out, "THE LAST RELOAD FAILED: %s",
			   reload_error(&top->now));
	fputc('\n', out);
	if (!views[top->view].print)
		text_queues(out, &top->now, before,
			    bar_width(&top->now, columns));
	else if (top->list)
		views[top->view].print(out, &top->now, top->list);
}

static int count_lines(const char *text)
{
	int nr = 0;

	for (; *text; text++)
		nr += *text == '\n';
	return nr;
}

static void draw_tabs(const struct top *top)
{
	if (!top->client || move(0, TABS_COLUMN) == ERR)
		return;
	for (size_t i = 0;
	     i < ARRAY_SIZE(views) && getcurx(stdscr) + TAB_COLUMNS < COLS;
	     i++) {
		attrset(i == top->view ? A_REVERSE : A_NORMAL);
		printw(" %zu %s ", i + 1, views[i].name);
	}
	attrset(A_NORMAL);
}

static void draw(struct top *top)
{
	int last, heading = SUMMARY_ROWS + shows_real_use(top->now.stats);
	char *text, *rest;
	size_t len;
	FILE *out = cli_must(open_memstream(&text, &len));

	print_frame(out, top, COLS);
	fclose(out);
	last = count_lines(text) - LINES;
	top->scroll = top->scroll < last ? top->scroll : last;
	top->scroll = top->scroll > 0 ? top->scroll : 0;
	erase();
	rest = text;
	for (int line = 0, row = 0; rest && row < LINES; line++) {
		const char *words = strsep(&rest, "\n");

		/* Unlike addstr(), this cuts a long line and does not wrap it. */
		if (line <= heading || line > heading + top->scroll)
			mvinsstr(row++, 0, words);
	}
	mvchgat(0, 0, -1, A_BOLD, 0, NULL);
	mvchgat(heading, 0, -1, A_REVERSE, 0, NULL);
	draw_tabs(top);
	refresh();
	free(text);
}

static int scroll_step(int key)
{
	int page = LINES - SUMMARY_ROWS - 2;

	return (key == KEY_DOWN) - (key == KEY_UP) +
	       page * ((key == KEY_NPAGE) - (key == KEY_PPAGE));
}

static void change_view(struct top *top, int key)
{
	size_t view = key == '\t' ? (top->view + 1) % ARRAY_SIZE(views) :
				    (size_t)key - '1';

	if (view >= ARRAY_SIZE(views))
		return;
	top->view = view;
	top->scroll = 0;
	ctl_free(top->list);
	top->list = NULL;
	look(top);
}

/* Shows one frame for its time. Return: false to quit. */
static bool show(struct top *top)
{
	int64_t end = lm_net_now_ns() + top->delay_ms * NS_PER_MS;
	int key = 0;

	while (key != ERR && key != 'q' && key != 'Q') {
		int64_t left_ms = (end - lm_net_now_ns()) / NS_PER_MS;

		change_view(top, key);
		top->scroll += scroll_step(key);
		draw(top);
		if (left_ms <= 0)
			return true;
		timeout(left_ms);
		key = getch();
	}
	/* At the end of input, getch() does not wait. */
	if (key == ERR && end > lm_net_now_ns())
		poll(NULL, 0, (end - lm_net_now_ns()) / NS_PER_MS);
	return key == ERR;
}

static int run_on_screen(struct top *top)
{
	SCREEN *screen = newterm(NULL, stdout, stdin);

	if (!screen)
		return cli_fail("cannot use this terminal; is TERM set?");
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	do {
		look(top);
	} while (show(top) && --top->frames);
	endwin();
	delscreen(screen);
	return CLI_OK;
}

static int run_plain(struct top *top)
{
	for (;;) {
		if (look(top))
			return cli_fail("%s", top->err.text);
		print_frame(stdout, top, PLAIN_COLUMNS);
		if (--top->frames <= 0 || fflush(stdout))
			return CLI_OK;
		putchar('\n');
		poll(NULL, 0, top->delay_ms);
	}
}

static int run(struct top *top)
{
	int status;

	if (look(top))
		return cli_fail("%s", top->err.text);
	poll(NULL, 0, FIRST_DELAY_MS);
	status = isatty(STDOUT_FILENO) ? run_on_screen(top) : run_plain(top);
	snapshot_free(&top->now);
	snapshot_free(&top->before);
	ctl_free(top->list);
	lm_client_close(top->client);
	return status;
}

static int take_view(void *ctx, char *text)
{
	struct top *top = ctx;

	for (top->view = 0; top->view < ARRAY_SIZE(views); top->view++)
		if (!strcmp(views[top->view].name, text))
			return CLI_OK;
	return cli_usage("--view takes queues, apps, users or nodes, not '%s'",
			 text);
}

int top_main(int argc, char **argv)
{
	struct top top = { 0 };
	double delay_s = 1;
	const struct cli_option rows[] = {
		{ "--socket", .text = &top.path },
		{ "--view", .take = take_view, .ctx = &top },
		{ "--delay", 'd', CLI_REAL(&delay_s, 0.05, 3600) },
		{ "--frames", 'n', CLI_COUNT(&top.frames, 1, INT32_MAX) },
		{ 0 },
	};
	int status = cli_parse_only_options(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	top.delay_ms = delay_s * 1e3;
	return run(&top);
}
