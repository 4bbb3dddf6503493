/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A recording's files, written by a thread of their own and kept under a limit.
 * No call waits for the disk.
 */
#ifndef TOOLS_RECORD_SPOOL_H
#define TOOLS_RECORD_SPOOL_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdint.h>

#define RECORDING_MAGIC	  "leftmost recording "
#define RECORDING_VERSION 2
#define RECORDING_SUFFIX  ".lmrec"
#define SPOOL_MAX_NAME	  64

struct spool;
struct spool_file;

/* Return: NULL, with errno, if its thread cannot start. */
struct spool *spool_open(const char *folder, int64_t limit_bytes);
/* Writes what is left, unless the disk hangs. */
void spool_close(struct spool *spool);

/* Return: how many records were lost since the last file was begun. */
uint64_t spool_begin_file(struct spool *spool, int64_t now_ms, uint64_t run,
			  uint64_t sequence);

/* Once a record is lost, so are all until the next file. */
void spool_put(struct spool *spool, const ProtobufCMessage *record);

/* What has been put so far is the least that this file could hold. */
void spool_mark(struct spool *spool);

/* Records have been lost since the file began. */
bool spool_has_lost(struct spool *spool);

/* The file is full, or has lost records and another is worth trying. */
bool spool_wants_file(struct spool *spool);

/* A small file in @subfolder, a constant. It is put together, and then replaced whole. */
struct spool_file *spool_file_new(const char *subfolder, const char *name);
void spool_file_put(struct spool_file *file, const ProtobufCMessage *record);
void spool_replace(struct spool *spool, struct spool_file *file);

#endif
