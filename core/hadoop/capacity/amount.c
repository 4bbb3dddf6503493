// SPDX-License-Identifier: Apache-2.0
/* Reads "25", "3w", "[memory=10Gi,vcores=4]" and "[memory=50%,vcores=2w]". */
#include <math.h>
#include <stdlib.h>

#include "core/hadoop/capacity/capacity.h"

#define MAX_WEIGHT 10000 /* Hadoop's */
#define NEEDS_NEWER_MODE \
	"in brackets needs " LM_CAPACITY "legacy-queue-mode.enabled=false"

static void set_all(struct lm_amount *amount, enum lm_amount_kind kind,
		    double value)
{
	for (int i = 0; i < LM_MAX_RESOURCES; i++) {
		amount->kind[i] = kind;
		amount->value[i] = value;
	}
}

/* Return: the resource's index, or -1 with the reason in @cause. */
static int find_resource(struct lm_loader *ld, const char *name,
			 struct lm_error *cause)
{
	int index = lm_text_is(name, "memory") ?
			    LM_MEMORY_MB :
			    lm_resource_names_get(&ld->h->resources, name,
						  cause);

	return MAX(index, -1);
}

/* Hadoop turns any amount that has a unit into Mi, whatever the resource. */
static double with_unit(double value, const char *unit)
{
	return *unit ? floorl(value * lm_text_unit(unit) / lm_text_unit("Mi")) :
		       value;
}

static void read_entry(struct lm_capacity *c, struct lm_amount *amount,
		       const char *name, const char *text, bool is_maximum)
{
	const char *unit = text + strspn(text, LM_DIGITS ".");
	enum lm_amount_kind kind = lm_text_is(unit, "%") ? LM_AMOUNT_PERCENT :
				   lm_text_is(unit, "w") ? LM_AMOUNT_WEIGHT :
							   LM_AMOUNT_ABSOLUTE;
	bool absolute = kind == LM_AMOUNT_ABSOLUTE;
	struct lm_loader *ld = c->ld;
	struct lm_error cause;
	int index = find_resource(ld, name, &cause);
	double value = fmin(strtod(text, NULL), LM_MAX_AMOUNT << 20);

	if (index < 0)
		lm_property_caution(ld, amount->key,
				    "has a part that is ignored: %s",
				    cause.text);
	else if (unit == text || strchr(unit, ' ') ||
		 (absolute && strchr(text, '.')))
		lm_property_bad(
			ld, amount->key,
			"takes a whole number with no blank around it for %.64s, not '%.64s'",
			name, text);
	else if (!absolute && c->legacy && is_maximum)
		lm_property_caution(
			ld, amount->key,
			"gives %.64s no amount: '%.64s' " NEEDS_NEWER_MODE,
			name, text);
	else if (!absolute && c->legacy)
		lm_property_bad(ld, amount->key,
				"is wrong: '%.64s' " NEEDS_NEWER_MODE, text);
	else if (absolute && !lm_text_unit(unit))
		lm_property_caution(
			ld, amount->key,
			"gives %.64s no amount: '%.16s' is no unit; Mi, Gi and Ti are",
			name, unit);
	else {
		amount->kind[index] = kind;
		amount->value[index] = absolute ? fmin(with_unit(value, unit),
						       LM_MAX_AMOUNT << 20) :
						  value;
	}
}

static void read_vector(struct lm_capacity *c, struct lm_amount *amount,
			bool is_maximum)
{
	char *list = lm_capacity_exact(c->ld, amount->key) ?
			     lm_property_list(c->ld, amount->key) :
			     NULL;

	if (!list)
		return;
	if (!lm_text_ends(list, "]") || strpbrk(list, "\t\n;")) {
		lm_property_bad(
			c->ld, amount->key,
			"takes one line such as [memory=10240,vcores=12], not '%.64s'",
			list);
		return;
	}
	list[strlen(list) - 1] = '\0';
	list++;
	set_all(amount, LM_AMOUNT_ABSOLUTE, 0);
	for (char *entry; !c->ld->failed && (entry = strsep(&list, ","));) {
		char *name = strsep(&entry, "=");

		/* Only the newer mode drops the blanks around a number. */
		if (entry)
			read_entry(c, amount, lm_text_trim(name),
				   c->legacy ? entry : lm_text_trim(entry),
				   is_maximum);
		else if (*lm_text_trim(name))
			lm_property_caution(
				c->ld, amount->key,
				"has a part that is ignored: '%.64s' has no '='",
				name);
	}
	if (c->legacy && !amount->value[LM_MEMORY_MB])
		set_all(amount, LM_AMOUNT_ABSOLUTE, 0);
}

/* Hadoop knows a weight by its very last character, and trims the number. */
static void read_weight(struct lm_loader *ld, struct lm_amount *amount)
{
	char *text = lm_text_ends(lm_property_find(ld, amount->key)->value,
				  "w") ||
				     lm_capacity_exact(ld, amount->key) ?
			     lm_property_list(ld, amount->key) :
			     NULL;
	double weight;

	if (!text)
		return;
	text[strlen(text) - 1] = '\0';
	if (lm_text_real(lm_text_trim(text), &weight) && weight >= 0 &&
	    weight <= MAX_WEIGHT)
		set_all(amount, LM_AMOUNT_WEIGHT, weight);
	else
		lm_property_bad(ld, amount->key,
				"takes a weight from 0w to %dw, not '%.64sw'",
				MAX_WEIGHT, text);
}

static void read_percent(struct lm_loader *ld, struct lm_amount *amount,
			 const char *text, bool is_maximum)
{
	double percent;

	if (!lm_text_real(text, &percent) || isnan(percent)) {
		lm_property_bad(
			ld, amount->key,
			"takes a percentage such as 12.5 with no sign after it, %sor resources such as [memory=10240,vcores=12], not '%.64s'",
			is_maximum ? "" : "a weight such as 3w, ", text);
		return;
	}
	if (is_maximum && percent == -1)
		percent = 100;
	if (!is_maximum && (percent < 0 || percent > 100))
		lm_property_bad(ld, amount->key,
				"is a percentage, from 0 to 100, not %g",
				percent);
	else if (percent < 0 || percent > 100)
		lm_property_caution(ld, amount->key,
				    "counts as %d: it is a percentage",
				    percent < 0 ? 0 : 100);
	set_all(amount, LM_AMOUNT_PERCENT, fmin(fmax(percent, 0), 100));
}

/* Reads the property @key, if there is one. A failure is left in the loader. */
struct lm_amount lm_capacity_amount(struct lm_capacity *c, const char *key,
				    bool is_maximum)
{
	const char *text = lm_property_text(c->ld, key);
	struct lm_amount amount = { .key = text ? key : NULL };

	if (!text)
		return amount;
	if (*text == '[' && is_maximum && c->legacy && strchr(text, '%') &&
	    lm_text_ends(text, "]")) {
		lm_property_ignored(c->ld, key,
				    "a percentage " NEEDS_NEWER_MODE);
		return (struct lm_amount){ 0 };
	}
	if (*text == '[')
		read_vector(c, &amount, is_maximum);
	else if (!is_maximum && lm_text_ends(text, "w"))
		read_weight(c->ld, &amount);
	else
		read_percent(c->ld, &amount, text, is_maximum);
	if (is_maximum && !c->ld->failed &&
	    memchr(amount.kind, LM_AMOUNT_WEIGHT, sizeof(amount.kind)))
		lm_property_bad(c->ld, key, "cannot be a weight");
	return amount;
}

/* Reads "memory-mb=8192,vcores=4" into @size. What it leaves out is 0. */
void lm_capacity_read_size(struct lm_capacity *c, const char *key,
			   struct lm_res *size)
{
	char *list = lm_property_list(c->ld, key), *entry;
	struct lm_error cause;

	if (list)
		*size = (struct lm_res){ 0 };
	while (!c->ld->failed && (entry = lm_text_next(&list, ",[]"))) {
		char *name = lm_text_trim(strsep(&entry, "="));
		const char *text = entry ? lm_text_trim(entry) : "";
		const char *unit = text + strspn(text, LM_DIGITS);
		int index = find_resource(c->ld, name, &cause);

		/* Here, and only here, these two are binary. */
		if (!strcasecmp(unit, "M") || !strcasecmp(unit, "G"))
			unit = strcasecmp(unit, "M") ? "Gi" : "Mi";
		if (index < 0)
			lm_property_bad(c->ld, key, "is wrong: %s", cause.text);
		else if (!strspn(text, LM_DIGITS) || !lm_text_unit(unit))
			lm_property_bad(
				c->ld, key,
				"takes a list such as memory-mb=8192,vcores=4, not '%.64s' for %.64s",
				text, name);
		else
			size->v[index] =
				fmin(with_unit(strtoll(text, NULL, 10), unit),
				     LM_MAX_AMOUNT);
	}
}
