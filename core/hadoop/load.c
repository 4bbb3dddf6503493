// SPDX-License-Identifier: Apache-2.0
/* lm_hadoop_load(): which files are read, and in what order. */
#include "core/hadoop/capacity/capacity.h"
#include "core/hadoop/fair/fair.h"

#define FILE_KEY    LM_FAIR "allocation.file"
#define ROOT_QUEUES LM_CAPACITY "root.queues"

struct paths {
	const char *allocations;
	const char *site;
};

static int list_resources(struct lm_hadoop *h)
{
	size_t nr = h->resources.nr - LM_FIRST_CUSTOM;
	const char **names = lm_store_alloc(&h->store, nr * sizeof(*names));

	if (!names)
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++)
		names[i] = h->resources.name[LM_FIRST_CUSTOM + i];
	h->config.resources = names;
	h->config.nr_resources = nr;
	return 0;
}

/* Return: NULL if yarn-site.xml names none that is here. */
static const char *allocation_file(struct lm_loader *ld)
{
	const char *name = lm_property_text(ld, FILE_KEY);
	const char *path = name ? lm_properties_locate(ld, name) : NULL;

	if (name && !path)
		lm_property_ignored(
			ld, FILE_KEY,
			"there is no such local file, so no queue is declared");
	return path;
}

static int read_site(struct lm_loader *ld)
{
	int err = lm_properties_read(ld, ld->site);
	const char *types = lm_properties_locate(ld, "resource-types.xml");

	return !err && types ? lm_properties_read(ld, types) : err;
}

static bool has_property_under(const struct lm_loader *ld, const char *prefix)
{
	for (const struct lm_property *p = ld->properties; p; p = p->next) {
		if (p->value && lm_text_after(p->name, prefix))
			return true;
	}
	return false;
}

/* Whether the properties give CapacityScheduler's root any children. */
static bool has_queues(struct lm_loader *ld)
{
	return lm_property_find(ld, ROOT_QUEUES) ||
	       lm_property_bool(ld, LM_CAPACITY "root." LM_AUTO_V1 "enabled",
				false) ||
	       lm_property_bool(ld, LM_CAPACITY "root." LM_AUTO_V2 "enabled",
				false);
}

/*
 * Given only yarn-site.xml, chooses the scheduler: the one that it names, else
 * the one that it has properties for, else the one whose file lies beside it.
 * Return: the file of that scheduler's queues, or NULL.
 */
static const char *follow_site(struct lm_loader *ld)
{
	const char *class = lm_property_text(ld, LM_CLASS);
	const char *beside = lm_properties_locate(ld, "capacity-scheduler.xml");
	bool holds_queues = has_queues(ld);
	bool capacity = holds_queues ||
			(beside && !has_property_under(ld, LM_FAIR));

	if (class)
		capacity = strstr(class, "CapacityScheduler");
	if (capacity && !holds_queues && !beside)
		lm_property_caution(
			ld, LM_CLASS,
			"names CapacityScheduler, but no capacity-scheduler.xml lies beside this file, so no queue is declared");
	else if (capacity)
		ld->h->scheduler = LM_HADOOP_CAPACITY;
	if (!capacity)
		return allocation_file(ld);
	return holds_queues ? NULL : beside;
}

/* Chooses the scheduler by what @path holds. *@root is set if it is fair's. */
static int read_queue_file(struct lm_loader *ld, const char *path,
			   struct lm_xml **root)
{
	struct lm_xml *xml;
	int err = lm_file_read(ld, path, &xml);

	if (err)
		return err;
	if (lm_text_is(xml->name, "allocations")) {
		ld->h->scheduler = LM_HADOOP_FAIR;
		*root = xml;
		return 0;
	}
	if (!lm_text_is(xml->name, "configuration"))
		return lm_bad(
			ld, xml,
			"an allocation file starts with <allocations>, and a capacity-scheduler.xml with <configuration>, not <%.64s>",
			xml->name);
	ld->h->scheduler = LM_HADOOP_CAPACITY;
	err = lm_properties_add(ld, xml);
	if (err || has_queues(ld))
		return err;
	return lm_bad(ld, xml, "no queue is declared: %s",
		      has_property_under(ld, LM_CAPACITY) ?
			      ROOT_QUEUES " is missing or misspelt" :
			      "if this is a yarn-site.xml, give it as --site");
}

static int read_files(struct lm_loader *ld, const void *input)
{
	const struct paths *paths = input;
	const char *queue_file = paths->allocations;
	struct lm_xml *allocations = NULL;
	struct lm_hadoop *h = ld->h;
	int err;

	lm_queue_opts_init(&h->defaults.opts, sizeof(h->defaults.opts));
	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		ld->largest.v[i] = LM_UNLIMITED;
	h->config.defaults = &h->defaults.opts;
	ld->site = paths->site;
	ld->anchor = ld->site ? ld->site : queue_file;

	err = ld->site ? read_site(ld) : 0;
	if (!err && ld->site && !queue_file)
		queue_file = follow_site(ld);
	if (!err && queue_file)
		err = read_queue_file(ld, queue_file, &allocations);
	ld->is_yarn = ld->site;
	lm_variables_drop_unknown(ld);
	/* Before the queues, as it says which resources there are. */
	if (!err && ld->site)
		err = lm_site_read(ld);
	if (!err && (ld->site || h->scheduler == LM_HADOOP_CAPACITY))
		err = lm_site_read_knobs(ld);
	if (!err)
		err = h->scheduler == LM_HADOOP_CAPACITY ?
			      lm_capacity_read(ld) :
			      lm_allocations_read(ld, allocations);
	if (err)
		return err;
	lm_site_advise(ld);
	return list_resources(h);
}

int lm_hadoop_load(const char *allocations, const char *site,
		   struct lm_hadoop **out, struct lm_error *err)
{
	const struct paths paths = { allocations, site };

	return lm_loader_run(read_files, &paths, out, err);
}
