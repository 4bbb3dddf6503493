/* SPDX-License-Identifier: Apache-2.0 */
/* An XML file as a tree of elements that know their lines. */
#ifndef CORE_HADOOP_TEXT_XML_H
#define CORE_HADOOP_TEXT_XML_H

#include <stdbool.h>
#include <stddef.h>

/**
 * struct lm_xml - an element; it lasts as long as the loader
 * @file:     Lasts as long as the result.
 * @attrs:    Names and values in turn, then NULL.
 * @text:     The text with which it starts, or NULL.
 * @has_more: More text follows @text, after some markup.
 * @is_empty: It holds nothing, not even a blank.
 */
struct lm_xml {
	const char *file;
	long line;
	const char *name;
	char **attrs;
	char *text;
	bool has_more;
	bool is_empty;
	struct lm_xml *parent;
	struct lm_xml *child;
	struct lm_xml *next;
};

/* NULL if it is absent. */
char *lm_xml_attr(const struct lm_xml *element, const char *name);

#endif
