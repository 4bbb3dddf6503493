// SPDX-License-Identifier: Apache-2.0
/* The public face of the readers, but for what opens files and so needs expat. */
#include <locale.h>

#include "core/hadoop/capacity/capacity.h"

/* The host's locale might write 0.5 as "0,5", or fold the case of 'I' oddly. */
static int read_in_c_locale(struct lm_loader *ld, lm_read_fn read,
			    const void *input)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), hosts;
	int err;

	if (!plain)
		return -ENOMEM;
	hosts = uselocale(plain);
	err = read(ld, input);
	uselocale(hosts);
	freelocale(plain);
	return ld->failed ? ld->failed : err;
}

int lm_loader_run(lm_read_fn read, const void *input, struct lm_hadoop **out,
		  struct lm_error *err)
{
	struct lm_error cause = { "" };
	struct lm_loader *ld;
	struct lm_hadoop *h;
	int result = -ENOMEM;

	if (!out)
		return lm_refuse(err, "an argument is NULL");
	ld = lm_zalloc(sizeof(*ld));
	h = lm_zalloc(sizeof(*h));
	if (ld && h) {
		ld->h = h;
		ld->err = &cause;
		h->config.struct_size = sizeof(h->config);
		lm_resource_names_init(&h->resources);
		result = read_in_c_locale(ld, read, input);
		lm_store_free(&ld->scratch);
	}
	lm_free(ld);
	if (result) {
		lm_refuse(err, "%s",
			  result == -ENOMEM ? "out of memory" : cause.text);
		lm_hadoop_free(h);
		return result;
	}
	lm_cautions_sort(h);
	*out = h;
	return 0;
}

struct properties {
	enum lm_hadoop_scheduler scheduler;
	const struct lm_setting *at;
	size_t nr;
};

static int read_properties(struct lm_loader *ld, const void *input)
{
	static const struct lm_xml nowhere = { .file = "the configuration" };
	const struct properties *given = input;

	ld->h->scheduler = given->scheduler;
	ld->is_yarn = true;
	for (size_t i = 0; i < given->nr; i++) {
		const struct lm_setting *setting = &given->at[i];
		struct lm_property *p;

		if (!setting->name || !setting->value)
			return lm_refuse(ld->err, "a property is NULL");
		if (!*setting->name || lm_text_after(setting->name, LM_OURS))
			continue;
		p = lm_property_get(ld, setting->name);
		if (!p)
			return -ENOMEM;
		p->value = setting->value;
		p->at = &nowhere;
	}
	if (given->scheduler == LM_HADOOP_FAIR) {
		lm_site_read_increment(ld, LM_MEMORY_MB);
		lm_site_read_increment(ld, LM_VCORES);
	}
	return ld->failed ? ld->failed : lm_site_read_knobs(ld);
}

int lm_hadoop_load_knobs(enum lm_hadoop_scheduler scheduler,
			 const struct lm_setting *properties, size_t nr,
			 struct lm_hadoop **out, struct lm_error *err)
{
	const struct properties given = { scheduler, properties, nr };

	if ((nr && !properties) || (unsigned int)scheduler > LM_HADOOP_CAPACITY)
		return lm_refuse(err, "an argument is NULL or out of range");
	return lm_loader_run(read_properties, &given, out, err);
}

void lm_hadoop_free(struct lm_hadoop *h)
{
	if (h)
		lm_store_free(&h->store);
	lm_free(h);
}

int lm_hadoop_apply(const struct lm_hadoop *h, struct lm_sched *s,
		    struct lm_error *err)
{
	if (!h || !s)
		return lm_refuse(err, "an argument is NULL");
	return lm_configure(s, &h->config, err);
}

enum lm_hadoop_scheduler lm_hadoop_scheduler(const struct lm_hadoop *h)
{
	return h ? h->scheduler : LM_HADOOP_FAIR;
}

const struct lm_config *lm_hadoop_config(const struct lm_hadoop *h)
{
	return h ? &h->config : NULL;
}

const struct lm_warning *lm_hadoop_warning(const struct lm_hadoop *h,
					   size_t index)
{
	return h && index < h->nr_warnings ? &h->warnings[index] : NULL;
}

const struct lm_hadoop_queue *lm_hadoop_queue(const struct lm_hadoop *h,
					      size_t index)
{
	return h && index < h->config.nr_queues &&
			       !h->config.queues[index].partition ?
		       &h->infos[index] :
		       NULL;
}

const char *lm_hadoop_master_label(const struct lm_hadoop *h)
{
	return h ? h->master_label : NULL;
}

const char *lm_hadoop_rule(const struct lm_hadoop *h, size_t index)
{
	if (h && h->mappings)
		return index < h->mappings->nr ? h->mappings->at[index].text :
						 NULL;
	return h && index < h->nr_rules ? h->rules[index].text : NULL;
}
