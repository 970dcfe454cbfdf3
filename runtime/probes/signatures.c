/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/signatures.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "probes/operands.h"

enum passing {
	AS_NOTHING,
	AS_INTEGER,
	AS_FLOAT, /* in registers of its own */
	AS_OTHER,
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static Dwarf_Word encoding_of(Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = 0;

	dwarf_formudata(dwarf_attr_integrate(type, DW_AT_encoding, &attribute), &encoding);
	return encoding;
}

/* Only `const char *` counts as a string. A plain `char *` is just as often a buffer to fill. */
static bool points_to_string(Dwarf_Die *pointer)
{
	Dwarf_Die target, plain;

	return type_of(pointer, &target) && dwarf_tag(&target) == DW_TAG_const_type &&
	       type_of(&target, &plain) && dwarf_diename(&plain) &&
	       !strcmp(dwarf_diename(&plain), "char");
}

static enum passing classify(Dwarf_Die *die, struct argument *argument)
{
	Dwarf_Die type;

	if (!type_of(die, &type) || dwarf_peel_type(&type, &type))
		return AS_NOTHING;
	int tag = dwarf_tag(&type), size = dwarf_bytesize(&type);
	Dwarf_Word encoding = encoding_of(&type);

	argument->is_typed = true;
	if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	    tag == DW_TAG_rvalue_reference_type) {
		argument->is_string = tag == DW_TAG_pointer_type && points_to_string(&type);
		argument->is_hex = !argument->is_string;
		return AS_INTEGER;
	}
	if ((tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type) || size < 1 || size > 8)
		return AS_OTHER;
	argument->size = (uint8_t)size;
	argument->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float ? AS_FLOAT : AS_INTEGER;
}

/* Go and Rust are left out, because they do not follow the C calling convention. */
static bool find_function(struct binary *binary, const struct symbol *symbol, Dwarf_Die *function)
{
	Dwarf_Die unit, *scopes = NULL;
	bool found = false;

	if (!binary_unit_at(binary, symbol->address, &unit) || dwarf_srclang(&unit) == DW_LANG_Go ||
	    dwarf_srclang(&unit) == DW_LANG_Rust)
		return false;
	int count = dwarf_getscopes(&unit, symbol->address, &scopes);
	Dwarf_Die innermost = count > 0 ? scopes[0] : unit;

	free(scopes);
	scopes = NULL;
	count = dwarf_getscopes_die(&innermost, &scopes);
	for (int i = 0; i < count && !found; i++) {
		*function = scopes[i];
		found = dwarf_tag(function) == DW_TAG_subprogram;
	}
	free(scopes);
	return found;
}

static void add_parameter(struct draft *entry, Dwarf_Die *parameter, enum passing passing,
			  struct argument argument, size_t position)
{
	AUTO_FREE char *by_place = xasprintf("arg%zu", entry->count + 1);
	struct operand operand = operand_of_argument(position);

	operand.place = passing == AS_INTEGER ? operand.place : PLACE_NOWHERE;
	argument.name = (char *)dwarf_diename(parameter);
	field_apply(draft_add(entry, by_place, operand), &argument);
}

static int count_instance(Dwarf_Die *instance, void *count)
{
	++*(size_t *)count;
	return DWARF_CB_OK;
}

size_t signature_inlined_copies(struct binary *binary, const struct symbol *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die, origin;
	size_t count = 0;

	if (find_function(binary, function, &die) &&
	    dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin))
		dwarf_func_inline_instances(&origin, count_instance, &count);
	return count;
}

bool signature_read(struct binary *binary, const struct symbol *function, struct draft *entry,
		    struct draft *exit)
{
	struct argument result = { 0 };
	Dwarf_Die die, child;
	size_t position = 0;
	bool is_lost = false;

	if (!find_function(binary, function, &die))
		return false;
	enum passing returned = classify(&die, &result);

	/* A structure may be returned through a hidden first argument. */
	if (returned == AS_OTHER)
		return false;
	if (returned == AS_INTEGER)
		field_apply(draft_add(exit, "ret", operand_of_result()), &result);
	for (int end = dwarf_child(&die, &child); !end && entry->count < MAX_OPERANDS / 2;
	     end = dwarf_siblingof(&child, &child)) {
		struct argument argument = { 0 };

		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		enum passing passing = classify(&child, &argument);

		is_lost |= passing == AS_OTHER;
		add_parameter(entry, &child, is_lost ? AS_OTHER : passing, argument, position);
		position += passing == AS_INTEGER;
	}
	return true;
}
