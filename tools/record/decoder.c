// SPDX-License-Identifier: Apache-2.0
#include "tools/record/decoder.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "tools/common/cli.h"
#include "tools/record/spool.h"

#define MAX_RECORD   (64 << 20)
#define MAX_UNPACKED (256 << 20)
#define MAX_LENGTH   5 /* bytes */

static const char cut[] = "it is cut short";
static const char damaged[] = "a record is damaged";

void decoder_init(struct decoder *d, FILE *file)
{
	const size_t len = strlen(RECORDING_MAGIC);
	char line[sizeof(RECORDING_MAGIC) + 8], *end;
	long version;

	*d = (struct decoder){ .file = file, .arena.limit = MAX_UNPACKED };
	if (!fgets(line, sizeof(line), file) ||
	    strncmp(line, RECORDING_MAGIC, len) != 0)
		return;
	version = strtol(line + len, &end, 10);
	d->version = *end == '\n' && version > 0 ? version : 0;
	d->checksum = crc32_z(0, (uint8_t *)line, strlen(line));
}

void decoder_exit(struct decoder *d)
{
	lm_arena_reset(&d->arena);
	free(d->bytes);
}

/* Return: 0 if there is no record. */
static size_t read_length(struct decoder *d)
{
	uint8_t bytes[MAX_LENGTH];
	size_t len = 0, nr = 0;
	int byte = 0x80;

	for (; byte & 0x80 && nr < MAX_LENGTH; nr++) {
		byte = getc_unlocked(d->file);
		if (byte == EOF) {
			d->fault = nr || ferror(d->file) ? cut : NULL;
			return 0;
		}
		bytes[nr] = byte;
		len |= (size_t)(byte & 0x7f) << 7 * nr;
	}
	d->checksum = crc32_z(d->checksum, bytes, nr);
	/* After a loss of power, a file may end in zeros. */
	if (!len)
		d->fault = cut;
	else if (byte & 0x80 || len > MAX_RECORD)
		d->fault = "a record is too long";
	return d->fault ? 0 : len;
}

static const char *read_record(struct decoder *d, size_t len)
{
	uint32_t stored;

	if (d->room < len) {
		d->room = len;
		d->bytes = cli_must(realloc(d->bytes, len));
	}
	if (!fread_unlocked(d->bytes, len, 1, d->file))
		return cut;
	if (d->version == 1)
		return NULL;
	if (!fread_unlocked(&stored, sizeof(stored), 1, d->file))
		return cut;
	d->checksum = crc32_z(d->checksum, d->bytes, len);
	return le32toh(stored) == d->checksum ? NULL : damaged;
}

const Lm__Rec__Record *decoder_next(struct decoder *d)
{
	size_t len = d->fault ? 0 : read_length(d);
	const Lm__Rec__Record *record;

	lm_arena_reset(&d->arena);
	if (!len || (d->fault = read_record(d, len)))
		return NULL;
	record = lm_arena_unpack(&d->arena, &lm__rec__record__descriptor,
				 d->bytes, len);
	if (!record)
		d->fault = damaged;
	return record;
}
