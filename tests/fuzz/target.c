/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For libFuzzer: a byte that picks the output, then files with "NEXTFILE" between them. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "gather.h"
#include "options.h"

#define SEPARATOR "NEXTFILE"
#define KEEPS_CHECKSUMS 0x80
#define MOST_FILES 4

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const ways[][4] = {
	{ "-Ftext" },
	{ "-Fjsonl" },
	{ "-Flatency" },
	{ "-Fhtml" },
	{ "-Fjson" },
	{ "-Finfo" },
	{ "-Fperfetto" },
	{ "-Fpostgres" },
	{ "-Fclickhouse", "--cluster=c" },
	{ "--table=operations" },
	{ "--query=SELECT * FROM spans" },
	{ "-Fflamegraph" },
	{ "-Ffolded", "--weight=off-cpu" },
	{ "-Fclassic" },
	{ "-Fprinted" },
	{ "-Fctf" },
	{ "--device=sda", "--slower=1us", "--comm=d*" },
	{ "-Flatency", "--span=syscall.entry,block.queue,fd", "--span=tick,tick,n" },
	{ "-Fwhy", "--budget=*:p99<1ms" },
	{ "-Ftop", "--interval=100ms" },
	{ "-Ffolded", "--weight=wait" },
};

/* Or nearly every mutation would stop at the checksum. */
static void mend_checksums(char *bytes, size_t size)
{
	static const uint32_t magic = LKET_MAGIC;
	struct lket_packet header;

	for (char *at = bytes;
	     (at = memmem(at, (size_t)(bytes + size - at), &magic, sizeof(magic))); at++) {
		size_t left = (size_t)(bytes + size - at);

		if (left < sizeof(header))
			return;
		memcpy(&header, at, sizeof(header));
		if (header.header_size < sizeof(header) || packet_size(&header) > left)
			continue;
		header.checksum = lket_checksum(at, header.header_size, at + header.header_size,
						header.payload_size);
		memcpy(at, &header, sizeof(header));
		at += packet_size(&header) - 1;
	}
}

/* Returns how many it made. */
static size_t make_files(int fds[MOST_FILES], const char *bytes, const char *end)
{
	size_t count = 0;

	while (bytes < end && count < MOST_FILES) {
		const char *next =
			memmem(bytes, (size_t)(end - bytes), SEPARATOR, strlen(SEPARATOR));

		fds[count] = memfd_create("trace", 0);
		write_all(fds[count++], bytes, (size_t)((next ? next : end) - bytes));
		bytes = next ? next + strlen(SEPARATOR) : end;
	}
	return count;
}

static void convert_files(const string_list *paths, const char *const way[4])
{
	AUTO_FREE char *folder = xasprintf("%s/fuzz-%d.ctf", temporary_folder(), getpid());
	char *arguments[8] = { "lket-b2a", "-", "-o",
			       strcmp(*way, "-Fctf") ? "/dev/null" : folder };
	struct inputs *inputs = inputs_create();
	struct options options = { 0 };
	struct error error = { 0 };
	bool partial = false;
	int count = 4;

	for (; way[count - 4]; count++)
		arguments[count] = (char *)way[count - 4];
	if (!options_parse(&options, count, arguments, &error))
		abort();
	if (gather_inputs(paths->items, paths->count, inputs, &options.output, &partial, &error)) {
		struct output *output = options.format->create(&options.output);

		output->format = options.format;
		convert(inputs, &options.reading,
			options.budgets.all.count ? &options.budgets : NULL, output);
		output->format->destroy(output);
	}
	inputs_destroy(inputs);
	options_free(&options);
	remove_tree(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *bytes = memcpy(xcalloc(1, size + 1), data, size);
	string_list paths = { 0 };
	int fds[MOST_FILES];

	if (size && !(*data & KEEPS_CHECKSUMS))
		mend_checksums(bytes, size);
	size_t count = make_files(fds, bytes + 1, bytes + size);

	for (size_t i = 0; i < count; i++)
		vector_push(&paths, xasprintf("/proc/self/fd/%d", fds[i]));
	if (count)
		convert_files(&paths, ways[*data % ARRAY_SIZE(ways)]);
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	string_list_free(&paths);
	return 0;
}
