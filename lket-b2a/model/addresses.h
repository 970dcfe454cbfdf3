/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The other end of an IP socket, as people write it. */
#ifndef LKET_MODEL_ADDRESSES_H
#define LKET_MODEL_ADDRESSES_H

#include "reader/text.h"

/* Recorders write IPv6 in full, and an IPv4 peer of such a socket as IPv6 too. The caller frees it.
 */
char *address_shortened(struct value given);

/* "address:port". The caller holds the result. */
struct text *address_with_port(struct value given, uint16_t port);

/* The same, from the two halves of an IPv6 address as they are in memory. */
struct text *address_of_words(uint64_t start, uint64_t end, uint16_t port);

/* For a result of those two. */
bool address_is_loopback(const struct text *address);

/*
 * Whether a user means that address or path. They may give only the port, or a URL. A listener on
 * all addresses is meant by any of them.
 */
bool address_matches(const struct text *address, const char *typed);

#endif
