// SPDX-License-Identifier: Apache-2.0
#include "core/hadoop/text/xml.h"

#include <expat.h>
#include <stdio.h>

#include "core/hadoop/conf.h"

#define MAX_DEPTH 64

/*
 * Hadoop reads <allocations> and <configuration> with different parsers, so the
 * root element chooses between these.
 */
enum style {
	DOM, /* a CDATA section is a text of its own */
	STREAM, /* texts join, and names lose their prefixes */
};

/**
 * struct parser - one pass over one file
 * @open:       The innermost element that has not ended.
 * @link:       Where the next element goes.
 * @collecting: Text is still part of @open's first.
 * @encoding:   One that the file declares and expat does not know.
 */
struct parser {
	struct lm_loader *ld;
	struct lm_file *file;
	XML_Parser expat;
	enum style style;
	struct lm_xml *open;
	struct lm_xml **link;
	int depth;
	struct lm_buffer text;
	bool collecting;
	char encoding[32];
	int err;
};

static const struct lm_xml *here(struct parser *p)
{
	p->file->here.line = XML_GetCurrentLineNumber(p->expat);
	return &p->file->here;
}

/* expat may call a few more handlers after this, so each looks at @p->err. */
static void stop_on(struct parser *p, int err)
{
	if (!err || p->err)
		return;
	p->err = err;
	XML_StopParser(p->expat, XML_FALSE);
}

static void end_text(struct parser *p)
{
	if (p->text.len) {
		p->open->text = lm_store_text(&p->ld->scratch, p->text.data,
					      p->text.len);
		stop_on(p, p->open->text ? 0 : -ENOMEM);
	}
	p->text.len = 0;
	p->collecting = false;
}

static void on_text(void *ctx, const char *text, int len)
{
	struct parser *p = ctx;

	if (p->err || !len)
		return;
	p->open->is_empty = false;
	if (!p->collecting) {
		for (int i = 0; i < len; i++)
			p->open->has_more |= (unsigned char)text[i] > ' ';
	} else if (lm_buffer_reserve(&p->text, len)) {
		stop_on(p, -ENOMEM);
	} else {
		memcpy(p->text.data + p->text.len, text, len);
		p->text.len += len;
	}
}

static void on_cdata_edge(void *ctx)
{
	struct parser *p = ctx;

	if (!p->err && p->style == DOM && p->text.len)
		end_text(p);
}

static void on_instruction(void *ctx,
			   const char *target __attribute__((unused)),
			   const char *data __attribute__((unused)))
{
	struct parser *p = ctx;

	if (p->style == DOM)
		end_text(p);
}

static char **copy_attrs(struct lm_store *store, const char **attrs)
{
	size_t nr = 0;
	char **copy;

	while (attrs[nr])
		nr++;
	copy = lm_store_alloc(store, (nr + 1) * sizeof(*copy));
	for (size_t i = 0; copy && i < nr; i++) {
		copy[i] = lm_store_copy(store, attrs[i]);
		if (!copy[i])
			return NULL;
	}
	return copy;
}

static int open_element(struct parser *p, const char *name, const char **attrs)
{
	struct lm_xml *element;
	int err;

	if (++p->depth > MAX_DEPTH)
		return lm_too_big(p->ld, here(p), MAX_DEPTH, "nested elements");
	if (!p->open)
		p->style = lm_text_is(name, "allocations") ? DOM : STREAM;
	if (p->style == STREAM && strchr(name, ':'))
		name = strchr(name, ':') + 1;
	here(p);
	err = lm_file_element(p->file, name, &element);
	if (err)
		return err;
	element->attrs = copy_attrs(&p->ld->scratch, attrs);
	if (!element->attrs)
		return -ENOMEM;
	element->is_empty = true;
	element->parent = p->open;
	if (p->open)
		p->open->is_empty = false;
	*p->link = element;
	p->link = &element->child;
	p->open = element;
	p->collecting = true;
	return 0;
}

static void on_start(void *ctx, const char *name, const char **attrs)
{
	struct parser *p = ctx;

	end_text(p);
	if (!p->err)
		stop_on(p, open_element(p, name, attrs));
}

static void on_end(void *ctx, const char *name __attribute__((unused)))
{
	struct parser *p = ctx;

	end_text(p);
	if (p->err)
		return;
	p->link = &p->open->next;
	p->open = p->open->parent;
	p->depth--;
}

static void on_doctype(void *ctx, const char *name,
		       const char *system __attribute__((unused)),
		       const char *public __attribute__((unused)),
		       int has_subset __attribute__((unused)))
{
	struct parser *p = ctx;

	stop_on(p, lm_bad(p->ld, here(p),
			  "<!DOCTYPE %.32s> is not allowed; remove it", name));
}

static int on_encoding(void *ctx, const char *name,
		       XML_Encoding *info __attribute__((unused)))
{
	struct parser *p = ctx;

	snprintf(p->encoding, sizeof(p->encoding), "%s", name);
	return XML_STATUS_ERROR;
}

static int explain(struct parser *p, const struct lm_buffer *file)
{
	enum XML_Error code = XML_GetErrorCode(p->expat);
	size_t at = XML_GetCurrentByteIndex(p->expat);
	const char *cause = XML_ErrorString(code);

	if (code == XML_ERROR_NO_MEMORY)
		return -ENOMEM;
	if (p->open &&
	    (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_TAG_MISMATCH))
		return lm_bad(p->ld, here(p),
			      "bad XML: <%.64s> of line %ld is not closed",
			      p->open->name, p->open->line);
	if (!file->len)
		cause = "the file is empty";
	if (code == XML_ERROR_MISPLACED_XML_PI)
		cause = "nothing may precede '<?xml', not even a blank";
	if (code == XML_ERROR_INVALID_TOKEN && file->data && at < file->len &&
	    file->data[at] & 0x80)
		cause = "a typographic character in markup, or text that is not in the declared encoding (UTF-8 by default)";
	return lm_bad(p->ld, here(p), "bad XML at column %lu: %s",
		      (unsigned long)XML_GetCurrentColumnNumber(p->expat) + 1,
		      cause);
}

static int parse(struct parser *p, const struct lm_buffer *file,
		 const char *encoding)
{
	static const XML_Memory_Handling_Suite seam = { lm_malloc, lm_realloc,
							lm_free };
	int err = 0;

	p->expat = XML_ParserCreate_MM(encoding, &seam, NULL);
	if (!p->expat)
		return -ENOMEM;
	XML_SetUserData(p->expat, p);
	XML_SetElementHandler(p->expat, on_start, on_end);
	XML_SetCharacterDataHandler(p->expat, on_text);
	XML_SetStartDoctypeDeclHandler(p->expat, on_doctype);
	XML_SetUnknownEncodingHandler(p->expat, on_encoding, p);
	XML_SetCdataSectionHandler(p->expat, on_cdata_edge, on_cdata_edge);
	XML_SetProcessingInstructionHandler(p->expat, on_instruction);
	if (XML_Parse(p->expat, file->data, file->len, XML_TRUE) !=
	    XML_STATUS_OK)
		err = p->err ? p->err : explain(p, file);
	XML_ParserFree(p->expat);
	return err;
}

int lm_xml_parse(struct lm_file *file, const char *encoding,
		 struct lm_xml **root)
{
	struct parser p = { .ld = file->ld, .file = file, .link = root };
	int err = parse(&p, &file->bytes, encoding);

	/* Java reads any encoding that a file declares; expat knows only four. */
	if (err == -EINVAL && *p.encoding)
		err = lm_file_convert(file, p.encoding) ?:
			      parse(&p, &file->bytes, "UTF-8");
	lm_free(p.text.data);
	return err;
}

char *lm_xml_attr(const struct lm_xml *element, const char *name)
{
	for (char **attr = element->attrs; *attr; attr += 2) {
		if (lm_text_is(*attr, name))
			return attr[1];
	}
	return NULL;
}
