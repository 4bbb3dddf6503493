// SPDX-License-Identifier: Apache-2.0
/* A source of JSON objects, one after another or in an array. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/trace/source.h"

#define BLANKS " \t\r\n"

/* Reads the value at @text, which may be followed by anything. */
static json_t *load(const char *text, const char *end, json_error_t *error)
{
	return json_loadb(text, end - text,
			  JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY |
				  JSON_REJECT_DUPLICATES,
			  error);
}

static void advance(struct source *src, size_t bytes)
{
	src->next_line += source_count_lines(src->at, src->at + bytes);
	src->at += bytes;
}

static void fail_syntax(struct source *src, const json_error_t *error)
{
	const char *end = src->at + error->position;
	bool cut = json_error_code(error) ==
			   json_error_premature_end_of_input ||
		   (end == src->end && !strchr("]}", end[-1]));
	long first = src->line;

	while (end > src->at && strchr(BLANKS, end[-1]))
		end--;
	src->line += source_count_lines(src->at, end);
	if (cut)
		source_fail(
			src,
			"the file is cut off, or a bracket is missing, in the object that starts at line %ld",
			first);
	else if (strstr(error->text, "near '/'"))
		source_fail(src, "bad JSON: it cannot have comments");
	else
		source_fail(src, "bad JSON: %s", error->text);
}

static void next_root(struct source *src)
{
	json_error_t error;

	json_decref(src->root);
	src->root = NULL;
	src->next_item = 0;
	advance(src, strspn(src->at, BLANKS));
	if (!*src->at)
		return;
	src->line = src->next_line;
	src->root_text = src->at;
	src->root = load(src->at, src->end, &error);
	if (src->root)
		advance(src, error.position);
	else
		fail_syntax(src, &error);
}

json_t *object_next(struct source *src)
{
	json_t *object = NULL;

	while (!object && !src->failed) {
		object = json_array_get(src->root, src->next_item++);
		if (object)
			break;
		next_root(src);
		if (!src->root)
			return NULL;
		object = json_is_array(src->root) ? NULL : src->root;
	}
	if (object && !json_is_object(object))
		source_fail(src, "expected a JSON object, in { and }");
	return src->failed ? NULL : object;
}

/* The parser keeps no positions, so a failure walks the text again. */
struct search {
	const json_t *object;
	const char *key;
	const char *end;
	const char *found;
};

static const char *next_token(const char *text)
{
	return text + strspn(text, BLANKS ",:");
}

/* Return: the token after the scalar at @text, which goes to @value. */
static const char *scan(const char *text, const char *end, json_t **value)
{
	json_error_t error;

	*value = cli_must(load(text, end, &error));
	return next_token(text + error.position);
}

/* Walks @value and its @text in step. Return: the token after it. */
static const char *walk(const json_t *value, const char *text,
			struct search *search)
{
	json_t *token;

	if (value == search->object)
		search->found = text;
	if (*text != '[' && *text != '{') {
		text = scan(text, search->end, &token);
		json_decref(token);
		return text;
	}
	text = next_token(text + 1);
	for (size_t i = 0; i < json_array_size(value); i++)
		text = walk(json_array_get(value, i), text, search);
	for (size_t i = 0; i < json_object_size(value); i++) {
		const char *after = scan(text, search->end, &token);
		const char *key = json_string_value(token);

		if (value == search->object && !strcmp(key, search->key))
			search->found = text;
		text = walk(json_object_get(value, key), after, search);
		json_decref(token);
	}
	return next_token(text + 1);
}

void object_fail(struct source *src, const json_t *object, const char *key,
		 const char *format, ...)
{
	struct search search = { object, key, src->end, src->root_text };
	struct lm_error cause;
	va_list args;

	if (src->failed)
		return;
	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	walk(src->root, src->root_text, &search);
	src->line += source_count_lines(src->root_text, search.found);
	source_fail(src, "\"%.80s\" %s", key, cause.text);
}

static void fail_value(struct source *src, const json_t *object,
		       const char *key, const char *wanted)
{
	char *text = cli_must(
		json_dumps(json_object_get(object, key), JSON_ENCODE_ANY));

	object_fail(src, object, key, "must be %s, not %.60s", wanted, text);
	free(text);
}

/* Return: NULL for null too, and for everything after a failure. */
static json_t *get(const struct source *src, const json_t *object,
		   const char *key)
{
	json_t *value = src->failed ? NULL : json_object_get(object, key);

	return json_is_null(value) ? NULL : value;
}

bool object_has(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

void object_require(struct source *src, const json_t *object, const char *key)
{
	if (!object_has(object, key))
		object_fail(src, object, key, "is %s",
			    json_object_get(object, key) ? "null" : "missing");
}

/* Hadoop takes a number in quotes too. */
static bool as_number(const json_t *value, double *number)
{
	if (json_is_string(value))
		return source_number(json_string_value(value), number);
	*number = json_number_value(value);
	return json_is_number(value);
}

int64_t object_int(struct source *src, const json_t *object, const char *key,
		   int64_t min, int64_t max, int64_t fallback)
{
	const json_t *value = get(src, object, key);
	char wanted[80];
	double number;

	if (!value)
		return fallback;
	if (as_number(value, &number) && number >= (double)min &&
	    number <= (double)max && number == (double)(int64_t)number)
		return (int64_t)number;
	snprintf(wanted, sizeof(wanted),
		 "a whole number from %" PRId64 " to %" PRId64, min, max);
	fail_value(src, object, key, wanted);
	return fallback;
}

double object_real(struct source *src, const json_t *object, const char *key,
		   int64_t max, double fallback)
{
	const json_t *value = get(src, object, key);
	char wanted[80];
	double number;

	if (!value)
		return fallback;
	if (as_number(value, &number) && number >= 0 && number <= (double)max)
		return number;
	snprintf(wanted, sizeof(wanted), "a number from 0 to %" PRId64, max);
	fail_value(src, object, key, wanted);
	return fallback;
}

const char *object_name(struct source *src, const json_t *object,
			const char *key)
{
	const json_t *value = get(src, object, key);
	char copy[LM_MAX_NAME];
	const char *name;

	if (!value)
		return NULL;
	if (json_is_integer(value))
		return trace_name(src->trace, "%" JSON_INTEGER_FORMAT,
				  json_integer_value(value));
	if (!json_is_string(value) ||
	    json_string_length(value) >= LM_MAX_NAME) {
		fail_value(src, object, key, "text of at most 255 bytes");
		return NULL;
	}
	snprintf(copy, sizeof(copy), "%s", json_string_value(value));
	name = source_trim(copy);
	return *name ? trace_name(src->trace, "%s", name) : NULL;
}

int object_choice(struct source *src, const json_t *object, const char *key,
		  const char *const *choices)
{
	const char *name = object_name(src, object, key);
	char wanted[128] = "";
	int len = 0;

	if (!name)
		return 0;
	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(name, choices[i]))
			return i;
		len += snprintf(wanted + len, sizeof(wanted) - len, "%s%s",
				i ? " or " : "", choices[i]);
	}
	fail_value(src, object, key, wanted);
	return 0;
}

bool object_bool(struct source *src, const json_t *object, const char *key,
		 bool fallback)
{
	static const char *const words[] = { "false", "true", NULL };
	const json_t *value = get(src, object, key);

	if (!value)
		return fallback;
	if (json_is_boolean(value))
		return json_is_true(value);
	if (json_string_length(value))
		return object_choice(src, object, key, words);
	fail_value(src, object, key, "false or true");
	return fallback;
}

json_t *object_array(struct source *src, const json_t *object, const char *key,
		     json_type type)
{
	json_t *array = get(src, object, key);
	bool good = json_is_array(array);

	for (size_t i = 0; i < json_array_size(array); i++)
		good &= json_typeof(json_array_get(array, i)) == type;
	if (good || !array)
		return array;
	fail_value(src, object, key,
		   type == JSON_OBJECT ? "an array of objects" :
					 "an array of strings");
	return NULL;
}

static bool is_listed(const char *key, const char *const *keys)
{
	while (*keys && strcmp(*keys, key) != 0)
		keys++;
	return *keys;
}

/*
 * Any other name makes a new resource, so a slip in one of these two would leave
 * it at its default. Return: the right spelling, if @name means either.
 */
static const char *standard_name(const char *name)
{
	static const char *const memory[] = { "memory-mb", "memory_mb",
					      "memory.mb", "memorymb",
					      "memory",	   NULL };

	for (int i = 0; memory[i]; i++)
		if (!strcasecmp(name, memory[i]))
			return memory[0];
	if (!strcasecmp(name, "vcores") || !strcasecmp(name, "vcore"))
		return "vcores";
	return NULL;
}

static void read_amount(struct source *src, const json_t *object,
			const char *key, const char *name, struct lm_res *res)
{
	const char *standard = standard_name(name);
	int index = trace_resource(src->trace, standard ?: name);

	if (standard && strcmp(name, standard) != 0)
		object_fail(src, object, key, "must be written \"%.*s%s\"",
			    (int)(name - key), key, standard);
	else if (!object_has(object, key))
		object_fail(
			src, object, key,
			"is null: give an amount, or leave the key out for the default");
	else if (index < 0)
		object_fail(src, object, key, "would be resource %d of %d",
			    LM_MAX_RESOURCES + 1, LM_MAX_RESOURCES);
	else
		res->v[index] = object_int(src, object, key, 0, LM_MAX_AMOUNT,
					   0);
}

void object_resources(struct source *src, json_t *object, const char *prefix,
		      const char *const *others, struct lm_res *res)
{
	size_t len = strlen(prefix);
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		bool named = !strncmp(key, prefix, len) && key[len];
		double number;

		if (is_listed(key, others))
			continue;
		if (named &&
		    (standard_name(key + len) || as_number(value, &number)))
			read_amount(src, object, key, key + len, res);
		else if (!json_is_null(value))
			source_warn(src, "unknown keys are ignored: \"%.80s\"",
				    key);
	}
}
