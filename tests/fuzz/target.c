/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For libFuzzer: a byte that picks the output, then files with "NEXTFILE" between them. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "options.h"
#include "original/upgrade.h"

#define SEPARATOR "NEXTFILE"
#define KEEPS_CHECKSUMS 0x80

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const ways[][4] = {
	{ "-Ftext" },
	{ "-Fjsonl" },
	{ "-Flatency" },
	{ "-Fhtml" },
	{ "-Finfo" },
	{ "-Fperfetto" },
	{ "-Fpostgres" },
	{ "-Fclickhouse", "--cluster=c" },
	{ "--table=operations" },
	{ "--query=SELECT * FROM spans" },
	{ "-Fflamegraph" },
	{ "-Ffolded", "--weight=off-cpu" },
	{ "-Fclassic" },
	{ "-Fctf" },
	{ "--device=sda", "--slower=1us", "--comm=d*" },
	{ "-Flatency", "--span=syscall.entry,block.queue,fd", "--span=tick,tick,n" },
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

static void add_sources(source_list *sources, const char *bytes, const char *end)
{
	while (bytes < end && sources->count < 4) {
		const char *next =
			memmem(bytes, (size_t)(end - bytes), SEPARATOR, strlen(SEPARATOR));
		int fd = memfd_create("trace", 0);

		write_all(fd, bytes, (size_t)((next ? next : end) - bytes));
		lseek(fd, 0, SEEK_SET);
		vector_push(sources, source_from_fd(fd, "trace"));
		bytes = next ? next + strlen(SEPARATOR) : end;
	}
}

static void convert_sources(source_list *sources, const char *const way[4])
{
	AUTO_FREE char *folder = xasprintf("%s/fuzz-%d.ctf", temporary_folder(), getpid());
	char *arguments[8] = { "lket-b2a", "-", "-o",
			       strcmp(*way, "-Fctf") ? "/dev/null" : folder };
	struct options options = { 0 };
	struct error error;
	int count = 4;

	for (; way[count - 4]; count++)
		arguments[count] = (char *)way[count - 4];
	if (!options_parse(&options, count, arguments, &error))
		abort();
	vector_for_each(source, sources)
		source_identify(*source, &error);
	struct output *output = options.format->create(&options.output);

	output->format = options.format;
	convert(sources->items, sources->count, &options.reading, output);
	output->format->destroy(output);
	reading_free(&options.reading);
	remove_tree(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *bytes = memcpy(xcalloc(1, size + 1), data, size);
	source_list sources = { 0 };
	struct error error;

	if (size && !(*data & KEEPS_CHECKSUMS))
		mend_checksums(bytes, size);
	add_sources(&sources, bytes + 1, bytes + size);
	if (sources.count && upgrade_original(&sources, &error))
		convert_sources(&sources, ways[*data % ARRAY_SIZE(ways)]);
	vector_for_each(source, &sources)
		source_close(*source);
	free(sources.items);
	return 0;
}
