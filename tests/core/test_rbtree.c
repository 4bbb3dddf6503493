// SPDX-License-Identifier: Apache-2.0
/* The tree against an array, and its checker against broken trees. */
#include <string.h>

#include "rbtree/update.h"
#include "tests/common/random.h"
#include "tests/core/world.h"

#define ITEMS 512

TestSuite(rbtree, .timeout = TIMEOUT_S);

/* @heaviest summarises @load over the subtree. @born is 0 outside the tree. */
struct item {
	struct lm_rb_node rb;
	int key;
	int load;
	int heaviest;
	int born;
} __attribute__((aligned(8)));

/* The first is the base, and never in the tree. */
static struct item items[ITEMS + 1];
static struct lm_rb_root root;
static int nr_items, births;

static struct item *item_at(uint32_t ref)
{
	return (struct item *)lm_rb_at_or_null(items, ref);
}

static bool less(const struct lm_rb_node *a, const struct lm_rb_node *b)
{
	return ((const struct item *)a)->key < ((const struct item *)b)->key;
}

static bool summarise(void *base, struct lm_rb_node *node)
{
	struct item *item = (struct item *)node;
	int before = item->heaviest;

	expect(base == items);
	item->heaviest = item->load;
	for (int side = 0; side < 2; side++) {
		struct item *child = item_at(node->child[side]);

		if (child && child->heaviest > item->heaviest)
			item->heaviest = child->heaviest;
	}
	return item->heaviest != before;
}

static void insert(struct item *item, int key, int load)
{
	*item = (struct item){ .key = key, .load = load, .born = ++births };
	lm_rb_insert(items, &root, &item->rb, less, summarise);
	nr_items++;
}

static void erase(struct item *item)
{
	lm_rb_erase(items, &root, &item->rb, summarise);
	memset(item, 0, sizeof(*item));
	nr_items--;
}

/* Return: the black height, counted with none of the tree's own code. */
static int black_height(uint32_t ref, bool parent_is_red)
{
	const struct item *item = item_at(ref);
	bool red = item && (item->rb.parent_red & 1);
	int left;

	if (!item)
		return 0;
	expect(!(red && parent_is_red));
	left = black_height(item->rb.child[LM_RB_LEFT], red);
	expect_eq(black_height(item->rb.child[LM_RB_RIGHT], red), left);
	return left + !red;
}

/* Equal keys must stay in their order of arrival. */
static void check_tree(void)
{
	const struct item *last = NULL;
	int nr = 0, heaviest = 0;

	black_height(root.top, true);
	for (struct lm_rb_node *node = lm_rb_first(items, &root); node;
	     node = lm_rb_next(items, node), nr++) {
		const struct item *item = (const struct item *)node;

		expect(item->born);
		expect(lm_rb_step(items, node, LM_RB_LEFT) == (void *)last);
		expect(!last || last->key < item->key ||
		       (last->key == item->key && last->born < item->born));
		if (item->load > heaviest)
			heaviest = item->load;
		last = item;
	}
	expect_eq(nr, nr_items);
	expect_eq(root.top ? item_at(root.top)->heaviest : 0, heaviest);
	expect_eq(lm_rb_check(items, &root, less, summarise), nr_items);
}

Test(rbtree, random_changes_keep_every_rule)
{
	uint64_t random = 1;

	for (int step = 0; step < 20000; step++) {
		int span = 1 << (1 + step / 500 % 9);
		struct item *item = &items[1 + random_below(&random, span)];
		int load = random_below(&random, 1000);

		if (!item->born) {
			insert(item, random_below(&random, span), load);
		} else if (random_one_in(&random, 4)) {
			item->load = load;
			lm_rb_propagate(items, lm_rb_ref(items, &item->rb),
					summarise);
		} else {
			erase(item);
		}
		check_tree();
	}
}

Test(rbtree, sorted_runs_stay_balanced)
{
	for (int round = 0; round < 4; round++) {
		for (int i = 1; i <= ITEMS; i++)
			insert(&items[i], round & 1 ? -i : i, i);
		check_tree();
		for (int i = 1; i <= ITEMS; i++) {
			erase(&items[round & 2 ? ITEMS + 1 - i : i]);
			check_tree();
		}
		expect(!root.top && !root.leftmost);
	}
}

/* The @order-th of the 7! ways to insert seven keys. */
static void insert_permutation(int order)
{
	int keys[] = { 1, 2, 3, 4, 5, 6, 7 };

	for (int left = 7; left; order /= left--) {
		int key = keys[order % left];

		keys[order % left] = keys[left - 1];
		insert(&items[key], key, key % 4);
	}
}

Test(rbtree, every_small_tree_loses_any_node)
{
	for (int round = 0; round < 5040 * 7; round++) {
		insert_permutation(round / 7);
		for (int i = 0; i < 7; i++) {
			erase(&items[1 + (round + i) % 7]);
			check_tree();
		}
	}
}

static void break_tree(int how)
{
	struct item *first = item_at(root.leftmost);

	switch (how) {
	case 0:
		first->rb.parent_red ^= 1;
		break;
	case 1:
		item_at(root.top)->rb.parent_red |= 1;
		break;
	case 2:
		first->rb.parent_red = root.top << 1;
		break;
	case 3:
		first->key = 100;
		break;
	case 4:
		first->load = 100;
		break;
	case 5:
		root.leftmost = root.top;
		break;
	default:
		root.leftmost = 0;
	}
}

Test(rbtree, the_checker_finds_each_kind_of_damage)
{
	for (int how = 0; how < 7; how++) {
		note("damage %d", how);
		root = (struct lm_rb_root){ 0 };
		for (int i = 1; i <= 20; i++)
			insert(&items[i], i, i);
		expect_eq(lm_rb_check(items, &root, less, summarise), 20);
		break_tree(how);
		expect_eq(lm_rb_check(items, &root, less, summarise), -1);
	}
}
