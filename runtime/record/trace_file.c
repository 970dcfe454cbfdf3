/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/trace_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* A FIFO opens only when it has a reader. */
static bool open_special(struct trace_file *file, struct error *error)
{
	file->fd = open_for_reader(&file->queue->output.place);
	if (file->fd < 0 && errno == ETIMEDOUT)
		error_set(error, "nothing is recorded: nobody has opened %s to read it",
			  file->name);
	else if (file->fd < 0)
		error_set(error, "cannot write %s: %m", file->name);
	queued_file_free(file->queue);
	file->queue = NULL;
	return file->fd >= 0;
}

bool trace_file_open(struct trace_file *file, const char *path, struct file_settings *settings,
		     struct error *error)
{
	bool is_standard = !strcmp(path, "-");

	*file = (struct trace_file){ .name = xstrdup(is_standard ? "standard output" : path),
				     .fd = is_standard ? STDOUT_FILENO : -1,
				     .tells_of_stalled_reader = settings->tells_of_stalled_reader };
	if (is_standard)
		file->queue = queued_file_adopt(settings->thread, STDOUT_FILENO, file->name);
	else
		file->queue = queued_file_open(settings->thread, path, settings->reserve, error);
	if (error_is_set(error))
		return false;
	if (file->queue && !file->queue->has_told_stall) {
		settings->reserve = file->queue->output.reserve;
		if (file->queue->output.fd < 0 && !open_special(file, error))
			return false;
	}
	if (isatty(file->fd))
		return fail(error, "a trace is binary; pipe it, as in `-o - | lket-b2a -`");
	if (settings->compresses && !(file->compressor = ZSTD_createCCtx()))
		return fail(error, "there is no memory to compress with");
	if (settings->compresses)
		ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_compressionLevel, 1);
	return true;
}

static void write_pieces(struct trace_file *file, struct iovec *piece, size_t count,
			 struct error *error)
{
	for (; file->queue && count && !error_is_set(error); count--, piece++) {
		queued_file_add(file->queue, piece->iov_base, piece->iov_len);
		file->size += piece->iov_len;
	}
	while (count && !error_is_set(error)) {
		ssize_t written =
			write_to_reader(file->fd, piece, (int)count,
					file->tells_of_stalled_reader ? file->name : NULL);
		size_t done = (size_t)MAX(written, 0);

		if (written < 0 && errno == ETIMEDOUT)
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

bool trace_file_end(struct trace_file *file, bool gives_up, struct error *error)
{
	if (!file->has_ended && file->compressor)
		compress(file, (struct iovec){ 0 }, ZSTD_e_end, error);
	if (!file->has_ended && file->queue)
		queued_file_end(file->queue);
	if (!file->has_ended && file->name && file->fd >= 0 && close(file->fd))
		error_set(error, "cannot write %s: %m", file->name);
	file->has_ended = true;
	return !file->queue || queued_file_wait(file->queue, 0, gives_up, error);
}

void trace_file_close(struct trace_file *file, struct error *error)
{
	trace_file_end(file, false, error);
	ZSTD_freeCCtx(file->compressor);
	queued_file_free(file->queue);
	free(file->name);
	*file = (struct trace_file){ 0 };
}
