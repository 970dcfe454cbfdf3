/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "reader/present.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "format/syscalls.h"

__attribute__((format(printf, 2, 3))) static struct value format_value(struct scratch *scratch,
								       const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(scratch->bytes, sizeof(scratch->bytes), format, arguments);
	va_end(arguments);
	return string_value(scratch->bytes);
}

struct value present_label(const struct field *field, uint64_t number, struct scratch *scratch)
{
	vector_for_each(label, &field->labels)
		if (label->number == number)
			return label->name;
	return field->type == FIELD_SIGNED ? format_value(scratch, "%" PRId64, (int64_t)number)
					   : format_value(scratch, "%" PRIu64, number);
}

static struct value present_flags(const struct field *field, uint64_t flags,
				  struct scratch *scratch)
{
	char *at = scratch->bytes,
	     *end = at + sizeof(scratch->bytes) - sizeof("0x1122334455667788|");

	vector_for_each(label, &field->labels) {
		if (!label->number || (flags & label->number) != label->number ||
		    label->name.size >= end - at)
			continue;
		at = mempcpy(at, label->name.text, label->name.size);
		*at++ = '|';
		flags &= ~label->number;
	}
	if (flags)
		at += sprintf(at, "%#" PRIx64 "|", flags);
	return text_value(scratch->bytes,
			  at > scratch->bytes ? (size_t)(at - scratch->bytes) - 1 : 0);
}

struct value present_syscall(uint16_t syscall, struct scratch *scratch)
{
	const char *name = syscall_name(syscall);

	if (name)
		return string_value(name);
	if (LKET_SYSCALL_NUMBER(syscall) == LKET_NO_SYSCALL)
		return NULL_VALUE;
	return format_value(scratch, "syscall_%d", LKET_SYSCALL_NUMBER(syscall));
}

struct value present_device(const struct trace *trace, uint32_t number, struct scratch *scratch)
{
	const struct device *device = objects_device(&trace->objects, number);

	if (device && device->name)
		return text_as_value(device->name);
	if (!number)
		return NULL_VALUE;
	return format_value(scratch, "%u:%u", LKET_DEVICE_MAJOR(number), LKET_DEVICE_MINOR(number));
}

struct value present_alias(const struct trace *trace, uint32_t number, struct scratch *scratch)
{
	const struct device *device = objects_device(&trace->objects, number);

	return device && device->alias ? text_as_value(device->alias)
				       : present_device(trace, number, scratch);
}

struct value present_file(const struct trace *trace, uint64_t id, struct scratch *scratch)
{
	const struct file *file = objects_file(&trace->objects, id);
	struct scratch inner;

	if (!file || file->path)
		return text_as_value(file ? file->path : NULL);
	struct value device = present_device(trace, file->device, &inner);

	return format_value(scratch, "inode %" PRIu64 " on %.*s", file->inode, (int)device.size,
			    device.kind ? device.text : "");
}

struct value present_context(enum lket_context context)
{
	static const char *const names[] = { "task", "softirq", "hardirq", NULL };

	return string_value(names[context]);
}

struct value present_loss_reason(const struct trace *trace, uint8_t reason, struct scratch *scratch)
{
	const struct event_type *type = trace->by_id[LKET_ID_LOSS];

	return present_label(&type->fields.items[event_type_number(type, "reason")], reason,
			     scratch);
}

static const struct identity *task_of(struct trace *trace, const struct event *event, uint64_t tid)
{
	return &tasks_get(&trace->tasks, (uint32_t)MIN(tid, LKET_NO_TID), event->cpu)->is;
}

struct value present_hinted(struct trace *trace, const struct event *event,
			    const struct field *field, uint64_t number, struct scratch *scratch)
{
	const struct device *device;
	const struct event_type *type;

	switch (field->hint) {
	case HINT_SYSCALL_NUMBER:
		return number_if(LKET_SYSCALL_NUMBER(number) != LKET_NO_SYSCALL,
				 LKET_SYSCALL_NUMBER(number));
	case HINT_MAJOR:
		return number_if(number, LKET_DEVICE_MAJOR(number));
	case HINT_MINOR:
		return number_if(number, LKET_DEVICE_MINOR(number));
	case HINT_PID:
		return identity_pid(task_of(trace, event, number));
	case HINT_COMM:
		return identity_comm(task_of(trace, event, number));
	case HINT_ENUM:
		return present_label(field, number, scratch);
	case HINT_FLAGS:
		return present_flags(field, number, scratch);
	case HINT_SYSCALL:
		return present_syscall((uint16_t)number, scratch);
	case HINT_SYSCALL_ABI:
		return string_value(syscall_abi_name((uint16_t)number));
	case HINT_EVENT:
		type = trace->by_id[(uint16_t)number];
		return string_value(type ? type->name : NULL);
	case HINT_DEVICE:
		return present_device(trace, (uint32_t)number, scratch);
	case HINT_SCHEDULER:
		device = objects_device(&trace->objects, number);
		return text_as_value(device ? device->scheduler : NULL);
	case HINT_FILE:
		return present_file(trace, number, scratch);
	case HINT_STACK:
		return text_as_value(map_get(&trace->objects.stacks, number));
	case HINT_CGROUP:
		return text_as_value(
			cgroup_path(cgroup_names_find(&trace->objects.cgroups, number)));
	default:
		return NULL_VALUE;
	}
}
