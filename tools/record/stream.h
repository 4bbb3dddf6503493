/* SPDX-License-Identifier: Apache-2.0 */
/* Files that may be packed with gzip or xz. */
#ifndef TOOLS_RECORD_STREAM_H
#define TOOLS_RECORD_STREAM_H

#include <stdint.h>
#include <stdio.h>

/* @file gives the unpacked bytes, and has an error if they are cut or damaged. */
struct stream {
	FILE *file;
	int fd;
};

/* Return: 0, or errno. End it with fclose(). */
int stream_open(struct stream *stream, const char *path);

/* How many bytes have been read, as they are stored. */
int64_t stream_offset(const struct stream *stream);

#endif
