/* SPDX-License-Identifier: Apache-2.0 */
/* From a file in any syntax to a tree of elements. */
#ifndef CORE_HADOOP_TEXT_FILE_H
#define CORE_HADOOP_TEXT_FILE_H

#include "core/hadoop/text/xml.h"

struct lm_loader;

struct lm_buffer {
	char *data;
	size_t len;
	size_t size;
};

/**
 * struct lm_file - one that is being parsed
 * @here:  The position, for messages and for new elements.
 * @bytes: All of it, and then a NUL.
 */
struct lm_file {
	struct lm_loader *ld;
	struct lm_xml here;
	struct lm_buffer bytes;
};

/* Each returns 0 or the load's error. */

/* file.c */
int lm_file_read(struct lm_loader *ld, const char *path, struct lm_xml **root);
/* Turns @file->bytes from @encoding into UTF-8. */
int lm_file_convert(struct lm_file *file, const char *encoding);
int lm_file_element(struct lm_file *file, const char *name,
		    struct lm_xml **element);
int lm_buffer_reserve(struct lm_buffer *b, size_t more);

/* xml.c. @encoding overrides the file's own, unless it is NULL. */
int lm_xml_parse(struct lm_file *file, const char *encoding,
		 struct lm_xml **root);

/* list.c. @text is @file->bytes, past any byte order mark. */
int lm_list_parse_lines(struct lm_file *file, char *text, struct lm_xml **root);
int lm_list_parse_json(struct lm_file *file, const char *text,
		       struct lm_xml **root);

#endif
