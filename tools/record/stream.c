// SPDX-License-Identifier: Apache-2.0
#include "tools/record/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/common/cli.h"

#define BUFFER	      (64 << 10)
#define MAX_XZ_MEMORY (256 << 20)

/* zlib passes on whatever is not gzip, so it also feeds @xz. */
struct unpacker {
	gzFile gz;
	lzma_stream xz;
	lzma_ret state;
	uint8_t packed[BUFFER];
	char unpacked[BUFFER];
};

static ssize_t read_gzip(void *cookie, char *to, size_t len)
{
	struct unpacker *u = cookie;
	int nr = gzread(u->gz, to, len), code;

	gzerror(u->gz, &code);
	return nr <= 0 && code != Z_OK ? -1 : nr;
}

static ssize_t read_xz(void *cookie, char *to, size_t len)
{
	struct unpacker *u = cookie;

	u->xz.next_out = (uint8_t *)to;
	u->xz.avail_out = len;
	while (u->state == LZMA_OK && u->xz.avail_out == len) {
		if (!u->xz.avail_in) {
			u->xz.next_in = u->packed;
			u->xz.avail_in = gzfread(u->packed, 1, BUFFER, u->gz);
		}
		u->state = lzma_code(&u->xz,
				     u->xz.avail_in ? LZMA_RUN : LZMA_FINISH);
	}
	if (u->xz.avail_out < len || u->state == LZMA_STREAM_END)
		return (ssize_t)(len - u->xz.avail_out);
	return -1;
}

static int close_unpacker(void *cookie)
{
	struct unpacker *u = cookie;

	lzma_end(&u->xz);
	gzclose(u->gz);
	free(u);
	return 0;
}

static bool is_xz(int fd)
{
	static const char magic[] = "\xfd"
				    "7zXZ";
	char start[sizeof(magic)];

	return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       !memcmp(start, magic, sizeof(magic));
}

int stream_open(struct stream *stream, const char *path)
{
	cookie_io_functions_t io = { read_gzip, .close = close_unpacker };
	struct unpacker *u;

	*stream = (struct stream){ .fd = open(path, O_RDONLY | O_CLOEXEC) };
	if (stream->fd < 0)
		return errno;
	u = cli_must(calloc(1, sizeof(*u)));
	u->gz = cli_must(gzdopen(stream->fd, "rb"));
	if (is_xz(stream->fd)) {
		u->state = lzma_stream_decoder(&u->xz, MAX_XZ_MEMORY,
					       LZMA_CONCATENATED);
		io.read = read_xz;
	}
	stream->file = cli_must(fopencookie(u, "r", io));
	setvbuf(stream->file, u->unpacked, _IOFBF, BUFFER);
	return 0;
}

int64_t stream_offset(const struct stream *stream)
{
	return lseek(stream->fd, 0, SEEK_CUR);
}
