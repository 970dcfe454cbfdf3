/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/type_index.h"

#include <stdlib.h>
#include <string.h>

static uint32_t *chain_of(const struct type_index *index, const char *name)
{
	return &index->chains[map_text_key(0, name, strlen(name)) & index->mask];
}

struct type_index *type_index_create(struct btf *btf)
{
	struct type_index *index = NEW(struct type_index);
	uint32_t end = btf__type_cnt(btf);

	index->btf = btf;
	index->first = btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;
	while (index->mask < (end - index->first) / 4)
		index->mask = 2 * index->mask + 1;
	index->chains = xcalloc(index->mask + 1, sizeof(*index->chains));
	index->next = xcalloc(end - index->first + 1, sizeof(*index->next));
	/* Backwards, so that a chain begins with its lowest id. */
	for (uint32_t id = end - 1; id >= index->first; id--) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_enum(type))
			vector_push(&index->enums, id);
		if (!type->name_off)
			continue;
		uint32_t *chain = chain_of(index, btf__name_by_offset(btf, type->name_off));

		index->next[id - index->first] = *chain;
		*chain = id;
	}
	return index;
}

void type_index_destroy(void *pointer)
{
	struct type_index *index = pointer;

	btf__free(index->btf);
	free(index->chains);
	free(index->next);
	free(index->enums.items);
	free(index);
}

static bool is_named(const struct type_index *index, uint32_t offset, const char *name)
{
	return !strcmp(btf__name_by_offset(index->btf, offset), name);
}

uint32_t type_index_find(const struct type_index *index, const char *name, unsigned kind,
			 uint32_t after)
{
	uint32_t id = after ? index->next[after - index->first] : *chain_of(index, name);

	for (; id; id = index->next[id - index->first]) {
		const struct btf_type *type = btf__type_by_id(index->btf, id);

		if ((btf_is_enum64(type) ? BTF_KIND_ENUM : btf_kind(type)) == kind &&
		    is_named(index, type->name_off, name))
			break;
	}
	return id;
}

uint32_t type_index_enumerator(const struct type_index *index, const char *name, uint32_t otherwise)
{
	vector_for_each(id, &index->enums) {
		const struct btf_type *type = btf__type_by_id(index->btf, *id);

		for (int i = 0; i < btf_vlen(type); i++)
			if (is_named(index, btf_enum(type)[i].name_off, name))
				return (uint32_t)btf_enum(type)[i].val;
	}
	return otherwise;
}

int64_t type_index_member_offset(const struct type_index *index, const char *structure,
				 const char *member)
{
	uint32_t id = type_index_find(index, structure, BTF_KIND_STRUCT, 0);
	const struct btf_type *type = id ? btf__type_by_id(index->btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (is_named(index, btf_members(type)[i].name_off, member))
			return btf_member_bit_offset(type, (uint32_t)i) / 8;
	return -1;
}

/* Adding a type may move the others in memory, so look one up again for each change. */
static struct btf_type *changeable(const struct btf *excerpt, uint32_t id)
{
	return (struct btf_type *)btf__type_by_id(excerpt, id);
}

/* Returns the copy's id, or 0 for void. */
static uint32_t copy_type(const struct btf *from, uint32_t id, struct btf *excerpt,
			  struct map *copies)
{
	const struct btf_type *type = btf__type_by_id(from, id);
	uint32_t copy = (uint32_t)(uintptr_t)map_get(copies, id), inner;

	if (!id || copy)
		return copy;
	int added = btf__add_type(excerpt, from, type);

	if (added < 0)
		return 0;
	map_put(copies, id, (void *)(uintptr_t)(copy = (uint32_t)added));
	if (btf_is_ptr(type)) {
		changeable(excerpt, copy)->type = 0;
	} else if (btf_is_mod(type) || btf_is_typedef(type)) {
		inner = copy_type(from, type->type, excerpt, copies);
		changeable(excerpt, copy)->type = inner;
	} else if (btf_is_array(type)) {
		inner = copy_type(from, btf_array(type)->type, excerpt, copies);
		btf_array(changeable(excerpt, copy))->type = inner;
		inner = copy_type(from, btf_array(type)->index_type, excerpt, copies);
		btf_array(changeable(excerpt, copy))->index_type = inner;
	}
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		inner = copy_type(from, btf_members(type)[i].type, excerpt, copies);
		btf_members(changeable(excerpt, copy))[i].type = inner;
	}
	return copy;
}

bool type_index_copy(const struct type_index *index, const char *name, unsigned kind,
		     struct btf *excerpt, struct map *copies)
{
	uint32_t first = type_index_find(index, name, kind, 0);

	for (uint32_t id = first; id; id = type_index_find(index, name, kind, id))
		copy_type(index->btf, id, excerpt, copies);
	return first;
}
