// SPDX-License-Identifier: Apache-2.0
/*
 * Properties that are not in XML: Ambari's lines of name=value, and the JSON of
 * EMR and of a ResourceManager. Each becomes the <configuration> that says the same.
 */
#include <jansson.h>
#include <stdio.h>

#include "core/hadoop/conf.h"

#define MAX_MISSES 16 /* each costs a search of the rest of the file */

/**
 * struct list - a <configuration> in the making
 * @link:   Where the next property goes.
 * @cursor: In JSON, the last name that was found; @file->here has its line.
 * @misses: Names that were not found there, since they are written with escapes.
 */
struct list {
	struct lm_file *file;
	struct lm_xml **link;
	const char *cursor;
	int misses;
};

static int start(struct list *list, struct lm_file *file, const char *text,
		 struct lm_xml **root)
{
	int err;

	*list = (struct list){ .file = file, .cursor = text };
	file->here.line = 1;
	err = lm_file_element(file, "configuration", root);
	if (err)
		return err;
	list->link = &(*root)->child;
	if (memchr(file->bytes.data, '\0', file->bytes.len))
		return lm_bad(file->ld, &file->here,
			      "this is not text: it has a NUL byte");
	return 0;
}

/* As in XML, an empty value is none. */
static int add(struct list *list, const char *name, const char *value)
{
	struct lm_store *store = &list->file->ld->scratch;
	char **attrs = lm_store_alloc(store, 5 * sizeof(*attrs));
	const char *texts[] = { "name", name, "value", value };
	int err = attrs ? lm_file_element(list->file, "property", list->link) :
			  -ENOMEM;

	if (err)
		return err;
	for (int i = 0; i < (*value ? 4 : 2); i++) {
		attrs[i] = lm_store_copy(store, texts[i]);
		if (!attrs[i])
			return -ENOMEM;
	}
	attrs[1] = lm_text_trim(attrs[1]);
	(*list->link)->attrs = attrs;
	list->link = &(*list->link)->next;
	return 0;
}

/* A value of blanks alone is one blank, which is an ACL's way to say nobody. */
static int read_line(struct list *list, char *line)
{
	char *name = lm_text_trim(strsep(&line, "="));
	bool blank = line && *line == ' ';

	if (*name == '#' || (!*name && !line))
		return 0;
	if (!line || !*name)
		return lm_bad(
			list->file->ld, &list->file->here,
			"'%.64s' is not name=value, and the file starts like neither XML nor JSON",
			line ? "=" : name);
	line = lm_text_trim(line);
	return add(list, name, blank && !*line ? " " : line);
}

int lm_list_parse_lines(struct lm_file *file, char *text, struct lm_xml **root)
{
	const char *end = strchr(text, '\n') ? "\n" : "\r";
	struct list list;
	int err = start(&list, file, text, root);

	for (; !err && text; file->here.line++)
		err = read_line(&list, strsep(&text, end));
	return err;
}

/* jansson keeps no lines, but it keeps the order, so each name is looked for in turn. */
static void move_to(struct list *list, const char *name)
{
	char quoted[2 * LM_MAX_NAME];
	const char *at;

	if (list->misses > MAX_MISSES)
		return;
	snprintf(quoted, sizeof(quoted), "\"%s\"", name);
	at = memmem(list->cursor,
		    list->file->bytes.data + list->file->bytes.len -
			    list->cursor,
		    quoted, strlen(quoted));
	list->misses += !at;
	for (; at && list->cursor <= at; list->cursor++)
		list->file->here.line += *list->cursor == '\n';
}

static int add_json(struct list *list, const char *name, const json_t *value)
{
	char text[64] = "";

	move_to(list, name);
	if (json_is_string(value))
		return add(list, name, json_string_value(value));
	if (json_is_array(value) || json_is_object(value))
		return lm_bad(list->file->ld, &list->file->here,
			      "the value of %.200s must be a string", name);
	if (value && !json_is_null(value))
		json_dumpb(value, text, sizeof(text) - 1,
			   JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
	return add(list, name, text);
}

static const char *member(const json_t *object, const char *key,
			  const char *other_key)
{
	return json_string_value(json_object_get(object, key) ?:
					 json_object_get(object, other_key));
}

/*
 * Whatever encloses it, a property is an object with a name and a value, or a
 * member whose key has a period. EMR's classifications of other files are left out.
 */
static int read_json(struct list *list, json_t *json)
{
	const char *written = member(json, "Classification", "classification");
	char class[64] = "";
	const char *name = member(json, "name", "key"), *key;
	json_t *inner;
	int err = 0;
	size_t i;

	if (name && strchr(name, '.'))
		return add_json(list, name, json_object_get(json, "value"));
	if (written)
		sscanf(written, " %63s", class);
	if (!strcasecmp(class, "yarn-site"))
		list->file->ld->site = list->file->ld->site ?:
					       list->file->here.file;
	else if (written && strcasecmp(class, "capacity-scheduler") != 0)
		return 0;
	json_array_foreach(json, i, inner)
		err = err ?: read_json(list, inner);
	json_object_foreach(json, key, inner)
		err = err		       ?:
			      strchr(key, '.') ? add_json(list, key, inner) :
						 read_json(list, inner);
	return err;
}

int lm_list_parse_json(struct lm_file *file, const char *text,
		       struct lm_xml **root)
{
	struct list list;
	json_error_t error;
	json_t *json;
	int err = start(&list, file, text, root);

	if (err)
		return err;
	json = json_loads(text, 0, &error);
	if (!json) {
		file->here.line = MAX(error.line, 1);
		return lm_bad(file->ld, &file->here,
			      "bad JSON at column %d: %s", error.column,
			      error.text);
	}
	err = read_json(&list, json);
	json_decref(json);
	return err;
}
