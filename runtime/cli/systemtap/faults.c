/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/systemtap/faults.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/files.h"

static bool is_version(const char *said, const char *version)
{
	AUTO_FREE char *words = xasprintf("version %s", version);
	const char *at = said ? strstr(said, words) : NULL;

	return at && !isdigit((unsigned char)at[strlen(words)]);
}

static bool is_present(const struct systemtap *systemtap, const struct fault *fault,
		       const char *stap_says)
{
	if (fault->staprun_version)
		return is_version(stap_says, fault->staprun_version);
	if (!systemtap->runtime || !systemtap->headers || !fault->header || !fault->header_text)
		return false;
	vector_for_each(edit, &fault->edits) {
		AUTO_FREE char *path = xasprintf("%s/%s", systemtap->runtime, edit->file);

		if (!file_contains(path, edit->old) || file_contains(path, edit->new))
			return false;
	}
	AUTO_FREE char *header = xasprintf("%s/include/%s", systemtap->headers, fault->header);

	return file_contains(header, fault->header_text) &&
	       (!fault->stap_text ||
		(systemtap->stap && file_contains(systemtap->stap, fault->stap_text)));
}

/* `edit` is the one being read. Its file holds until the next is named. */
static void take_line(struct fault *fault, struct edit *edit, const char *key, const char *value)
{
	const struct {
		const char *key, **place;
	} keys[] = {
		{ "fault", &fault->description },
		{ "header", &fault->header },
		{ "has", &fault->header_text },
		{ "stap has", &fault->stap_text },
		{ "staprun", &fault->staprun_version },
		{ "cflags", &fault->compiler_flags },
		{ "advice", &fault->advice },
		{ "file", &edit->file },
		{ "old", &edit->old },
		{ "new", &edit->new },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i].key))
			*keys[i].place = value;
	if (!strcmp(key, "new") && edit->file && edit->old)
		vector_push(&fault->edits, *edit);
}

struct faults faults_find(const struct systemtap *systemtap, const char *stap_says)
{
	AUTO_FREE char *path =
		xasprintf("%s/workarounds/faults.txt", systemtap->tapset ? systemtap->tapset : "");
	struct faults faults = { systemtap->tapset ? read_file(path, NULL) : NULL };
	struct fault fault = { 0 };
	struct edit edit = { 0 };

	for (char *rest = faults.text, *line; (line = strsep(&rest, "\n"));) {
		char *value = *line == '#' ? NULL : strstr(line, ": ");

		if (value) {
			*value = '\0';
			take_line(&fault, &edit, line, value + 2);
		}
		if (rest && strncmp(rest, "fault: ", strlen("fault: ")) != 0)
			continue;
		if (is_present(systemtap, &fault, stap_says))
			vector_push(&faults.present, fault);
		else
			free(fault.edits.items);
		fault = (struct fault){ 0 };
	}
	return faults;
}

void faults_free(struct faults *faults)
{
	vector_for_each(fault, &faults->present)
		free(fault->edits.items);
	free(faults->present.items);
	free(faults->text);
}
