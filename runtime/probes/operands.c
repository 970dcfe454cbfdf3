/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/operands.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Registers are numbered by their place in the kernel's struct pt_regs, which is a stable ABI. */
static struct operand in_register(int number)
{
	return (struct operand){
		.place = PLACE_CONTEXT, .base = (__u16)(8 * number), .index = NO_REGISTER, .size = 8
	};
}

static bool skip(const char **text, const char *prefix)
{
	bool found = !strncmp(*text, prefix, strlen(prefix));

	*text += found ? strlen(prefix) : 0;
	return found;
}

static bool take_number(const char **text, __s64 *sum)
{
	const char *start = *text;

	if (isdigit((unsigned char)start[*start == '-' || *start == '+']))
		*sum = (__s64)((uint64_t)*sum + strtoull(start, (char **)text, 0));
	return *text != start;
}

#ifdef __x86_64__
enum {
	AX = 10,
	IP = 16,
	SP = 19
};

static const int argument_registers[] = { 14, 13, 12, 11, 9, 8 };

#define NUMBERED(name)                                                                             \
	{                                                                                          \
		name, name "d", name "w", name "b"                                                 \
	}

static const char *const register_names[][5] = {
	NUMBERED("r15"),
	NUMBERED("r14"),
	NUMBERED("r13"),
	NUMBERED("r12"),
	{ "rbp", "ebp", "bp", "bpl" },
	{ "rbx", "ebx", "bx", "bl", "bh" },
	NUMBERED("r11"),
	NUMBERED("r10"),
	NUMBERED("r9"),
	NUMBERED("r8"),
	{ "rax", "eax", "ax", "al", "ah" },
	{ "rcx", "ecx", "cx", "cl", "ch" },
	{ "rdx", "edx", "dx", "dl", "dh" },
	{ "rsi", "esi", "si", "sil" },
	{ "rdi", "edi", "di", "dil" },
	[IP] = { "rip" },
	[SP] = { "rsp", "esp", "sp", "spl" },
};

/* An address is made of whole registers only. */
static bool take_register(const char **text, bool any_part, __u16 *offset)
{
	size_t size = **text == '%' ? strcspn(*text + 1, ",)") : 0;

	for (size_t number = 0; size && number < ARRAY_SIZE(register_names); number++) {
		for (size_t part = 0; part < (any_part ? 5u : 1u); part++) {
			const char *name = register_names[number][part];

			if (name && strlen(name) == size && !strncmp(*text + 1, name, size)) {
				*offset = (__u16)(8 * number + (part == 4));
				*text += 1 + size;
				return true;
			}
		}
	}
	return false;
}

/* Two static variables may have one name, and then there is no telling which is meant. */
static bool take_symbol(const char **text, struct binary *binary, uint64_t *address)
{
	size_t size = strcspn(*text += **text == '+', "+-(");

	binary_read_symbols(binary);
	vector_for_each(symbol, &binary->symbols) {
		if (strcspn(symbol->name, "@") != size || strncmp(symbol->name, *text, size) != 0)
			continue;
		if (*address && *address != symbol->address)
			return false;
		*address = symbol->address;
	}
	*text += size;
	return *address;
}

static bool take_displacement(const char **text, struct binary *binary, __s64 *number,
			      uint64_t *symbol)
{
	while (**text && **text != '(')
		if (!take_number(text, number) && (*symbol || !take_symbol(text, binary, symbol)))
			return false;
	return true;
}

static bool take_address(const char **text, struct operand *operand)
{
	__s64 scale = 0;

	if (!skip(text, "("))
		return true;
	if (**text != ',' && !take_register(text, false, &operand->base))
		return false;
	if (skip(text, ",") && (!take_register(text, false, &operand->index) ||
				(skip(text, ",") && (!take_number(text, &scale) || scale < 1))))
		return false;
	operand->scale = (__u8)(scale ? __builtin_ctzll((uint64_t)scale) : 0);
	return skip(text, ")");
}

static bool parse_place(const char *text, struct binary *binary, uint64_t site,
			struct operand *operand)
{
	uint64_t symbol = 0;

	if (*text == '%') {
		operand->place = PLACE_CONTEXT;
		return take_register(&text, true, &operand->base) && !*text;
	}
	operand->place = skip(&text, "$") ? PLACE_CONSTANT : PLACE_MEMORY;
	if (!*text || !take_displacement(&text, binary, &operand->displacement, &symbol) ||
	    !take_address(&text, operand) || *text)
		return false;
	/* A symbol without %rip is absolute, which occurs only in a program that is not PIE. */
	operand->displacement += (__s64)(operand->base == 8 * IP ? symbol - site : symbol);
	return symbol || operand->base != 8 * IP;
}

struct operand operand_of_argument(size_t position)
{
	struct operand operand = in_register(SP);

	if (position < ARRAY_SIZE(argument_registers))
		return in_register(argument_registers[position]);
	operand.place = PLACE_MEMORY;
	operand.displacement = 8 * ((__s64)(position - ARRAY_SIZE(argument_registers)) + 1);
	return operand;
}

#define RESULT_REGISTER AX
#else
enum {
	SP = 31
};

#define ARGUMENT_REGISTERS 8

static bool take_register(const char **text, bool any_part, __u16 *offset)
{
	__s64 number = 0;

	if (skip(text, "sp"))
		number = SP;
	else if (!(skip(text, "x") || (any_part && skip(text, "w"))) || !take_number(text, &number))
		return false;
	*offset = (__u16)(8 * number);
	return number >= 0 && number <= SP;
}

static bool parse_place(const char *text, struct binary *binary, uint64_t site,
			struct operand *operand)
{
	skip(&text, "#");
	operand->place = take_number(&text, &operand->displacement) ? PLACE_CONSTANT
			 : skip(&text, "[")			    ? PLACE_MEMORY
								    : PLACE_CONTEXT;
	if (operand->place == PLACE_CONSTANT)
		return !*text;
	if (!take_register(&text, operand->place == PLACE_CONTEXT, &operand->base))
		return false;
	if (operand->place == PLACE_CONTEXT)
		return !*text;
	if (skip(&text, ",")) {
		text += strspn(text, " #");
		if (!take_number(&text, &operand->displacement) &&
		    !take_register(&text, false, &operand->index))
			return false;
	}
	return !strcmp(text, "]");
}

struct operand operand_of_argument(size_t position)
{
	struct operand operand = in_register(SP);

	if (position < ARGUMENT_REGISTERS)
		return in_register((int)position);
	operand.place = PLACE_MEMORY;
	operand.displacement = (__s64)(8 * (position - ARGUMENT_REGISTERS));
	return operand;
}

#define RESULT_REGISTER 0
#endif

/* A floating-point operand has an f before the @, and so is not read. */
struct operand operand_parse(const char *text, struct binary *binary, uint64_t site_address)
{
	struct operand operand = { .base = NO_REGISTER, .index = NO_REGISTER };
	__s64 size = 0;
	bool is_sized = take_number(&text, &size) && skip(&text, "@");

	operand.is_signed = size < 0;
	size = size < 0 ? -size : size;
	operand.size = (__u8)size;
	if (!is_sized || size < 1 || size > 8 || (size & (size - 1)) ||
	    !parse_place(text, binary, site_address, &operand))
		return (struct operand){ .place = PLACE_NOWHERE,
					 .size = 8,
					 .is_signed = operand.is_signed };
	return operand;
}

struct operand operand_of_result(void)
{
	return in_register(RESULT_REGISTER);
}

struct operand operand_of_call(void)
{
	struct operand operand = in_register(SP);

	operand.form = FORM_ID;
	return operand;
}
