/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Markers for C and C++, which `lket record --usdt PROGRAM` records. There is no library to link.
 *
 *	LKET_BEGIN(query, id);			LKET_BEGIN_NAMED(name, id);
 *	LKET_END(query, id);			LKET_END_NAMED(name, id);
 *	LKET_MARK(cache_miss, id);		LKET_MARK_NAMED(name, id);
 *
 * A tag is a bare word, and a name is a string that is known only at run time. A span may end in
 * another thread than it began in, unless its id is 0.
 *
 * A marker is one nop. Its arguments are evaluated whether or not anyone traces, so put costly ones
 * under `if (LKET_ENABLED(tag))` or `if (LKET_ENABLED_NAMED())`.
 *
 * With LKET_DISABLE defined, and on other targets than x86-64 and arm64, no code is left at all.
 */
#ifndef LKET_H
#define LKET_H

#define LKET_BEGIN(tag, id) LKET_TAGGED_(#tag, "__begin", id)
#define LKET_END(tag, id) LKET_TAGGED_(#tag, "__end", id)
#define LKET_MARK(tag, id) LKET_TAGGED_(#tag, "", id)
#define LKET_ENABLED(tag) LKET_IS_WATCHED_(#tag)

#define LKET_BEGIN_NAMED(name, id) LKET_NAMED_("__begin", name, id)
#define LKET_END_NAMED(name, id) LKET_NAMED_("__end", name, id)
#define LKET_MARK_NAMED(name, id) LKET_NAMED_("", name, id)
#define LKET_ENABLED_NAMED() LKET_IS_WATCHED_("named")

/* clang-format off */
#if defined(LKET_DISABLE) || !defined(__GNUC__) || !defined(__ELF__) || !defined(__LP64__) || \
	!(defined(__x86_64__) || defined(__aarch64__))

#define LKET_TAGGED_(tag, ending, id) ((void)sizeof(id))
#define LKET_NAMED_(ending, name, id) ((void)sizeof(name), (void)sizeof(id))
#define LKET_IS_WATCHED_(tag) 0

#else

/* The kernel counts here how many tracers watch the tag. A program or library has one for each. */
#define LKET_SEMAPHORE_(tag) \
	".ifndef lket_" tag "_semaphore\n" \
	".pushsection .probes, \"awG\", %%progbits, lket_" tag "_semaphore, comdat\n" \
	".weak lket_" tag "_semaphore\n.hidden lket_" tag "_semaphore\n" \
	".balign 2\nlket_" tag "_semaphore: .2byte 0\n.popsection\n.endif\n"

/* The note has the format of SystemTap's markers, so other tracers find these too. */
#define LKET_SITE_(tag, ending, operands) \
	LKET_SEMAPHORE_(tag) \
	".ifndef _.stapsdt.base\n" \
	".pushsection .stapsdt.base, \"aG\", %%progbits, .stapsdt.base, comdat\n" \
	".weak _.stapsdt.base\n.hidden _.stapsdt.base\n_.stapsdt.base: .byte 0\n" \
	".popsection\n.endif\n" \
	".Llket_site%=: nop\n" \
	".pushsection .note.stapsdt, \"?\", %%note\n.balign 4\n" \
	".4byte 8, .Llket_end%= - .Llket_note%=, 3\n.asciz \"stapsdt\"\n" \
	".Llket_note%=: .8byte .Llket_site%=, _.stapsdt.base, lket_" tag "_semaphore\n" \
	".asciz \"lket\"\n.asciz \"" tag ending "\"\n.asciz \"" operands "\"\n" \
	".Llket_end%=: .balign 4\n.popsection\n"

#ifdef __cplusplus
typedef __UINT64_TYPE__ lket_word_;
#define LKET_WORD_(id) lket_word_(id)
#else
#define LKET_WORD_(id) ((__UINT64_TYPE__)(id))
#endif

#define LKET_TAGGED_(tag, ending, id) \
	do { \
		__asm__ __volatile__(LKET_SITE_(tag, ending, "8@%0") : : "nr"(LKET_WORD_(id))); \
	} while (0)

/* The clobber makes the compiler write the name out before the tracer reads it. */
#define LKET_NAMED_(ending, name, id) \
	do { \
		const char *lket_name_ = (name); \
		__asm__ __volatile__(LKET_SITE_("named", ending, "8@%0 8@%1") \
				     : : "nr"(LKET_WORD_(id)), "r"(lket_name_) : "memory"); \
	} while (0)

#ifdef __x86_64__
#define LKET_LOAD_(symbol) "movzwl " symbol "(%%rip), %k0"
#else
#define LKET_LOAD_(symbol) "adrp %0, " symbol "\nldrh %w0, [%0, :lo12:" symbol "]"
#endif

#define LKET_IS_WATCHED_(tag) \
	__builtin_expect(__extension__({ \
		unsigned long lket_watchers_; \
		__asm__ __volatile__(LKET_SEMAPHORE_(tag) LKET_LOAD_("lket_" tag "_semaphore") \
				     : "=r"(lket_watchers_)); \
		lket_watchers_ != 0; \
	}), 0)

#endif
/* clang-format on */

#endif
