// SPDX-License-Identifier: Apache-2.0
/* A file's bytes, and which syntax they are in. */
#include "core/hadoop/text/file.h"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include "core/hadoop/conf.h"

#define MAX_BYTES    (16 << 20) /* in all the files of one load */
#define MAX_ELEMENTS (1 << 20) /* likewise */
#define READ_SIZE    16384
#define BLANKS	     " \t\r\n"

int lm_buffer_reserve(struct lm_buffer *b, size_t more)
{
	size_t size = MAX(b->len + more, 2 * b->size);
	char *data;

	if (b->data && b->len + more <= b->size)
		return 0;
	data = lm_realloc(b->data, size);
	if (!data)
		return -ENOMEM;
	b->data = data;
	b->size = size;
	return 0;
}

int lm_file_convert(struct lm_file *file, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	struct lm_buffer from = file->bytes, utf8 = { 0 };
	size_t room = 4 * from.len;
	char *to;
	int err;

	if ((intptr_t)converter == -1)
		return lm_bad(file->ld, &file->here,
			      "the encoding '%s' is unknown", encoding);
	err = lm_buffer_reserve(&utf8, room + 1);
	to = utf8.data;
	if (!err && iconv(converter, &from.data, &from.len, &to, &room))
		err = lm_bad(file->ld, &file->here,
			     "the file is not in %s, which it declares",
			     encoding);
	iconv_close(converter);
	if (err) {
		lm_free(utf8.data);
		return err;
	}
	*to = '\0';
	utf8.len = to - utf8.data;
	lm_free(file->bytes.data);
	file->bytes = utf8;
	return 0;
}

int lm_file_element(struct lm_file *file, const char *name,
		    struct lm_xml **element)
{
	static char *no_attrs[1];
	struct lm_store *store = &file->ld->scratch;

	if (++file->ld->nr_elements > MAX_ELEMENTS)
		return lm_too_big(file->ld, &file->here, MAX_ELEMENTS,
				  "elements");
	*element = lm_store_alloc(store, sizeof(**element));
	if (!*element)
		return -ENOMEM;
	**element = file->here;
	(*element)->attrs = no_attrs;
	(*element)->name = lm_store_copy(store, name);
	return (*element)->name ? 0 : -ENOMEM;
}

static int cannot_read(struct lm_file *file)
{
	int err = errno;
	char text[128];

	lm_bad(file->ld, &file->here, "%s",
	       strerror_r(err, text, sizeof(text)));
	return -err;
}

static int read_all(struct lm_file *file, int fd)
{
	struct lm_buffer *bytes = &file->bytes;

	for (;;) {
		ssize_t len;

		if (lm_buffer_reserve(bytes, READ_SIZE))
			return -ENOMEM;
		bytes->data[bytes->len] = '\0';
		len = TEMP_FAILURE_RETRY(
			read(fd, bytes->data + bytes->len, READ_SIZE));
		if (len <= 0)
			return len ? cannot_read(file) : 0;
		bytes->len += len;
		file->ld->nr_bytes += len;
		if (file->ld->nr_bytes > MAX_BYTES)
			return lm_too_big(file->ld, &file->here, MAX_BYTES,
					  "bytes");
	}
}

/* An empty file, or one with a stray byte before its markup, is bad XML. */
static int parse(struct lm_file *file, struct lm_xml **root)
{
	bool wide = lm_text_after(file->bytes.data, "\xff\xfe") ||
		    lm_text_after(file->bytes.data, "\xfe\xff");
	int err = wide ? lm_file_convert(file, "UTF-16") : 0;
	char *text = file->bytes.data, *first;

	if (err)
		return err;
	if (lm_text_after(text, "\xef\xbb\xbf"))
		text += 3;
	first = text + strspn(text, BLANKS);
	if (*first == '{' || *first == '[')
		return lm_list_parse_json(file, text, root);
	if (*first == '#' || (*first && first[strcspn(first, "=<\n")] != '<'))
		return lm_list_parse_lines(file, text, root);
	return lm_xml_parse(file, wide ? "UTF-8" : NULL, root);
}

int lm_file_read(struct lm_loader *ld, const char *path, struct lm_xml **root)
{
	struct lm_file file = { .ld = ld };
	int fd, err;

	file.here.file = lm_store_copy(&ld->h->store, path);
	if (!file.here.file)
		return -ENOMEM;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return cannot_read(&file);
	err = read_all(&file, fd);
	close(fd);
	err = err ?: parse(&file, root);
	lm_free(file.bytes.data);
	return err;
}
