// SPDX-License-Identifier: Apache-2.0
/* A property's value: its text, and its type. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/hadoop/property/property.h"

struct lm_property *lm_property_get(struct lm_loader *ld, const char *name)
{
	struct lm_property *p = lm_catalog_find(&ld->properties_by_name, name);

	if (p)
		return p;
	p = lm_store_alloc(&ld->scratch, sizeof(*p));
	if (!p ||
	    lm_catalog_add(&ld->properties_by_name, &ld->scratch, name, p))
		return NULL;
	p->name = name;
	*(ld->last_property ? &ld->last_property->next : &ld->properties) = p;
	ld->last_property = p;
	return p;
}

struct lm_property *lm_property_find(struct lm_loader *ld, const char *name)
{
	struct lm_property *p = lm_catalog_find(&ld->properties_by_name, name);

	if (!p || !p->value)
		return NULL;
	p->used = true;
	return p;
}

void lm_property_bad(struct lm_loader *ld, const char *name, const char *format,
		     ...)
{
	struct lm_error cause;
	va_list args;

	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	ld->failed = lm_bad(ld, lm_property_find(ld, name)->at, "%.200s %s",
			    name, cause.text);
}

void lm_property_caution(struct lm_loader *ld, const char *name,
			 const char *format, ...)
{
	const struct lm_property *p = lm_property_find(ld, name);
	struct lm_error remark;
	va_list args;

	if (!p)
		return;
	va_start(args, format);
	vsnprintf(remark.text, sizeof(remark.text), format, args);
	va_end(args);
	/* A property may be read once for each queue and label. */
	for (size_t i = 0; i < ld->h->nr_warnings; i++)
		if (lm_text_after(ld->h->warnings[i].text, name) &&
		    ld->h->warnings[i].line == p->at->line &&
		    lm_text_ends(ld->h->warnings[i].text, remark.text))
			return;
	lm_caution(ld, p->at, "%.400s %s", name, remark.text);
}

void lm_property_ignored(struct lm_loader *ld, const char *name,
			 const char *why)
{
	lm_property_caution(ld, name, "is ignored: %s", why);
}

const char *lm_property_text(struct lm_loader *ld, const char *name)
{
	struct lm_property *p = lm_property_find(ld, name);
	const char *fault = NULL, *value;
	char text[LM_MAX_VALUE], *copy;

	if (!p || ld->failed)
		return NULL;
	if (p->text)
		return p->text;
	value = p->value;
	if (strstr(value, "${")) {
		fault = lm_variables_expand(ld, value, text);
		value = text;
	}
	if (fault) {
		lm_property_bad(ld, name, "%s", fault);
		return NULL;
	}
	copy = lm_store_copy(&ld->scratch, value);
	if (!copy) {
		ld->failed = -ENOMEM;
		return NULL;
	}
	p->text = lm_text_trim(copy);
	p->padded = strlen(p->text) != strlen(value);
	return p->text;
}

char *lm_property_list(struct lm_loader *ld, const char *name)
{
	const char *text = lm_property_text(ld, name);
	char *copy = text ? lm_store_copy(&ld->scratch, text) : NULL;

	if (text && !copy)
		ld->failed = -ENOMEM;
	return copy;
}

bool lm_property_bool(struct lm_loader *ld, const char *name, bool unset)
{
	const char *text = lm_property_text(ld, name);
	struct lm_property *p = lm_property_find(ld, name);

	if (!text || !*text)
		return unset;
	if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
		return !strcasecmp(text, "true");
	lm_caution(
		ld, p->at,
		"%.200s is '%.64s', neither true nor false, so it counts as %s",
		name, text, unset ? "true" : "false");
	p->text = unset ? "true" : "false"; /* so that it warns only once */
	return unset;
}

static void expected(struct lm_loader *ld, const char *name, const char *what,
		     const char *text)
{
	lm_property_bad(ld, name, "takes %s, not '%.64s'%s", what, text,
			strstr(text, "${") ? "; is that variable defined?" :
					     "");
}

static int64_t read_integer(struct lm_loader *ld, const char *name, int64_t max,
			    int64_t unset)
{
	const char *text = lm_property_text(ld, name);
	int64_t value;
	int base;

	if (!text)
		return unset;
	base = strncasecmp(text + (*text == '-'), "0x", 2) ? 10 : 16;
	if (lm_text_integer(text, base, max, &value))
		return value;
	expected(ld, name,
		 max == INT32_MAX ? "a whole number up to 2147483647" :
				    "a whole number",
		 text);
	return unset;
}

int64_t lm_property_int(struct lm_loader *ld, const char *name, int64_t unset)
{
	return read_integer(ld, name, INT32_MAX, unset);
}

int64_t lm_property_long(struct lm_loader *ld, const char *name, int64_t unset)
{
	return read_integer(ld, name, INT64_MAX, unset);
}

double lm_property_real(struct lm_loader *ld, const char *name, double unset)
{
	const char *text = lm_property_text(ld, name);
	double value;

	if (!text)
		return unset;
	if (lm_text_real(text, &value))
		return isnan(value) ? unset : value;
	expected(ld, name, "a number such as 0.5", text);
	return unset;
}
