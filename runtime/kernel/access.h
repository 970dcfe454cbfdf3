/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the code in this folder reads the kernel.
 *
 * It is compiled twice: into the tapset's module, against the kernel's headers, and into the BPF
 * programs, against declarations that libbpf relocates. The two reach memory in different ways, so
 * each supplies the operations below, in module/access.h and bpf/access.h.
 *
 * A "typed" pointer is one that the BPF verifier knows the type of, such as a tracepoint's
 * argument. It is read with a plain `->`. Every other pointer is a number to the verifier, and
 * needs one of the first four operations. A function here says so if it takes a typed pointer.
 *
 *   LKET_READ(pointer, member...)      follows the members through memory that is known to be valid
 *   LKET_MEMBER(is_typed, structure, address, member)
 *                                      the same for one member, where a constant says whether
 *                                      the address is typed. A pointer that it gives is so too
 *   LKET_PEEK(pointer, member...)      the same for memory that may be freed or of another type;
 *                                      it gives 0 if a step cannot be read
 *   LKET_PEEK_AT(type, address)        the same for a value at an address
 *   LKET_PRIVATE(type, address, structure, member)
 *                                      the same for a structure that the installed headers lack
 *   LKET_BITFIELD(typed, member)       a member that is a bit field in some kernels
 *   LKET_READ_BITFIELD(pointer, member)
 *                                      the same through a pointer that is not typed
 *   LKET_IS_ENUMERATOR(number, type, name)
 *                                      whether the running kernel has that name for the number
 *   LKET_OFFSET_OF(), LKET_SIZE_OF(), LKET_PRIVATE_OFFSET(), LKET_FILE_LOCK_OFFSET()
 *                                      the layout in the running kernel
 *   LKET_MAY_HAVE(), LKET_MAY_LACK()   for #if: whether code that needs a kernel option, or needs
 *                                      it to be off, can be compiled. In BPF both are always true
 *   LKET_HAS(), LKET_HAS_TYPE(), LKET_HAS_PRIVATE()
 *                                      whether the running kernel has that member or type. In a
 *                                      module the first two are always true, so use them under #if
 *   LKET_LOOP(count, step, state)      calls step(index, state) until that returns true, and gives
 *                                      the number of calls. The verifier accepts no long loop
 *   LKET_OUTLINE                       marks a function that is verified once and not inlined.
 *                                      It can take and return only numbers
 *   LKET_IS_SET(number)                1 or 0. In BPF it has no branch for the verifier to follow
 *   LKET_BOUNDED(index, count)         an index that stays in bounds under speculation too
 *
 * The functions that they supply are lket_address_of(), lket_id_of_address(), lket_now(),
 * lket_this_cpu(), lket_read_user(), lket_scope_of(), lket_subvolume_of(), lket_path_after(),
 * lket_partition_number(), lket_cpu_of(), lket_is_throttled(), lket_memory_cgroup_of(),
 * lket_page_counter_of(), lket_mounts_of(), lket_untyped(), lket_cast_to_tcp() and
 * lket_cast_to_unix().
 */
#ifndef LKET_KERNEL_ACCESS_H
#define LKET_KERNEL_ACCESS_H

#ifdef __bpf__
#include "bpf/access.h"
#else
#include "module/access.h"
#endif

#endif
