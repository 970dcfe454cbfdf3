/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probes/functions.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/parse.h"
#include "probes/clones.h"
#include "probes/libraries.h"
#include "probes/operands.h"
#include "probes/returns.h"
#include "probes/signatures.h"

#define RAW_ARGUMENTS 6

/* The default --weight of well-known allocators, for --sample. */
static const struct {
	const char *function, *weight;
} allocators[] = {
	{ "?(__libc_)@(malloc|valloc|pvalloc)", "arg1" },
	{ "?(__libc_)calloc", "arg1*arg2" },
	{ "?(__libc_)@(realloc|memalign|aligned_alloc|mmap)", "arg2" },
	{ "posix_memalign", "arg3" },
	{ "operator new*", "arg1" },
	{ "AllocTracer::send_allocation_@(in_new|outside)_tlab", "arg3" },
};

struct search {
	struct plan *plan;
	const struct probe_request *request;
	struct suggestion suggestion;
	size_t matches, planned;
	struct binaries binaries;
};

struct function {
	struct binary *binary;
	const struct symbol *symbol;
	char *mangled;		/* without a clone's suffix, unless that was asked for */
	char *name, *signature; /* demangled, without and with its parameters */
	enum clone_kind clone;
};

static bool matches(const struct probe_request *request, const struct function *function)
{
	const char *pattern = request->name;

	return !strcmp(pattern, function->name) || !strcmp(pattern, function->signature) ||
	       !fnmatch(pattern, function->mangled, 0) || !fnmatch(pattern, function->name, 0);
}

/*
 * Counts the parameters in a demangled C++ name. The name does not say whether `this` comes before
 * them.
 */
static size_t declared_parameters(const struct function *function)
{
	const char *at = strrchr(function->signature, ')');
	size_t count = at && at[-1] != '(';
	int depth = 0;

	for (; at && at > function->signature; at--) {
		depth += (*at == ')' || *at == '>') - (*at == '(' || *at == '<');
		count += *at == ',' && depth == 1;
		if (!depth)
			return count;
	}
	return RAW_ARGUMENTS;
}

static void draft_fields(const struct probe_request *request, const struct function *function,
			 struct draft *entry, struct draft *exit)
{
	size_t count = request->arguments.count;
	const struct symbol *declared =
		function->clone >= CLONE_RESHAPED
			? clone_find(function->binary, function->symbol, NO_CLONE)
			: function->symbol;
	bool is_described = declared && signature_read(function->binary, declared, entry, exit);

	if (!is_described && !request->lists_arguments)
		count = MIN(declared_parameters(function) + !!strstr(function->name, "::"),
			    RAW_ARGUMENTS);
	if (request->lists_arguments)
		entry->count = MIN(entry->count, count);
	for (size_t i = entry->count; i < MIN(count, MAX_OPERANDS / 2); i++) {
		AUTO_FREE char *name = xasprintf("arg%zu", i + 1);

		draft_add(entry, name, operand_of_argument(i))->is_signed = true;
	}
	for (size_t i = 0; i < MIN(entry->count, request->arguments.count); i++)
		field_apply(&entry->fields[i], &request->arguments.items[i]);
	if (!exit->count && (!is_described || request->result.is_typed))
		draft_add(exit, "ret", operand_of_result())->is_signed = true;
	field_apply(exit->fields, &request->result);
}

/*
 * For a clone whose arguments the compiler has changed. It keeps the function's fields, so that its
 * calls are the same event, but their values are NULL.
 */
static void forget_values(const struct function *function, struct draft *entry, struct draft *exit)
{
	say("the compiler has changed the arguments of %s in its copy %s, so they are NULL there",
	    function->name, function->symbol->name);
	for (size_t i = 0; i < entry->count; i++)
		entry->fields[i].operand.place = PLACE_NOWHERE;
	/* That kind of copy may also have lost a result that nobody uses. */
	if (exit->count && strstr(function->symbol->name, ".isra"))
		exit->fields->operand.place = PLACE_NOWHERE;
}

static bool has_wildcards(const struct probe_request *request)
{
	return strpbrk(request->name, "*?[");
}

/*
 * An IFUNC's symbol is its resolver, which runs only once, to choose an implementation. If the
 * compiler generated it, the implementations are clones, and get probes of their own.
 */
static bool skip_ifunc(const struct search *search, const struct function *function,
		       struct error *error)
{
	if (clone_find(function->binary, function->symbol, CLONE_ALIKE))
		return true;
	if (!has_wildcards(search->request))
		return fail(error,
			    "%s is an IFUNC, which only chooses among variants as the program "
			    "starts; probe those, such as '*%s_*', which may need debug symbols",
			    function->name, function->name);
	say("leaving out %s: it only chooses among variants, as the program starts",
	    function->name);
	return true;
}

/* Returns false if the function has nothing to be weighed by. */
static bool choose_weight(const struct probe_request *request, const struct function *function,
			  const char **weight)
{
	*weight = request->options.weight;
	if (*weight)
		return request->lists_arguments || strncmp(*weight, "arg", 3) != 0 ||
		       !strchr(request->name, '*') ||
		       strtoul(*weight + 3, NULL, 10) <= declared_parameters(function);
	for (size_t i = 0; request->options.sample_every && i < ARRAY_SIZE(allocators); i++)
		if (!fnmatch(allocators[i].function, function->name, FNM_EXTMATCH))
			*weight = allocators[i].weight;
	return *weight || !request->options.sample_every;
}

static struct returns find_returns(const struct search *search, const struct function *function)
{
	const struct probe_options *options = &search->request->options;
	struct returns returns = { 0 };
	GElf_Shdr header;

	if (options->entry_only || options->sample_every)
		return returns;
	bool is_go = binary_section(function->binary->elf, ".go.buildinfo", &header);

	if (!is_go)
		returns = returns_find(
			(struct code_address){ function->binary, function->symbol->address },
			&search->binaries);
	if (!returns.places.count)
		say("recording only the entry of %s: %s", function->name,
		    is_go ? "Go moves its stacks, so a return cannot be matched with its call"
			  : "no instruction at which it returns was found");
	return returns;
}

static struct planned_site site_at(struct code_address place)
{
	return (struct planned_site){ .path = place.binary->path,
				      .file = file_key(place.binary),
				      .offset = binary_offset_of(place.binary, place.address) };
}

static bool plan_call(struct search *search, struct draft *entry, struct draft *exit,
		      struct planned_site site, const struct returns *returns, struct error *error)
{
	struct plan *plan = search->plan;
	size_t number = plan->sites.count;

	site.function = (uint32_t)number + 1;
	draft_add(entry, "call_id", operand_of_call())->hint = "id";
	draft_add(exit, "call_id", operand_of_call())->hint = "id";
	if (!plan_add(plan, search->request, entry, site, error))
		return false;
	/* If the plan has not grown, an earlier option has asked for this function. */
	for (size_t i = 0; plan->sites.count > number && i < returns->places.count; i++) {
		struct planned_site end = site_at(returns->places.items[i]);

		end.function = site.function;
		end.is_return = true;
		end.reach = returns->reach;
		if (!plan_add(plan, search->request, exit, end, error))
			return false;
	}
	return true;
}

static bool plan_function(struct search *search, const struct function *function,
			  struct error *error)
{
	const struct probe_request *request = search->request;
	struct draft entry = { .origin = function->signature }, exit = entry;
	struct planned_site site =
		site_at((struct code_address){ function->binary, function->symbol->address });

	search->matches++;
	if (function->symbol->type == STT_GNU_IFUNC)
		return skip_ifunc(search, function, error);
	if (!choose_weight(request, function, &entry.weight)) {
		say("leaving out %s: it has no size to weigh by; see --weight",
		    function->signature);
		return true;
	}
	search->planned++;
	snprintf(entry.name, sizeof(entry.name), "%.200s.entry", function->name);
	snprintf(exit.name, sizeof(exit.name), "%.200s.return", function->name);
	draft_fields(request, function, &entry, &exit);
	if (function->clone >= CLONE_RESHAPED && !strchr(function->mangled, '.'))
		forget_values(function, &entry, &exit);
	size_t inlined = has_wildcards(request)
				 ? 0
				 : signature_inlined_copies(function->binary, function->symbol);

	if (inlined)
		say("warning: %s is also inlined in %zu place%s, where no probe sees it",
		    function->name, inlined, PLURAL(inlined));
	struct returns returns = find_returns(search, function);
	bool is_planned = returns.places.count
				  ? plan_call(search, &entry, &exit, site, &returns, error)
				  : plan_add(search->plan, request, &entry, site, error);

	free(returns.places.items);
	return is_planned;
}

static bool has_head(const struct binary *binary, const struct symbol *part)
{
	return clone_find(binary, part, NO_CLONE) || clone_find(binary, part, CLONE_ALIKE) ||
	       clone_find(binary, part, CLONE_RESHAPED);
}

static bool search_binary(struct search *search, struct binary *binary, struct error *error)
{
	uint64_t last_match = 0;

	binary_read_symbols(binary);
	vector_for_each(symbol, &binary->symbols) {
		size_t stem_size;
		enum clone_kind clone = clone_kind_of(symbol->name, &stem_size);
		bool is_named = clone && !strcmp(search->request->name, symbol->name);

		/* A .part clone is skipped, since its calls pass through the function's entry. */
		if (symbol->type == STT_OBJECT || symbol->address == last_match ||
		    clone == CLONE_NO_CALL ||
		    (clone == CLONE_PART && !is_named && has_head(binary, symbol)))
			continue;
		AUTO_FREE char *mangled =
			xstrndup(symbol->name, is_named ? strlen(symbol->name) : stem_size);
		AUTO_FREE char *name = symbol_demangle(mangled, false);
		AUTO_FREE char *signature = symbol_demangle(mangled, true);
		struct function function = { binary, symbol, mangled, name, signature, clone };

		suggestion_offer(&search->suggestion, name);
		if (!matches(search->request, &function))
			continue;
		last_match = symbol->address;
		if (!plan_function(search, &function, error))
			return false;
	}
	return true;
}

static bool search_all(struct search *search, struct error *error)
{
	const struct binaries *binaries = &search->binaries;
	const struct probe_request *request = search->request;

	AUTO_FREE bool *is_found = xcalloc(search->plan->pids.count + 1, sizeof(bool));

	for (size_t i = 0; i < binaries->all.count; i++) {
		bool *for_its_process = &is_found[binaries->found_for.items[i]];
		size_t before = search->matches;

		/*
		 * If the named file lacks the function, take it from the first library that has it,
		 * as the dynamic loader does.
		 */
		if (i >= binaries->named && (*for_its_process || has_wildcards(request)))
			continue;
		if (!search_binary(search, binaries->all.items[i], error))
			return false;
		*for_its_process |= search->matches > before;
	}
	if (!search->matches)
		return fail(error, "%s has no function %s%s", request->file, request->name,
			    *search->suggestion.text
				    ? search->suggestion.text
				    : "; it may be inlined, or its symbol stripped");
	return search->planned || fail(error, "%s: nothing is left to probe", request->typed);
}

/* In "f(int)" the list may as well be the parameters of a C++ name, which is tried first. */
bool plan_functions(struct plan *plan, const struct probe_request *request, struct error *error)
{
	struct probe_request whole = { .kind = PROBE_FUNCTION,
				       .typed = request->typed,
				       .file = request->file,
				       .name = strchr(request->typed, ':') + 1,
				       .options = request->options };
	struct search search = { plan, &whole, { .typed = request->name } };
	struct binaries *binaries = &search.binaries;
	bool planned = binaries_find(binaries, request->file, &plan->pids, error);

	for (size_t i = 0; planned && request->lists_arguments && i < binaries->named; i++)
		planned = search_binary(&search, binaries->all.items[i], error);
	search.request = request;
	planned = planned && (search.matches || search_all(&search, error));
	binaries_free(binaries);
	return planned;
}
