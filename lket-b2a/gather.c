/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "gather.h"

#include <stdlib.h>
#include <unistd.h>

#include "original/upgrade.h"

struct argument {
	const char *path;
	struct source *source; /* NULL for a file, which can be opened again */
	bool is_current;       /* it begins as today's traces do */
};

struct gathering {
	VECTOR(struct argument) arguments;
	bool has_original;
	struct stat output; /* zeroed unless that is an existing file */
	struct inputs *inputs;
	bool has_packets;
	struct error first_complaint;
	string_list complaints; /* about those that are not empty */
};

static bool has_path(const char *path, const struct source *source)
{
	return source->is_file && strcmp(path, "-") != 0;
}

static bool glance_at(struct gathering *gathering, const char *path, struct privacy *privacy,
		      struct error *error)
{
	struct source *source = source_open(path, error);

	if (!source)
		return false;
	if (gathering->output.st_nlink && source->status.st_dev == gathering->output.st_dev &&
	    source->status.st_ino == gathering->output.st_ino)
		error_set(error, "%s is both an input and the output", source->name);
	else if (isatty(source->reader.fd))
		error_set(error, "%s is a terminal, not a trace", source->name);
	else
		source_sniff(source);
	privacy_restrict(privacy, &source->status);
	gathering->has_original |= has_original_header(source);
	struct argument argument = { path, source, is_current_format(source) };

	if (has_path(path, source)) {
		source_close(source);
		argument.source = NULL;
	}
	vector_push(&gathering->arguments, argument);
	return !error_is_set(error);
}

static struct source *take_source(struct argument *argument, struct error *error)
{
	struct source *source = argument->source;

	argument->source = NULL;
	return source ? source : source_open(argument->path, error);
}

/* The file of a CPU that was idle is empty, and that of one cut short may hold no whole packet. */
static bool add(struct gathering *gathering, struct source *source, bool is_named,
		struct error *error)
{
	struct error complaint = { 0 };

	if (source_identify(source, &complaint)) {
		gathering->has_packets = true;
		return inputs_add(gathering->inputs, source, is_named, error);
	}
	error_pass(source->failure ? error : &gathering->first_complaint, &complaint);
	if (source->first_size || source->reader.fault)
		vector_push(&gathering->complaints, xstrdup(complaint.text));
	source_close(source);
	return !error_is_set(error);
}

/* Only one of an original trace's files has a header, so all that are not current belong to it. */
static bool add_all(struct gathering *gathering, struct error *error)
{
	source_list originals = { 0 };

	vector_for_each(argument, &gathering->arguments) {
		struct source *source = error_is_set(error) ? NULL : take_source(argument, error);

		if (source && gathering->has_original && !argument->is_current)
			vector_push(&originals, source);
		else if (source)
			add(gathering, source, has_path(argument->path, source), error);
	}
	struct source *upgraded =
		originals.count && !error_is_set(error)
			? upgrade_original(&originals, inputs_warnings(gathering->inputs), error)
			: NULL;

	vector_for_each(source, &originals)
		source_close(*source);
	free(originals.items);
	if (upgraded)
		add(gathering, upgraded, false, error);
	if (!gathering->has_packets)
		error_pass(error, &gathering->first_complaint);
	return !error_is_set(error);
}

/* Archives and compressors that we cannot look into, and that no output of ours begins like. */
static bool is_opaque(const struct source *source)
{
	static const char *const magics[] = {
		"\3757zXZ", "BZh", "\x04\x22\x4D\x18", "PK\3\4", "7z\xBC\xAF", "LZIP", "\x89LZO",
	};

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (source_begins_with(source, 0, magics[i]))
			return true;
	return source->failure || source->reader.fault;
}

/* As when the output's name is forgotten in `-o trace.*.lket`. */
static bool check_output(const char *path, struct error *error)
{
	const char *name = path ? path : "standard output";
	struct error unread = { 0 };
	struct source *old = source_open(path ? path : "/proc/self/fd/1", &unread);

	if (!old)
		return !path ||
		       fail(error, "%s; it may be a trace, so it is not replaced", unread.text);
	if (source_holds_trace(old))
		error_set(error, "%s is a trace, and no output replaces one; give -o another name",
			  name);
	else if (source_begins_with(old, 0, "SQLite format 3"))
		error_set(error, "the database %s exists; remove it, or add to it with --append",
			  name);
	else if (path && is_opaque(old))
		error_set(error, "%s may be a compressed trace, so it is not replaced", name);
	source_close(old);
	return !error_is_set(error);
}

bool gather_inputs(char *const paths[], size_t count, struct inputs *inputs,
		   struct output_options *output, bool *partial, struct error *error)
{
	struct gathering gathering = { .inputs = inputs };
	struct stat *existing = &gathering.output;

	if ((output->path ? stat(output->path, existing) : fstat(STDOUT_FILENO, existing)) ||
	    !S_ISREG(existing->st_mode))
		*existing = (struct stat){ 0 };
	for (size_t i = 0; i < count && glance_at(&gathering, paths[i], &output->privacy, error);
	     i++)
		;
	/* SQLite itself checks what it appends to. */
	if (!error_is_set(error) && existing->st_size && !output->append)
		check_output(output->path, error);
	if (add_all(&gathering, error) && inputs_arrange(inputs, error))
		vector_for_each(complaint, &gathering.complaints)
			say("%s", *complaint);
	*partial |= gathering.complaints.count > 0;
	vector_for_each(argument, &gathering.arguments)
		if (argument->source)
			source_close(argument->source);
	free(gathering.arguments.items);
	string_list_free(&gathering.complaints);
	return !error_is_set(error);
}
