/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

static char *expand(const char *path, uint32_t pid)
{
	time_t now = time(NULL);
	char *name = xstrdup(""), piece[32];

	for (; *path; path++) {
		int code = *path == '%' && path[1] && strchr("pt%", path[1]) ? *++path : '\0';
		AUTO_FREE char *so_far = name;

		if (code == 'p')
			snprintf(piece, sizeof(piece), "%u", pid);
		else if (code == 't')
			strftime(piece, sizeof(piece), "%Y%m%d-%H%M%S", localtime(&now));
		else
			snprintf(piece, sizeof(piece), "%c", *path);
		name = xasprintf("%s%s", so_far, piece);
	}
	return name;
}

static void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	if (user && group && !geteuid() &&
	    fchown(fd, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10)))
		say("warning: the trace stays root's: %m");
}

/* An old file is unlinked, not emptied: it may be a hard link, or open to someone else. */
static bool create_file(struct sink *sink)
{
	struct stat status;
	bool exists = !lstat(sink->name, &status);

	if (exists && S_ISLNK(status.st_mode))
		return fail(&sink->error,
			    "%s is a symbolic link; a trace is not written through one",
			    sink->name);
	if (exists && !S_ISREG(status.st_mode)) {
		sink->fd = open(sink->name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
		if (sink->fd >= 0 && (fstat(sink->fd, &status) || S_ISREG(status.st_mode) ||
				      S_ISBLK(status.st_mode)))
			return fail(&sink->error, "%s is not a place for a trace", sink->name);
	} else if (!exists || !unlink(sink->name)) {
		sink->fd = open(sink->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (sink->fd >= 0)
			give_to_sudo_user(sink->fd);
	}
	return sink->fd >= 0 || fail(&sink->error, "cannot write %s: %m", sink->name);
}

bool sink_open(struct sink *sink, const char *path, uint32_t pid, uint64_t started)
{
	bool is_pipe = !strcmp(path, "-");

	sink->name = is_pipe ? xstrdup("standard output") : expand(path, pid);
	sink->fd = is_pipe ? STDOUT_FILENO : -1;
	sink->horizon = sink->own_latest = started;
	sink->own = (struct stream){ .cpu = LKET_NO_CPU, .floor = started };
	if (getrandom(&sink->trace, sizeof(sink->trace), 0) < 0)
		return fail(&sink->error, "cannot get random numbers: %m");
	sink->trace >>= 11;
	if (!is_pipe && !create_file(sink))
		return false;
	return !isatty(sink->fd) ||
	       fail(&sink->error, "a trace is binary; pipe it, as in `-o - | lket-b2a -`");
}

bool sink_close(struct sink *sink)
{
	if (sink->fd >= 0 && close(sink->fd) && !*sink->error.text)
		error_set(&sink->error, "cannot write %s: %m", sink->name);
	sink->fd = -1;
	return !*sink->error.text;
}

void sink_flush(struct sink *sink)
{
	size_t count = *sink->error.text ? 0 : 2 * sink->batched;
	ssize_t written = count ? writev(sink->fd, sink->pieces, (int)count) : 0;
	size_t done = written > 0 ? (size_t)written : 0;

	sink->batched = 0;
	/* Whatever that left, for whatever reason, goes piece by piece. */
	for (const struct iovec *piece = sink->pieces; piece < sink->pieces + count; piece++) {
		size_t skip = MIN(done, piece->iov_len);

		done -= skip;
		if (!write_all(sink->fd, (char *)piece->iov_base + skip, piece->iov_len - skip)) {
			error_set(&sink->error, "cannot write %s: %m", sink->name);
			return;
		}
		sink->bytes += piece->iov_len;
	}
}

bool sink_add_packet(struct sink *sink, struct stream *stream, const void *payload, size_t size)
{
	struct lket_packet *header = &sink->headers[sink->batched];

	*header = (struct lket_packet){ .trace = sink->trace,
					.cpu = stream->cpu,
					.sequence = stream->packets++,
					.begin = stream->floor,
					.horizon = sink->horizon,
					.dropped = stream->dropped };
	lket_seal(header, payload, (uint32_t)size);
	sink->pieces[2 * sink->batched] = (struct iovec){ header, sizeof(*header) };
	sink->pieces[2 * sink->batched + 1] = (struct iovec){ (void *)payload, size };
	return ++sink->batched == PACKETS_IN_BATCH;
}

void sink_send_own(struct sink *sink)
{
	sink_add_packet(sink, &sink->own, sink->own_payload, sink->own_used);
	sink_flush(sink);
	sink->own_used = 0;
	sink->own.floor = sink->own_latest = MAX(sink->own_latest, sink->own.floor);
}

static void *grow(struct sink *sink, size_t size)
{
	sink->last->total_size = sink->last->system_size += (uint16_t)size;
	sink->own_used += size;
	return sink->own_payload + sink->own_used - size;
}

void *sink_record(struct sink *sink, uint16_t id, size_t size, uint64_t time)
{
	if (sink->own_used > PACKET_PAYLOAD)
		sink_send_own(sink);
	sink->own_latest = MAX(MAX(sink->own_latest, sink->own.floor), time);
	sink->last = memset(sink->own_payload + sink->own_used, 0, size);
	sink->last->task = LKET_NO_TID;
	sink->last->stamp = sink->own_latest << 16 | id;
	return grow(sink, size);
}

void sink_put_string(struct sink *sink, const char *text)
{
	size_t size = strnlen(text, LKET_MAX_PATH);

	*(char *)mempcpy(grow(sink, size + 1), text, size) = '\0';
}

void sink_put_text(struct sink *sink, const char *text)
{
	uint16_t size = (uint16_t)strnlen(text, LKET_MAX_PATH);

	memcpy(grow(sink, sizeof(size)), &size, sizeof(size));
	memcpy(grow(sink, size), text, size);
}

void fill_loss(struct lket_loss *loss, uint8_t reason, uint64_t count, uint64_t since,
	       uint64_t until, uint16_t event)
{
	*loss = (struct lket_loss){
		.header = { sizeof(*loss), sizeof(*loss), LKET_NO_TID, since << 16 | LKET_ID_LOSS },
		.present = LKET_LOSS_HAS_COUNT | LKET_LOSS_HAS_UNTIL |
			   (event ? LKET_LOSS_HAS_EVENT : 0),
		.reason = reason,
		.count = count,
		.until = until,
		.event = event,
	};
}
