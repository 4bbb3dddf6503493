// SPDX-License-Identifier: Apache-2.0
/* Collects the properties of a file, following xi:include on this machine. */
#include "core/hadoop/property/property.h"

#include <sys/stat.h>

#define MAX_INCLUDES 64 /* it also ends a file that includes itself */

const char *lm_properties_locate(struct lm_loader *ld, const char *name)
{
	const char *slash = strrchr(ld->anchor, '/');
	const char *local = lm_text_after(name, "file:");
	const char *path;
	struct stat status;
	int folder;

	if (local)
		name = lm_text_after(local, "///") ? local + 2 : local;
	if (strstr(name, "://"))
		return NULL;
	folder = *name == '/' || !slash ? 0 : slash + 1 - ld->anchor;
	path = lm_store_printf(&ld->scratch, "%.*s%s", folder, ld->anchor,
			       name);
	if (!path)
		ld->failed = -ENOMEM;
	else if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	return path;
}

/* Warns of an empty or repeated property, if it is one of the scheduler's. */
static void advise_repeat(struct lm_loader *ld, const struct lm_property *old,
			  const struct lm_property *new)
{
	if (!lm_text_after(new->name, LM_SCHEDULER))
		return;
	/* The file that Hadoop ships has its lists of mappings empty. */
	if (!new->value && lm_text_ends(new->name, "-mappings"))
		return;
	if (!new->value)
		lm_caution(ld, new->at, "%.200s is ignored: it has no value",
			   new->name);
	else if (old->final)
		lm_caution(ld, new->at,
			   "%.200s is ignored: an earlier one is final",
			   new->name);
	else if (old->value && !lm_text_is(old->value, new->value))
		lm_caution(ld, old->at,
			   "%.200s is ignored: it is set again at %s:%ld",
			   new->name, new->at->file, new->at->line);
}

static int read_property(struct lm_loader *ld, const struct lm_xml *element)
{
	const char *final = lm_xml_attr(element, "final");
	struct lm_property *p, new = {
		.name = lm_xml_attr(element, "name"),
		.value = lm_xml_attr(element, "value"),
		.at = element,
	};

	for (const struct lm_xml *e = element->child; e; e = e->next) {
		if (lm_text_is(e->name, "name") && e->text) {
			new.name = lm_text_trim(e->text);
			new.at = e;
		} else if (lm_text_is(e->name, "value") && e->text) {
			new.value = e->text;
		} else if (lm_text_is(e->name, "final")) {
			final = e->text;
		}
	}
	if (!new.name || !*new.name) {
		lm_caution(ld, element,
			   "<property> is ignored: it has no <name>");
		return 0;
	}
	p = lm_property_get(ld, new.name);
	if (!p)
		return -ENOMEM;
	advise_repeat(ld, p, &new);
	if (new.value && !p->final) {
		p->value = new.value;
		p->text = NULL;
		p->at = new.at;
	}
	p->final |= final && lm_text_is(final, "true");
	return 0;
}

static int read_element(struct lm_loader *ld, const struct lm_xml *element);

static int read_children(struct lm_loader *ld, const struct lm_xml *element)
{
	int err = 0;

	for (const struct lm_xml *e = element->child; e && !err; e = e->next)
		err = read_element(ld, e);
	return err;
}

static int read_fallback(struct lm_loader *ld, const struct lm_xml *include,
			 const char *href)
{
	bool remote = strstr(href, "://") && !lm_text_after(href, "file:");
	const struct lm_xml *fallback = include->child;

	while (fallback && !lm_text_is(fallback->name, "fallback"))
		fallback = fallback->next;
	if (!fallback)
		return lm_bad(ld, include, "cannot include '%.128s': %s", href,
			      remote ? "only local files are read" :
				       "there is no such file");
	if (remote)
		lm_caution(ld, include,
			   "'%.128s' is not fetched, so the fallback applies",
			   href);
	return read_children(ld, fallback);
}

static int read_include(struct lm_loader *ld, const struct lm_xml *include)
{
	const char *href = lm_xml_attr(include, "href");
	struct lm_xml *root;
	const char *path;
	int err;

	if (!href) {
		lm_caution(ld, include, "<include> is ignored: it has no href");
		return 0;
	}
	if (++ld->nr_includes > MAX_INCLUDES)
		return lm_too_big(ld, include, MAX_INCLUDES,
				  "includes; does a file include itself?");
	path = lm_properties_locate(ld, href);
	if (!path)
		return read_fallback(ld, include, href);
	err = lm_file_read(ld, path, &root);
	return err ? err : read_element(ld, root);
}

/* Hadoop finds properties at any depth, whatever encloses them. */
static int read_element(struct lm_loader *ld, const struct lm_xml *element)
{
	struct lm_guess guess = { .word = element->name };

	if (lm_text_is(element->name, "property"))
		return read_property(ld, element);
	if (lm_text_is(element->name, "include"))
		return read_include(ld, element);
	lm_guess_try(&guess, "property");
	if (guess.best && !lm_text_is(element->name, "properties"))
		lm_caution(ld, element,
			   "<%s> is ignored; did you mean <property>?",
			   element->name);
	return read_children(ld, element);
}

int lm_properties_add(struct lm_loader *ld, const struct lm_xml *root)
{
	return read_element(ld, root);
}

int lm_properties_read(struct lm_loader *ld, const char *path)
{
	struct lm_xml *root;
	int err = lm_file_read(ld, path, &root);

	if (err)
		return err;
	if (lm_text_is(root->name, "allocations"))
		return lm_bad(
			ld, root,
			"this is an allocation file, not a yarn-site.xml");
	return read_element(ld, root);
}
