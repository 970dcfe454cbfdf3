/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "common/memory.h"
#include "record/signals.h"

char *trace_file_name(const char *path, uint32_t pid)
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

static char *name_aside(const char *path)
{
	return xasprintf("%s.old.%d", path, getpid());
}

/* It is not emptied, because it may be a hard link, or open to someone else. */
bool trace_file_make_way(const char *path, struct error *error)
{
	AUTO_FREE char *aside = name_aside(path);
	struct stat status;

	if (!strcmp(path, "-") || lstat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	if (status.st_size ? rename(path, aside) : unlink(path))
		return fail(error, "cannot move %s out of the way: %m", path);
	return status.st_size;
}

void trace_file_settle_earlier(const char *path, bool has_started, bool quietly)
{
	AUTO_FREE char *aside = name_aside(path), *old = xasprintf("%s.old", path);
	bool replaces = !access(old, F_OK);

	if (rename(aside, has_started ? old : path)) {
		say("the earlier %s is now %s", path, aside);
		return;
	}
	unlink(aside); /* rename() leaves both names if they are links to one file */
	if (has_started && !quietly)
		say("the earlier %s is now %s%s", path, old,
		    replaces ? ", in place of the one before" : "");
}

/* A FIFO opens only when it has a reader. */
static bool open_special(struct trace_file *file, struct error *error)
{
	struct stat status;

	file->fd = open_for_reader(file->name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	if (file->fd < 0 && errno == ETIMEDOUT)
		return fail(error, "nothing is recorded: nobody has opened %s to read it",
			    file->name);
	if (file->fd < 0)
		return fail(error, "cannot write %s: %m", file->name);
	return (!fstat(file->fd, &status) && !S_ISREG(status.st_mode) &&
		!S_ISBLK(status.st_mode)) ||
	       fail(error, "%s is not a place for a trace", file->name);
}

static bool create_file(struct trace_file *file, struct error *error)
{
	struct stat status;
	bool exists = !lstat(file->name, &status);

	if (exists && S_ISLNK(status.st_mode))
		return fail(error, "%s is a symbolic link; a trace is not written through one",
			    file->name);
	if (exists && !S_ISREG(status.st_mode))
		return open_special(file, error);
	file->fd = open(file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return fail(error, "cannot write %s: %m", file->name);
	give_to_sudo_user(file->fd);
	return true;
}

bool trace_file_open(struct trace_file *file, const char *path, bool compressed,
		     struct error *error)
{
	bool is_pipe = !strcmp(path, "-");
	struct stat status;

	*file = (struct trace_file){ .name = xstrdup(is_pipe ? "standard output" : path),
				     .fd = is_pipe ? STDOUT_FILENO : -1 };
	if (!is_pipe && !create_file(file, error))
		return false;
	if (isatty(file->fd))
		return fail(error, "a trace is binary; pipe it, as in `-o - | lket-b2a -`");
	file->has_reader = fstat(file->fd, &status) || !S_ISREG(status.st_mode);
	if (compressed && !(file->compressor = ZSTD_createCCtx()))
		return fail(error, "there is no memory to compress with");
	if (compressed)
		ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_compressionLevel, 1);
	return true;
}

static void write_pieces(struct trace_file *file, struct iovec *piece, size_t count,
			 struct error *error)
{
	while (count && !error_is_set(error)) {
		ssize_t written =
			(file->has_reader ? write_to_reader : writev)(file->fd, piece, (int)count);
		size_t done = (size_t)MAX(written, 0);

		if (written < 0 && errno == ETIMEDOUT && file->has_reader)
			error_set(error, "the reader of %s has stalled", file->name);
		else if (written < 0 && errno != EINTR)
			error_set(error, "cannot write %s: %m", file->name);
		file->size += done;
		for (; count && done >= piece->iov_len; count--)
			done -= piece++->iov_len;
		if (count)
			*piece = (struct iovec){ (char *)piece->iov_base + done,
						 piece->iov_len - done };
	}
}

static void compress(struct trace_file *file, struct iovec piece, ZSTD_EndDirective how,
		     struct error *error)
{
	static char packed[128 << 10];
	ZSTD_inBuffer in = { piece.iov_base, piece.iov_len };
	size_t left = 1;

	while (!error_is_set(error) && (in.pos < in.size || (how != ZSTD_e_continue && left))) {
		ZSTD_outBuffer out = { packed, sizeof(packed) };

		left = ZSTD_compressStream2(file->compressor, &out, &in, how);
		if (ZSTD_isError(left))
			error_set(error, "cannot compress: %s", ZSTD_getErrorName(left));
		write_pieces(file, &(struct iovec){ packed, out.pos }, !!out.pos, error);
	}
	file->has_unflushed = how == ZSTD_e_continue;
}

void trace_file_write(struct trace_file *file, struct iovec pieces[], size_t count,
		      struct error *error)
{
	if (!file->compressor)
		write_pieces(file, pieces, count, error);
	for (size_t i = 0; file->compressor && i < count; i++)
		compress(file, pieces[i], ZSTD_e_continue, error);
}

void trace_file_flush(struct trace_file *file, struct error *error)
{
	if (file->has_unflushed)
		compress(file, (struct iovec){ 0 }, ZSTD_e_flush, error);
}

void trace_file_close(struct trace_file *file, struct error *error)
{
	if (file->compressor)
		compress(file, (struct iovec){ 0 }, ZSTD_e_end, error);
	ZSTD_freeCCtx(file->compressor);
	if (file->name && file->fd >= 0 && close(file->fd))
		error_set(error, "cannot write %s: %m", file->name);
	free(file->name);
	*file = (struct trace_file){ 0 };
}
