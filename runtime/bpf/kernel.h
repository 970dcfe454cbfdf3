/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between kernels, where only the BPF programs need it. */
#ifndef LKET_KERNEL_H
#define LKET_KERNEL_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "kernel/values.h"

/* A process's mappings are in a maple tree. The low bits of a node's address have its type. */
#define MAPLE_NODE(node) ((void *)((node) & ~255ull))

LKET_INLINE bool maple_is_leaf(u64 node)
{
	return (node >> 3 & 15) == 1; /* maple_leaf_64 */
}

LKET_INLINE u32 maple_pivot_count(u64 node)
{
	return (node >> 3 & 15) == 3 ? 9 : 15; /* maple_arange_64 also holds its gaps */
}

#define PAGE_FLAG(name) (1ull << bpf_core_enum_value(enum pageflags, name))

/* Every page begins with its flags. */
LKET_INLINE u64 folio_flags(struct folio *folio)
{
	u64 flags = 0;

	bpf_probe_read_kernel(&flags, sizeof(flags), folio);
	return flags;
}

/* The count has been renamed, and a kernel without memory cgroups has only the order. */
LKET_INLINE u32 folio_pages(struct folio *folio)
{
	if (!(folio_flags(folio) & PAGE_FLAG(PG_head)))
		return 1;
	if (bpf_core_field_exists(folio->_folio_nr_pages))
		return LKET_PEEK(folio, _folio_nr_pages);
	if (bpf_core_field_exists(folio->_nr_pages))
		return LKET_PEEK(folio, _nr_pages);
	return 1u << (LKET_PEEK(folio, _flags_1) & 31);
}

LKET_INLINE struct kernfs_node *node_parent(struct kernfs_node *node)
{
	if (bpf_core_field_exists(node->parent))
		return LKET_PEEK(node, parent);
	return LKET_PEEK((struct kernfs_node___rcu *)node, __parent);
}

/*
 * The page's folio, if this is I/O on the cache that it is in. Direct I/O may use the pages of some
 * other mapped file as its buffer, but neither locks them nor marks them.
 */
LKET_INLINE struct folio *folio_under_io(struct page *page)
{
	u64 words[2];

	/* After its flags, a tail page has a link to its head. */
	if (bpf_probe_read_kernel(words, sizeof(words), page))
		return NULL;
	if (words[1] & 1) {
		/* In some kernels the link is a mask. */
		page = (void *)(((words[1] - 1) & 0xFFFFFFFF00000000ull) == 0xFFFFFFFF00000000ull
					? (u64)page & (words[1] - 1)
					: words[1] - 1);
		bpf_probe_read_kernel(words, sizeof(words), page);
	}
	return words[0] & (PAGE_FLAG(PG_locked) | PAGE_FLAG(PG_writeback)) ? (void *)page : NULL;
}

/* A cheap first test of a typed page, in kernels whose struct page has these members. */
LKET_INLINE bool may_be_under_io(struct page *page)
{
	return !bpf_core_field_exists(page->flags) || !bpf_core_field_exists(page->compound_head) ||
	       (low_half(page->flags) & (PAGE_FLAG(PG_locked) | PAGE_FLAG(PG_writeback))) |
		       (low_half(page->compound_head) & 1);
}

#endif
