// SPDX-License-Identifier: Apache-2.0
#include "tools/record/spool.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/common/cli.h"

#define FILES	       16
#define MAX_FILE_BYTES (256 << 20)
#define MAX_QUEUED     (64 << 20)
#define CHUNK_BYTES    (64 << 10)
#define MAX_FRAMING    14
#define DRAIN_US       50000
#define RETRY_S	       5
#define CLOSE_S	       10
#define OWN_FILES      "[0-9]*T*Z-*-[0-9]*" RECORDING_SUFFIX

#define FIRST_LINE RECORDING_MAGIC "2\n"
_Static_assert(RECORDING_VERSION == 2, "the first line has the version");

/* One with a @name begins that file. With a @subfolder too, it is the whole of it. */
struct chunk {
	STAILQ_ENTRY(chunk) link;
	const char *subfolder;
	char name[SPOOL_MAX_NAME];
	uint64_t records;
	size_t len;
	size_t room;
	uint8_t bytes[];
};

STAILQ_HEAD(chunks, chunk);

struct spool_file {
	struct chunk *chunk;
	uint32_t checksum;
};

/**
 * struct spool - @lock guards from @chunks to @closing; the rest is the thread's
 * @queued:  Bytes that have been put and not written.
 * @written: Bytes that have been put since the file began; it is full at @full.
 * @checksum: Of those.
 * @path:    Of @file.
 */
struct spool {
	char *folder;
	int64_t limit_bytes;
	pthread_t thread;
	pthread_mutex_t lock;
	struct chunks chunks;
	struct chunk *last;
	int64_t queued;
	int64_t written;
	int64_t full;
	uint32_t checksum;
	uint64_t lost;
	time_t begun_s;
	bool closing;
	FILE *file;
	char path[PATH_MAX];
	bool complained;
};

static int64_t file_bytes(const struct spool *spool)
{
	return MIN(spool->limit_bytes / FILES, MAX_FILE_BYTES);
}

static int is_own(const struct dirent *entry)
{
	return !fnmatch(OWN_FILES, entry->d_name, 0);
}

/* A full disk leaves empty files, and those go too. */
static void make_room(const struct spool *spool, int dir)
{
	int64_t bytes = file_bytes(spool);
	struct dirent **files = NULL;
	int nr = scandirat(dir, ".", &files, is_own, alphasort);

	while (nr-- > 0) {
		struct stat info;

		if (!fstatat(dir, files[nr]->d_name, &info, 0)) {
			bytes += info.st_size;
			if (bytes > spool->limit_bytes || !info.st_size)
				unlinkat(dir, files[nr]->d_name, 0);
		}
		free(files[nr]);
	}
	free(files);
}

static FILE *create(struct spool *spool, const char *name)
{
	DIR *dir;

	if (mkdir(spool->folder, 0777) && errno != EEXIST)
		return NULL;
	dir = opendir(spool->folder);
	if (!dir)
		return NULL;
	make_room(spool, dirfd(dir));
	closedir(dir);
	snprintf(spool->path, sizeof(spool->path), "%s/%s", spool->folder,
		 name);
	return fopen(spool->path, "wxe");
}

static void close_file(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	spool->file = NULL;
}

/* The next version of it makes up for one that cannot be written. */
static void replace_file(const struct spool *spool, const struct chunk *chunk)
{
	char path[PATH_MAX], draft[PATH_MAX];
	bool written;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", spool->folder, chunk->subfolder);
	mkdir(path, 0777);
	snprintf(path, sizeof(path), "%s/%s/%s", spool->folder,
		 chunk->subfolder, chunk->name);
	snprintf(draft, sizeof(draft), "%s/%s/.%s", spool->folder,
		 chunk->subfolder, chunk->name);
	file = fopen(draft, "we");
	written = file && fwrite(chunk->bytes, chunk->len, 1, file);
	if (file && !fclose(file) && written && !rename(draft, path))
		return;
	if (!spool->complained)
		cli_warn("cannot write %s: %m", path);
	unlink(draft);
}

/* A file that has been removed still takes writes, which nobody could read. */
static bool write_chunk(struct spool *spool, const struct chunk *chunk)
{
	if (chunk->subfolder) {
		replace_file(spool, chunk);
		return true;
	}
	if (*chunk->name) {
		close_file(spool);
		spool->file = create(spool, chunk->name);
	}
	if (spool->file && fwrite(chunk->bytes, chunk->len, 1, spool->file) &&
	    !fflush(spool->file) && !access(spool->path, F_OK)) {
		spool->complained = false;
		return true;
	}
	if (!spool->complained)
		cli_warn(
			"cannot record into %s, so events are dropped until that is mended: %m",
			spool->folder);
	spool->complained = true;
	close_file(spool);
	return false;
}

/* Return: whether there may be more. */
static bool drain(struct spool *spool)
{
	struct chunk *chunk, *next;
	bool closing;

	pthread_mutex_lock(&spool->lock);
	chunk = STAILQ_FIRST(&spool->chunks);
	STAILQ_INIT(&spool->chunks);
	spool->last = NULL;
	closing = spool->closing;
	pthread_mutex_unlock(&spool->lock);

	for (; chunk; chunk = next) {
		bool written = write_chunk(spool, chunk);

		next = STAILQ_NEXT(chunk, link);
		pthread_mutex_lock(&spool->lock);
		spool->queued -= (int64_t)chunk->len;
		spool->lost += written ? 0 : chunk->records;
		pthread_mutex_unlock(&spool->lock);
		free(chunk);
	}
	return !closing;
}

static void *run(void *spool)
{
	while (drain(spool))
		usleep(DRAIN_US);
	close_file(spool);
	return NULL;
}

struct spool *spool_open(const char *folder, int64_t limit_bytes)
{
	struct spool *spool = cli_must(calloc(1, sizeof(*spool)));

	spool->folder = cli_must(strdup(folder));
	spool->limit_bytes = limit_bytes;
	pthread_mutex_init(&spool->lock, NULL);
	STAILQ_INIT(&spool->chunks);
	errno = pthread_create(&spool->thread, NULL, run, spool);
	if (!errno)
		return spool;
	free(spool->folder);
	free(spool);
	return NULL;
}

void spool_close(struct spool *spool)
{
	struct timespec until = { time(NULL) + CLOSE_S, 0 };

	pthread_mutex_lock(&spool->lock);
	spool->closing = true;
	pthread_mutex_unlock(&spool->lock);
	if (pthread_timedjoin_np(spool->thread, NULL, &until))
		return;
	free(spool->folder);
	free(spool);
}

static struct chunk *new_chunk(size_t room)
{
	struct chunk *chunk = cli_must(malloc(sizeof(*chunk) + room));

	*chunk = (struct chunk){ .room = room };
	return chunk;
}

/* Return: the checksum so far. */
static uint32_t put_first_line(struct chunk *chunk)
{
	chunk->len = strlen(FIRST_LINE);
	memcpy(chunk->bytes, FIRST_LINE, chunk->len);
	return crc32_z(0, chunk->bytes, chunk->len);
}

/* @record packs into @len bytes. Return: how many the chunk has gained. */
static size_t frame(struct chunk *chunk, const ProtobufCMessage *record,
		    size_t len, uint32_t *checksum)
{
	uint8_t *start = chunk->bytes + chunk->len, *at = start;
	uint32_t stored;

	for (; len > 0x7f; len >>= 7)
		*at++ = len | 0x80;
	*at++ = len;
	at += protobuf_c_message_pack(record, at);
	*checksum = crc32_z(*checksum, start, at - start);
	stored = htole32(*checksum);
	at = mempcpy(at, &stored, sizeof(stored));
	chunk->records++;
	chunk->len += at - start;
	return at - start;
}

struct spool_file *spool_file_new(const char *subfolder, const char *name)
{
	struct spool_file *file = cli_must(malloc(sizeof(*file)));

	file->chunk = new_chunk(CHUNK_BYTES);
	file->chunk->subfolder = subfolder;
	snprintf(file->chunk->name, SPOOL_MAX_NAME, "%s", name);
	file->checksum = put_first_line(file->chunk);
	return file;
}

void spool_file_put(struct spool_file *file, const ProtobufCMessage *record)
{
	size_t len = protobuf_c_message_get_packed_size(record);
	size_t need = file->chunk->len + len + MAX_FRAMING;

	if (need > file->chunk->room) {
		file->chunk = cli_must(
			realloc(file->chunk, sizeof(struct chunk) + 2 * need));
		file->chunk->room = 2 * need;
	}
	frame(file->chunk, record, len, &file->checksum);
}

void spool_replace(struct spool *spool, struct spool_file *file)
{
	pthread_mutex_lock(&spool->lock);
	if (spool->queued > MAX_QUEUED) {
		free(file->chunk);
	} else {
		STAILQ_INSERT_TAIL(&spool->chunks, file->chunk, link);
		spool->queued += (int64_t)file->chunk->len;
	}
	pthread_mutex_unlock(&spool->lock);
	free(file);
}

static struct chunk *add_chunk(struct spool *spool, size_t room)
{
	spool->last = new_chunk(room);
	STAILQ_INSERT_TAIL(&spool->chunks, spool->last, link);
	return spool->last;
}

static void count_bytes(struct spool *spool, size_t len)
{
	spool->queued += (int64_t)len;
	spool->written += (int64_t)len;
}

uint64_t spool_begin_file(struct spool *spool, int64_t now_ms, uint64_t run_id,
			  uint64_t sequence)
{
	time_t now = now_ms / 1000;
	struct chunk *chunk;
	char stamp[20];
	uint64_t lost;
	struct tm tm;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &tm));
	pthread_mutex_lock(&spool->lock);
	chunk = add_chunk(spool, CHUNK_BYTES);
	snprintf(chunk->name, sizeof(chunk->name),
		 "%s-%08x-%06" PRIu64 RECORDING_SUFFIX, stamp, (uint32_t)run_id,
		 sequence);
	lost = spool->lost;
	spool->lost = spool->written = 0;
	spool->begun_s = time(NULL);
	spool->checksum = put_first_line(chunk);
	count_bytes(spool, chunk->len);
	pthread_mutex_unlock(&spool->lock);
	return lost;
}

static void pack(struct spool *spool, const ProtobufCMessage *record,
		 size_t len)
{
	struct chunk *chunk = spool->last;

	if (!chunk || chunk->room - chunk->len < len + MAX_FRAMING)
		chunk = add_chunk(spool, MAX(len + MAX_FRAMING, CHUNK_BYTES));
	count_bytes(spool, frame(chunk, record, len, &spool->checksum));
}

void spool_put(struct spool *spool, const ProtobufCMessage *record)
{
	size_t len = protobuf_c_message_get_packed_size(record);

	pthread_mutex_lock(&spool->lock);
	if (spool->lost || spool->queued > MAX_QUEUED)
		spool->lost++;
	else
		pack(spool, record, len);
	pthread_mutex_unlock(&spool->lock);
}

void spool_mark(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool->full = MAX(file_bytes(spool), 2 * spool->written);
	pthread_mutex_unlock(&spool->lock);
}

bool spool_has_lost(struct spool *spool)
{
	bool has_lost;

	pthread_mutex_lock(&spool->lock);
	has_lost = spool->lost;
	pthread_mutex_unlock(&spool->lock);
	return has_lost;
}

bool spool_wants_file(struct spool *spool)
{
	bool wants;

	pthread_mutex_lock(&spool->lock);
	if (spool->lost)
		wants = !spool->queued &&
			labs(time(NULL) - spool->begun_s) >= RETRY_S;
	else
		wants = spool->written >= spool->full;
	pthread_mutex_unlock(&spool->lock);
	return wants;
}
