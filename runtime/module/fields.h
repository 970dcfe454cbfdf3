/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the open event's own fields for a body, as numbers or as the text that lket-b2a shows. */
#ifndef LKET_MODULE_FIELDS_H
#define LKET_MODULE_FIELDS_H

#include "format/display.h"
#include "format/framing.h"
#include "format/generated/events.h"
#include "format/generated/script_tables.h"
#include "kernel/syscalls.h"
#include "module/descriptions.h"
#include "module/stream.h"
#include "module/syscall_tables.h"
#include "module/texts.h"

struct lket_field {
	u16 event;
	const char *name;
	u8 offset, texts_ahead, after_texts; /* it follows so many bytes, texts, and bytes again */
	u8 width;			     /* 0 for a text */
	bool is_signed;
	u8 present_offset, present_bit; /* the bit is 0 unless the field is optional */
	u8 hint;
	const char *labels; /* of an enum or flags, as "1=a,2=b" */
};

static const struct lket_field lket_fields[] = { LKET_FIELD_ROWS };

struct lket_value {
	const struct lket_field *field;
	const struct lket_record *record;
	bool is_null;
	s64 number; /* as it is recorded */
	const char *text;
	u16 size;
};

/* The rows are in the order of their events' ids. */
static const struct lket_field *lket_first_field(u16 event)
{
	size_t low = 0, high = ARRAY_SIZE(lket_fields) - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lket_fields[middle].event < event)
			low = middle + 1;
		else
			high = middle;
	}
	return &lket_fields[low];
}

#define lket_for_each_field(field, id)                                                             \
	for (const struct lket_field *field = lket_first_field(id);                                \
	     field < lket_fields + ARRAY_SIZE(lket_fields) && field->event == (id); field++)

static const char *lket_event_name(u16 id)
{
	const struct lket_description *built_in = lket_find_built_in(id);
	const struct lket_registration *defined = lket_find_registration(id);

	return built_in ? built_in->name : defined ? defined->name : "a marker";
}

static u32 lket_edit_distance(const char *typed, const char *known)
{
	u8 row[LKET_MAX_NAME + 1];
	u32 size = min_t(u32, strlen(known), LKET_MAX_NAME);

	for (u32 j = 0; j <= size; j++)
		row[j] = j;
	for (u32 i = 0; typed[i] && i < LKET_MAX_NAME; i++) {
		u8 diagonal = row[0]++;

		for (u32 j = 1; j <= size; j++) {
			u8 replaced = diagonal + (tolower(typed[i]) != known[j - 1]);

			diagonal = row[j];
			row[j] = min_t(u8, replaced, min(row[j], row[j - 1]) + 1);
		}
	}
	return row[size];
}

static void lket_suggest_field(char *problem, int capacity, u16 id, const char *typed)
{
	const struct lket_field *nearest = NULL;
	u32 least = strlen(typed) / 2 + 2;
	int size = scnprintf(problem, capacity, "%s has no such field", lket_event_name(id));
	const char *lead = " It has: ";

	lket_for_each_field(field, id) {
		u32 distance = lket_edit_distance(typed, field->name);

		nearest = distance < least ? field : nearest;
		least = min(least, distance);
	}
	size += scnprintf(problem + size, capacity - size, nearest ? "; did you mean \"%s\"?" : ".",
			  nearest ? nearest->name : "");
	lket_for_each_field(field, id) {
		size += scnprintf(problem + size, capacity - size, "%s%s", lead, field->name);
		lead = ", ";
	}
}

/* A record may end before its last fields, which are then NULL. */
static void lket_read_value(struct lket_value *value)
{
	const struct lket_field *field = value->field;
	const char *start = (const char *)value->record, *at = start + field->offset;
	const char *end = start + value->record->system_size;
	u16 word = LKET_LENGTH_NULL;

	for (int i = 0; i < field->texts_ahead + !field->width; i++) {
		word = LKET_LENGTH_NULL;
		if (at + sizeof(word) > end)
			break;
		memcpy(&word, at, sizeof(word));
		value->text = at + sizeof(word);
		value->size = word == LKET_LENGTH_NULL ? 0 : word & LKET_LENGTH_MASK;
		at = value->text + value->size;
	}
	if (!field->width) {
		value->is_null = word == LKET_LENGTH_NULL;
		return;
	}
	at += field->after_texts;
	value->text = NULL;
	value->size = 0;
	value->is_null =
		at + field->width > end ||
		(field->present_bit && !(start[field->present_offset] & field->present_bit));
	if (!value->is_null)
		memcpy(&value->number, at, field->width);
	if (field->is_signed)
		value->number = sign_extend64(value->number, 8 * field->width - 1);
}

/*
 * rt_sigreturn restores the registers, and so erases its own number. No other call that exists
 * does, so a return with no number and no ENOSYS is one.
 */
static void lket_restore_sigreturn(struct lket_value *value)
{
	const struct lket_syscall_return *event = (const void *)value->record;

	if ((u16)event->header.stamp == LKET_ID_SYSCALL_RETURN &&
	    value->field->offset == offsetof(struct lket_syscall_return, name) &&
	    LKET_SYSCALL_NUMBER(event->name) == LKET_NO_SYSCALL && event->ret != -ENOSYS &&
	    !lket_in_compat_call(current))
		value->number = lket_syscall_id(false, __NR_rt_sigreturn);
}

/* `comm` may be NULL. Returns the thread's process, or -1 if that is not known. */
static s64 lket_look_up_thread(u32 tid, char *comm)
{
	rcu_read_lock();
	struct task_struct *task = tid == current->pid
					   ? current
					   : pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	s64 pid = task ? task->tgid : tid ? lket_cached_task(tid, comm) : 0;

	if (comm && task)
		strscpy(comm, task->comm, TASK_COMM_LEN);
	else if (comm && !tid)
		sprintf(comm, "swapper/%d", smp_processor_id());
	rcu_read_unlock();
	return pid;
}

/* What the hint makes of the number that is recorded. */
static s64 lket_number_of(struct lket_value *value)
{
	s64 number = value->number;

	switch (value->is_null ? LKET_HINT_NONE : value->field->hint) {
	case LKET_HINT_SYSCALL:
	case LKET_HINT_SYSCALL_NUMBER:
		value->is_null = LKET_SYSCALL_NUMBER(number) == LKET_NO_SYSCALL;
		return value->is_null ? 0 : LKET_SYSCALL_NUMBER(number);
	case LKET_HINT_SYSCALL_ABI:
		return LKET_SYSCALL_ABI(number);
	case LKET_HINT_DEVICE:
	case LKET_HINT_MAJOR:
	case LKET_HINT_MINOR:
	case LKET_HINT_SCHEDULER:
		value->is_null = !number;
		return value->field->hint == LKET_HINT_MAJOR   ? LKET_DEVICE_MAJOR(number)
		       : value->field->hint == LKET_HINT_MINOR ? LKET_DEVICE_MINOR(number)
							       : number;
	case LKET_HINT_PID:
		number = lket_look_up_thread(number, NULL);
		value->is_null = number < 0;
		return max_t(s64, number, 0);
	default:
		return number;
	}
}

/* Returns false with the reason in `problem`. */
static bool lket_find_value(struct lket_value *value, const char *name, char *problem, int capacity)
{
	const struct lket_record *record = __this_cpu_read(lket_cpu_stream)->open;

	if (!record) {
		strscpy(problem, "no event is open; call it in the body of an addevent probe",
			capacity);
		return false;
	}
	lket_for_each_field(field, (u16)record->stamp) {
		if (*field->name != *name || strcmp(field->name, name))
			continue;
		*value = (struct lket_value){ field, record };
		lket_read_value(value);
		lket_restore_sigreturn(value);
		return true;
	}
	lket_suggest_field(problem, capacity, (u16)record->stamp, name);
	return false;
}

static DEFINE_PER_CPU(char[400], lket_field_problem);

/* In a script function of that name. Stops the script if there is no such field. */
#define LKET_FIND_VALUE(function, value, name)                                                     \
	do {                                                                                       \
		char *problem = *this_cpu_ptr(&lket_field_problem);                                \
                                                                                                   \
		if (!lket_find_value(value, name, problem, sizeof(lket_field_problem)))            \
			STAP_ERROR(function "(\"%.64s\"): %s", name, problem);                     \
	} while (0)

static bool lket_is_only_text(const struct lket_field *field)
{
	return !field->width || field->hint == LKET_HINT_COMM || field->hint == LKET_HINT_SCHEDULER;
}

static void lket_format_labels(char *to, const struct lket_field *field, u64 number)
{
	bool is_set = field->hint == LKET_HINT_FLAGS;
	int size = 0;

	for (char *at = (char *)field->labels; *at; at += *at == ',') {
		u64 labelled = simple_strtoull(at, &at, 10);
		int length = strcspn(++at, ",");

		if (is_set ? number & labelled : number == labelled)
			size += scnprintf(to + size, MAXSTRINGLEN - size, "%s%.*s", size ? "|" : "",
					  length, at);
		at += length;
	}
	if (!size && !is_set)
		sprintf(to, "%llu", number);
}

static void lket_format_result(char *to, s64 result)
{
	const char *name = lket_errno_name(result);

	sprintf(to,
		result >= LKET_FIRST_ADDRESS ? "0x%llx"
		: name			     ? "%lld(%s)"
					     : "%lld",
		result, name);
}

static void lket_format_name(char *to, u8 hint, u64 id)
{
	if (!lket_texts)
		return;
	if (hint == LKET_HINT_FILE)
		lket_cached_text(to, &lket_texts->files[id % LKET_FILE_SLOTS],
				 lket_file_itself(id));
	else if (hint == LKET_HINT_CGROUP)
		lket_cached_text(to, &lket_texts->cgroups[id % LKET_CGROUP_SLOTS], id);
	else if (hint == LKET_HINT_STACK)
		lket_cached_stack(to, id);
	else if (hint == LKET_HINT_SCHEDULER)
		lket_cached_text(to, &lket_texts->schedulers[lket_device_slot(id)], id);
	else if (!lket_cached_text(to, &lket_texts->devices[lket_device_slot(id)], id))
		sprintf(to, "%u:%u", LKET_DEVICE_MAJOR(id), (u32)LKET_DEVICE_MINOR(id));
}

static void lket_format_syscall(char *to, u16 syscall)
{
	const char *name = lket_syscall_name(syscall);

	if (name)
		strscpy(to, name, MAXSTRINGLEN);
	else
		sprintf(to, "syscall_%d", LKET_SYSCALL_NUMBER(syscall));
}

/* `to` has MAXSTRINGLEN bytes. NULL is the empty string. */
static void lket_format_value(char *to, struct lket_value *value)
{
	static const char *const abis[] = { "", "x86_64", "i386", "x32", "arm64", "arm" };
	const struct lket_field *field = value->field;
	s64 number = lket_number_of(value), since = number - lket_started;
	const struct lket_syscall_entry *call = (const void *)value->record; /* if it is one */

	BUILD_BUG_ON_MSG(MAXSTRINGLEN < 32, "LKET needs a MAXSTRINGLEN of 32 or more");
	*to = '\0';
	if (value->is_null)
		return;
	if (!field->width) {
		snprintf(to, MAXSTRINGLEN, "%.*s", value->size, value->text);
		return;
	}
	switch (field->hint) {
	case LKET_HINT_ENUM:
	case LKET_HINT_FLAGS:
		return lket_format_labels(to, field, number);
	case LKET_HINT_FILE:
	case LKET_HINT_CGROUP:
	case LKET_HINT_STACK:
	case LKET_HINT_SCHEDULER:
	case LKET_HINT_DEVICE:
		return lket_format_name(to, field->hint, number);
	case LKET_HINT_ERRNO:
		return lket_format_result(to, number);
	case LKET_HINT_SYSCALL:
		return lket_format_syscall(to, value->number);
	case LKET_HINT_SYSCALL_ABI:
		strscpy(to, abis[number % ARRAY_SIZE(abis)], MAXSTRINGLEN);
		return;
	case LKET_HINT_SYSCALL_FLAGS:
		lket_format_flags(to, MAXSTRINGLEN, lket_syscall_name(call->name), call->name,
				  number);
		return;
	case LKET_HINT_COMM:
		lket_look_up_thread(number, to);
		return;
	case LKET_HINT_TIME:
		sprintf(to, "%s%lld.%09lld", since < 0 ? "-" : "", abs(since) / NSEC_PER_SEC,
			abs(since) % NSEC_PER_SEC);
		return;
	case LKET_HINT_HEX:
	case LKET_HINT_ID:
		sprintf(to, "0x%llx", number);
		return;
	default:
		sprintf(to, field->is_signed ? "%lld" : "%llu", number);
	}
}

#endif
