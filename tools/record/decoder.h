/* SPDX-License-Identifier: Apache-2.0 */
/* From the bytes of a recording's file to its records. Private to tools/record. */
#ifndef TOOLS_RECORD_DECODER_H
#define TOOLS_RECORD_DECODER_H

#include <stdio.h>

#include "net/arena.h"
#include "recording.pb-c.h"

/**
 * struct decoder - one file
 * @version:  0 if it is no recording.
 * @checksum: Of all that has been read, but for the checksums.
 * @fault:    Why there is no next record; NULL at a clean end.
 */
struct decoder {
	FILE *file;
	long version;
	uint32_t checksum;
	uint8_t *bytes;
	size_t room;
	struct lm_arena arena;
	const char *fault;
};

/* Reads the first line. @file is still the caller's. */
void decoder_init(struct decoder *d, FILE *file);
void decoder_exit(struct decoder *d);

/* Return: a record that lasts until the next call, or NULL. */
const Lm__Rec__Record *decoder_next(struct decoder *d);

#endif
