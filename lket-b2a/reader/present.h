/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Applies a field's hint: turns a recorded number into the name or number that it stands for. */
#ifndef LKET_PRESENT_H
#define LKET_PRESENT_H

#include "reader/trace.h"

/* A buffer for text that has to be formatted. */
struct scratch {
	char bytes[512];
};

struct value present_hinted(struct trace *trace, const struct event *event,
			    const struct field *field, uint64_t number, struct scratch *scratch);

/* The value of the event's field `index` as outputs show it. It may point into `scratch`. */
static inline struct value present(struct trace *trace, const struct event *event, size_t index,
				   struct scratch *scratch)
{
	const struct field *field = &event->type->fields.items[index];

	if (field->hint < HINT_SYSCALL_NUMBER || !event->values[index].kind)
		return event->values[index];
	if (field->hint == HINT_CODE)
		return code_format_stack(&trace->code, event->values[index]);
	return present_hinted(trace, event, field, event->values[index].number, scratch);
}

struct value present_syscall(uint16_t syscall, struct scratch *scratch);
struct value present_device(const struct trace *trace, uint32_t number, struct scratch *scratch);

/* The name that the device's user knows, which is the kernel's unless it has an alias. */
struct value present_alias(const struct trace *trace, uint32_t number, struct scratch *scratch);

/* The path, or else the device and inode. */
struct value present_file(const struct trace *trace, uint64_t id, struct scratch *scratch);

struct value present_label(const struct field *field, uint64_t number, struct scratch *scratch);
struct value present_context(enum lket_context context);
struct value present_loss_reason(const struct trace *trace, uint8_t reason,
				 struct scratch *scratch);

static inline struct value present_cpu(uint32_t cpu)
{
	return number_if(cpu != LKET_NO_CPU, cpu);
}

#endif
