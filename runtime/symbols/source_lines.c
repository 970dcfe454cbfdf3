/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/source_lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/languages/language.h"

#define DEEPEST_SCOPE 64

bool has_any_prefix(const char *text, const char *const *prefixes)
{
	while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0)
		prefixes++;
	return *prefixes;
}

enum lket_code_kind code_kind_of_binary(const char *path)
{
	static const char *const names[] = { "libc.so", "libc-",  "libc.musl", "libpthread",
					     "ld-",	"libc++", "libstdc++", "libgcc_s",
					     "libstd-", "libaio", "liburing",  NULL };
	static const char *const folders[] = { "/lib", "/usr/lib", "/usr/local/lib", NULL };

	if (has_any_prefix(basename(path), names))
		return LKET_CODE_KIND_RUNTIME;
	return has_any_prefix(path, folders) && strstr(basename(path), ".so")
		       ? LKET_CODE_KIND_LIBRARY
		       : LKET_CODE_KIND_PROGRAM;
}

/* The standard libraries of C, C++ and Rust are in part compiled into the program. */
static enum lket_code_kind kind_of(const struct binary *binary, const struct source_place *place)
{
	static const char *const names[] = { "__",	    "std::",	       "core::",
					     "alloc::",	    "<std::",	       "<core::",
					     "<alloc::",    "<&std::",	       "<&dyn core::",
					     "<dyn core::", "<fn() as core::", "<F as core::",
					     NULL };
	static const char *const folders[] = { "/usr/include/", "/rustc/", "/usr/src/rustc-",
					       NULL };
	const char *file = place->file ?: "";

	if (has_any_prefix(place->function, names) || has_any_prefix(file, folders) ||
	    strstr(file, "/include/c++/") || !strcmp(place->function, "_start"))
		return LKET_CODE_KIND_RUNTIME;
	return strstr(file, "/.cargo/") ? LKET_CODE_KIND_LIBRARY
					: code_kind_of_binary(binary->known_as);
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_enumeration_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void list_functions(die_ranges *functions, Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			die_ranges_add(functions, &child);
		if (depth < DEEPEST_SCOPE && may_hold_functions(dwarf_tag(&child)))
			list_functions(functions, &child, depth + 1);
	}
}

/* dwarf_getscopes() does not look into namespaces, where clang and rustc put their functions. */
static bool find_function(struct binary *binary, Dwarf_Die *unit, uint64_t address,
			  Dwarf_Die *function)
{
	die_ranges *functions = map_get(&binary->functions_by_unit, (uintptr_t)unit->addr);

	if (!functions) {
		map_put(&binary->functions_by_unit, (uintptr_t)unit->addr,
			functions = NEW(die_ranges));
		list_functions(functions, unit, 0);
		die_ranges_sort(functions);
	}
	return die_ranges_find(functions, address, function);
}

/* Moves on to the scope within it that has the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* Outermost first. With split DWARF, the unit only points to the file that has them. */
static size_t find_inlined(struct binary *binary, Dwarf_Die *unit, uint64_t address,
			   Dwarf_Die inlined[DEEPEST_SCOPE])
{
	Dwarf_Die split = { 0 }, scope;
	size_t count = 0;

	dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (!find_function(binary, split.addr ? &split : unit, address, &scope))
		return 0;
	for (int depth = 0; depth < DEEPEST_SCOPE && enter_scope(&scope, address); depth++)
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			inlined[count++] = scope;
	return count;
}

static struct source_place line_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number = 0;

	if (!line || dwarf_lineno(line, &number))
		return (struct source_place){ 0 };
	return (struct source_place){ NULL, dwarf_linesrc(line, NULL, NULL), (uint32_t)number };
}

static struct source_place line_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, number;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &index) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_place){ 0 };
	return (struct source_place){ NULL, dwarf_filesrc(files, index, NULL, NULL),
				      (uint32_t)number };
}

/* In C, the linkage name is only an alias for the linker. */
static const char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *mangled =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	if (mangled && *mangled == '_' && (mangled[1] == 'Z' || mangled[1] == 'R'))
		return mangled;
	return dwarf_diename(function) ?: "[inlined]";
}

/* clang gives a file's path from the folder in which it ran. */
static void visit_as(const struct binary *binary, const char *folder, const char *symbol,
		     struct source_place place, source_visitor *visit, void *context)
{
	AUTO_FREE char *name = symbol_demangle(symbol, false);

	AUTO_FREE char *file = folder && *folder == '/' && place.file && *place.file != '/'
				       ? xasprintf("%s/%s", folder, place.file)
				       : NULL;

	place.function = name;
	place.file = file ?: place.file;
	place.kind = kind_of(binary, &place);
	visit(context, &place);
}

bool source_places_at(struct binary *binary, uint64_t address, source_visitor *visit, void *context)
{
	const struct runtime *runtime = binary_runtime(binary);

	if (runtime && runtime->language->visit_sources &&
	    runtime->language->visit_sources(runtime, address, visit, context))
		return true;
	const struct symbol *symbol = binary_function_at(binary, address);
	struct source_place place = { 0 };
	Dwarf_Die unit, inlined[DEEPEST_SCOPE];
	const char *folder = NULL;

	if (!symbol)
		return false;
	if (binary_unit_at(binary, address, &unit)) {
		folder = dwarf_formstring(
			dwarf_attr(&unit, DW_AT_comp_dir, &(Dwarf_Attribute){ 0 }));
		place = line_at(&unit, address);
		for (size_t i = find_inlined(binary, &unit, address, inlined); i--;) {
			visit_as(binary, folder, name_of(&inlined[i]), place, visit, context);
			place = line_of_call(&unit, &inlined[i]);
		}
	}
	visit_as(binary, folder, symbol->name, place, visit, context);
	return true;
}
