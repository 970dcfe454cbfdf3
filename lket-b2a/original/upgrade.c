/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "original/upgrade.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "original/descriptions.h"
#include "original/packer.h"
#include "reader/tasks.h"

#define REPORTS 10
#define PROCESS_GROUP 3

/* What the trace has said of a thread so far. */
struct old_task {
	uint32_t pid, ppid;
	const char *comm;
};

struct upgrade {
	string_list *warnings;
	struct old_layout layout;
	VECTOR(struct old_file) files;
	struct map types, tasks;
	struct map comms; /* by pid; they point into the files */
	uint64_t earliest;
	uint32_t next_sequence;
	uint64_t reports;
	struct buffer body;
	struct packer packer;
};

static void survey(struct upgrade *upgrade, const struct old_record *record)
{
	struct packer *packer = &upgrade->packer;

	if (record->is_header)
		return;
	old_types_learn(&upgrade->types, &upgrade->layout, record);
	packer->trace = lket_mix_bytes(packer->trace, record->system,
				       (uint32_t)(record->end - record->system));
	packer->trace = lket_mix(packer->trace, record->ts);
	packer->latest = MAX(packer->latest, record->ts);
	packer->skew = MAX(packer->skew, packer->latest - record->ts);
	upgrade->earliest = MIN(upgrade->earliest, record->ts);
}

/* Takes the fields of a record that begin after its header. */
#define ADD_FIXED(body, record)                                                                    \
	buffer_add(body, (const char *)(record) + sizeof(struct lket_record),                      \
		   sizeof(*(record)) - sizeof(struct lket_record))

static void add_string(struct buffer *body, const char *text)
{
	buffer_add(body, text, strlen(text) + 1);
}

static void send_control(struct upgrade *upgrade, uint32_t cpu, uint64_t ts, uint16_t id)
{
	packer_add(&upgrade->packer, cpu, ts, id, LKET_NO_TID, &upgrade->body, upgrade->body.size);
}

static void describe(struct upgrade *upgrade, uint16_t kind, uint16_t id, const char *name,
		     const struct old_fields *fields)
{
	buffer_add(&upgrade->body, &id, sizeof(id));
	add_string(&upgrade->body, name);
	add_string(&upgrade->body, fields->types ? fields->types : "");
	add_string(&upgrade->body, fields->names ? fields->names : "");
	send_control(upgrade, LKET_NO_CPU, upgrade->earliest, kind);
}

static void write_preamble(struct upgrade *upgrade)
{
	struct lket_begin begin = { .started = upgrade->earliest,
				    .realtime_offset = upgrade->layout.clock == OLD_MICROSECONDS
							       ? 0
							       : INT64_MIN };

	upgrade->packer.trace = upgrade->packer.trace >> 11 | 1;
	upgrade->packer.latest = upgrade->packer.horizon = upgrade->earliest;
	ADD_FIXED(&upgrade->body, &begin);
	add_string(&upgrade->body,
		   upgrade->layout.year == 2006 ? "original 2006" : "original 2007");
	send_control(upgrade, LKET_NO_CPU, upgrade->earliest, LKET_ID_BEGIN);
	for (unsigned order = 0; order <= UINT16_MAX; order++) {
		uint16_t id = LKET_ID(order >> 8, order & 0xFF);
		const struct old_type *type = map_get(&upgrade->types, id);

		if (type)
			describe(upgrade, LKET_ID_DESCRIBE, id, type->name, &type->system);
		if (type && type->user.types)
			describe(upgrade, LKET_ID_EXTEND, id, type->name, &type->user);
	}
}

static void add_loss(struct upgrade *upgrade, uint64_t until)
{
	struct lket_loss loss = { .present = LKET_LOSS_HAS_UNTIL,
				  .reason = LKET_LOSS_REASON_DAMAGED,
				  .until = MAX(until, upgrade->packer.latest) };

	ADD_FIXED(&upgrade->body, &loss);
	send_control(upgrade, LKET_NO_CPU, upgrade->packer.latest, LKET_ID_LOSS);
}

static void name_task(struct upgrade *upgrade, const struct old_record *record)
{
	struct old_task now = { record->pid, record->ppid, map_get(&upgrade->comms, record->pid) };
	struct old_task *told = map_get(&upgrade->tasks, record->tid);
	struct lket_task task = { .tid = record->tid, .pid = now.pid, .ppid = now.ppid };
	uint16_t length = now.comm ? (uint16_t)strnlen(now.comm, COMM_SIZE - 1) : LKET_LENGTH_NULL;

	if (told && told->pid == now.pid && told->ppid == now.ppid && told->comm == now.comm)
		return;
	if (!told)
		map_put(&upgrade->tasks, record->tid, told = NEW(struct old_task));
	*told = now;
	ADD_FIXED(&upgrade->body, &task);
	buffer_add(&upgrade->body, &length, sizeof(length));
	buffer_add(&upgrade->body, now.comm, now.comm ? length : 0);
	send_control(upgrade, record->cpu, record->ts, LKET_ID_TASK);
}

/* Records have no process name. Snapshots, execs and forks are where it can be learnt. */
static void follow_names(struct upgrade *upgrade, const struct old_record *record,
			 const char *event, struct old_subject subject)
{
	void *own = map_get(&upgrade->comms, record->pid);

	if (strstr(event, "exec") && subject.name.kind)
		map_put(&upgrade->comms, record->pid, basename(subject.name.text));
	else if (strstr(event, "snapshot") && subject.name.kind && subject.pid.kind)
		map_put(&upgrade->comms, subject.pid.number, (char *)subject.name.text);
	else if (strstr(event, "fork") && subject.pid.kind && own)
		map_put(&upgrade->comms, subject.pid.number, own);
}

static void add_event(struct upgrade *upgrade, const struct old_record *record)
{
	uint16_t id = LKET_ID(record->group, record->hook);
	const struct old_type *type = map_get(&upgrade->types, id);
	struct old_subject subject = { 0 };
	struct buffer *body = &upgrade->body;

	if (!type)
		return;
	name_task(upgrade, record);
	/* System fields that defy their description are kept among the undecoded bytes. */
	bool decoded = old_fields_convert(&type->system, &upgrade->layout, record->system,
					  record->user, body, &subject);
	size_t own_size = decoded ? body->size : 0;

	if (record->group == PROCESS_GROUP)
		follow_names(upgrade, record, type->name, subject);
	old_fields_convert(&type->user, &upgrade->layout, record->user, record->end, body,
			   &subject);
	packer_add(&upgrade->packer, record->cpu, record->ts, id, record->tid, body, own_size);
}

static void transcribe(struct upgrade *upgrade, const struct old_record *record)
{
	uint32_t missing = record->sequence - upgrade->next_sequence;

	if (upgrade->next_sequence && record->sequence > upgrade->next_sequence) {
		if (++upgrade->reports <= REPORTS)
			warn(upgrade->warnings,
			     "%" PRIu32 " record%s missing from sequence number %" PRIu32
			     " on: dropped, damaged, or in a file that was not given",
			     missing, missing == 1 ? " is" : "s are", upgrade->next_sequence);
		add_loss(upgrade, record->ts);
	}
	upgrade->next_sequence = record->sequence + 1;
	if (!record->is_header)
		add_event(upgrade, record);
}

typedef void visitor(struct upgrade *upgrade, const struct old_record *record);

static void advance(struct upgrade *upgrade, struct old_file *file, visitor *visit)
{
	if (!old_next(&upgrade->layout, file))
		file->record.end = NULL;
	if (!file->damaged_bytes || visit != transcribe)
		return;
	if (++upgrade->reports <= REPORTS)
		warn(upgrade->warnings,
		     "%s, offset %zu: %zu byte%s cut short or damaged, and skipped", file->name,
		     file->damaged_offset, file->damaged_bytes,
		     file->damaged_bytes == 1 ? " is" : "s are");
	add_loss(upgrade, file->record.ts);
}

static void visit_in_sequence(struct upgrade *upgrade, visitor *visit)
{
	vector_for_each(file, &upgrade->files) {
		*file = (struct old_file){ file->name, file->bytes, file->size };
		advance(upgrade, file, visit);
	}
	for (;;) {
		struct old_file *first = NULL;

		vector_for_each(file, &upgrade->files)
			if (file->record.end &&
			    (!first || file->record.sequence < first->record.sequence))
				first = file;
		if (!first)
			return;
		visit(upgrade, &first->record);
		advance(upgrade, first, visit);
	}
}

/* Two passes need the whole input, which may be a pipe. A file that is given twice counts once. */
static bool load(struct upgrade *upgrade, struct source *source, struct error *error)
{
	struct old_file file = { .name = source->name };
	int fd = temporary_file(error);
	bool copied = fd >= 0 && source_copy(source, fd, &file.size, error);

	if (copied && file.size)
		file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file.bytes == MAP_FAILED)
		copied = fail(error, "cannot read %s: %m", source->name);
	close(fd);
	if (!copied || !file.bytes)
		return copied;
	vector_for_each(other, &upgrade->files)
		if (other->size == file.size && !memcmp(other->bytes, file.bytes, file.size))
			return !munmap((void *)file.bytes, file.size);
	vector_push(&upgrade->files, file);
	return true;
}

static bool check_headers(const struct upgrade *upgrade, struct error *error)
{
	const struct old_layout *layout = &upgrade->layout;
	const char *first = NULL;
	struct old_layout other;

	vector_for_each(file, &upgrade->files) {
		if (!old_header(file->bytes, file->size, &other))
			continue;
		if (first)
			return fail(error,
				    "%s and %s begin two traces of the original LKET; convert each "
				    "by itself",
				    first, file->name);
		first = file->name;
	}
	if (layout->clock < OLD_CYCLES || layout->clock > OLD_NANOSECONDS ||
	    (layout->clock == OLD_CYCLES && !layout->khz))
		return fail(error, "%s has an unknown clock: number %d at %" PRIu32 " kHz", first,
			    layout->clock, layout->khz);
	return true;
}

static struct source *write_trace(struct upgrade *upgrade, struct error *error)
{
	struct packer *packer = &upgrade->packer;

	if (!check_headers(upgrade, error) || (packer->fd = temporary_file(error)) < 0)
		return NULL;
	upgrade->earliest = UINT64_MAX;
	visit_in_sequence(upgrade, survey);
	upgrade->earliest = MIN(upgrade->earliest, packer->latest);
	write_preamble(upgrade);
	visit_in_sequence(upgrade, transcribe);
	packer_finish(packer);
	if (!packer->write_error && !lseek(packer->fd, 0, SEEK_SET))
		return source_from_fd(packer->fd, "the original trace");
	error_set(error, "cannot write a temporary file in %s: %s", temporary_folder(),
		  strerror(packer->write_error));
	close(packer->fd);
	return NULL;
}

bool has_original_header(const struct source *source)
{
	struct old_layout layout;

	return old_header(source->first_bytes, source->first_size, &layout);
}

bool is_current_format(const struct source *source)
{
	static const uint32_t magic = LKET_MAGIC;

	return !has_original_header(source) &&
	       memmem(source->first_bytes,
		      MIN(source->first_size, MAX_FRAME_HEADER + sizeof(magic)), &magic,
		      sizeof(magic));
}

struct source *upgrade_original(const source_list *sources, string_list *warnings,
				struct error *error)
{
	AUTO_FREE struct upgrade *upgrade = NEW(struct upgrade);
	bool loaded = true;

	upgrade->warnings = warnings;
	upgrade->packer.context = LKET_IN_UNKNOWN;
	vector_for_each(source, sources) {
		source_sniff(*source);
		if (has_original_header(*source))
			old_header((*source)->first_bytes, (*source)->first_size, &upgrade->layout);
		loaded = loaded && load(upgrade, *source, error);
	}
	struct source *upgraded = loaded ? write_trace(upgrade, error) : NULL;

	vector_for_each(file, &upgrade->files)
		munmap((void *)file->bytes, file->size);
	free(upgrade->files.items);
	map_free(&upgrade->types, old_type_destroy);
	map_free(&upgrade->tasks, free);
	map_free(&upgrade->comms, NULL);
	buffer_free(&upgrade->body);
	return upgraded;
}
