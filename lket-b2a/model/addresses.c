/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/addresses.h"

#include <arpa/inet.h>
#include <endian.h>
#include <strings.h>

char *address_shortened(struct value given)
{
	AUTO_FREE char *address =
		xstrndup(given.kind ? given.text : "?", given.kind ? given.size : 1);
	char text[INET6_ADDRSTRLEN];
	struct in6_addr bytes;

	if (inet_pton(AF_INET6, address, &bytes) != 1)
		return xstrdup(address);
	return xstrdup(IN6_IS_ADDR_V4MAPPED(&bytes)
			       ? inet_ntop(AF_INET, &bytes.s6_addr[12], text, sizeof(text))
			       : inet_ntop(AF_INET6, &bytes, text, sizeof(text)));
}

struct text *address_with_port(struct value given, uint16_t port)
{
	AUTO_FREE char *shown = address_shortened(given);
	AUTO_FREE char *whole = xasprintf(strchr(shown, ':') ? "[%s]:%u" : "%s:%u", shown, port);

	return text_create(string_value(whole));
}

struct text *address_of_words(uint64_t start, uint64_t end, uint16_t port)
{
	uint64_t words[] = { htole64(start), htole64(end) };
	char text[INET6_ADDRSTRLEN];

	return address_with_port(string_value(inet_ntop(AF_INET6, words, text, sizeof(text))),
				 port);
}

bool address_is_loopback(const struct text *address)
{
	return !strncmp(address->bytes, "127.", 4) || !strncmp(address->bytes, "[::1]", 5);
}

bool address_matches(const struct text *address, const char *typed)
{
	const char *scheme_end = strstr(typed, "://"), *port = strrchr(address->bytes, ':');

	typed = scheme_end ? scheme_end + 3 : typed + (strncmp(typed, "unix:", 5) ? 0 : 5);
	if (!strcmp(typed, address->bytes))
		return true;
	AUTO_FREE char *host = xstrndup(typed, strcspn(typed, "/"));
	char *colon = strrchr(host, ':');

	if (!port || strchr("/@", *address->bytes) ||
	    strcmp(port + 1, colon ? colon + 1 : host) != 0)
		return false;
	if (!colon || !strcmp(host, address->bytes))
		return true;
	*colon = '\0';
	return !*host || !strcmp(host, "*") || !strncmp(address->bytes, "0.0.0.0:", 8) ||
	       !strncmp(address->bytes, "[::]:", 5) ||
	       (!strcasecmp(host, "localhost") && address_is_loopback(address));
}
