/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers as text. Each returns the end of what it wrote, and may scribble on 24 bytes after it. */
#ifndef LKET_DIGITS_H
#define LKET_DIGITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ZEROS 0x3030303030303030ull

/* The eight digits of a number below 100,000,000, from 0 to 9, with the first in the lowest byte.
 */
static inline uint64_t eight_digits(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
	uint64_t twos = (fours - 100 * hundreds) << 16 | hundreds;
	uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;

	return (twos - 10 * tens) << 8 | tens;
}

static inline char *put_last_bytes(char *to, uint64_t bytes, int count)
{
	bytes >>= 8 * (8 - count);
	memcpy(to, &bytes, sizeof(bytes));
	return to + count;
}

/* Exactly `width` digits, from 1 to 8. */
static inline char *put_zero_padded(char *to, uint32_t number, int width)
{
	return put_last_bytes(to, eight_digits(number) | ZEROS, width);
}

static inline char *put_small(char *to, uint32_t number)
{
	uint64_t digits = eight_digits(number);

	return put_last_bytes(to, digits | ZEROS, 8 - __builtin_ctzll(digits | 1ull << 56) / 8);
}

static inline char *put_large(char *to, uint64_t number)
{
	const uint64_t eight = 100000000;

	if (number < eight * eight)
		to = put_small(to, (uint32_t)(number / eight));
	else
		to = put_zero_padded(put_small(to, (uint32_t)(number / eight / eight)),
				     (uint32_t)(number / eight % eight), 8);
	return put_zero_padded(to, (uint32_t)(number % eight), 8);
}

static inline __attribute__((always_inline)) char *put_unsigned(char *to, uint64_t number)
{
	if (number >= 10)
		return number < 100000000 ? put_small(to, (uint32_t)number) : put_large(to, number);
	*to = (char)('0' + number);
	return to + 1;
}

static inline char *put_signed(char *to, int64_t number)
{
	*to = '-';
	return put_unsigned(to + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static inline uint64_t eight_hex_digits(uint32_t number)
{
	uint64_t spread = number;

	spread = (spread | spread << 16) & 0x0000FFFF0000FFFF;
	spread = (spread | spread << 8) & 0x00FF00FF00FF00FF;
	spread = __builtin_bswap64((spread | spread << 4) & 0x0F0F0F0F0F0F0F0F);
	return spread + ZEROS +
	       ((spread + 0x0606060606060606) >> 4 & 0x0101010101010101) * ('a' - '9' - 1);
}

static inline char *put_hex(char *to, uint64_t number)
{
	int digits = (67 - __builtin_clzll(number | 1)) / 4;

	*to++ = '0';
	*to++ = 'x';
	if (digits > 8)
		to = put_last_bytes(to, eight_hex_digits((uint32_t)(number >> 32)), digits - 8);
	return put_last_bytes(to, eight_hex_digits((uint32_t)number), digits > 8 ? 8 : digits);
}

/* 850ns, 12.3us, 104.2ms, 2.50s */
static inline char *put_duration(char *to, uint64_t ns)
{
	if (ns < 1000)
		return stpcpy(put_unsigned(to, ns), "ns");
	bool in_seconds = ns >= 999950000, in_ms = ns >= 999950;
	uint64_t step = in_seconds ? 10000000 : in_ms ? 100000 : 100;
	uint64_t steps = ns / step + (ns % step >= step / 2), per_unit = in_seconds ? 100 : 10;

	to = put_unsigned(to, steps / per_unit);
	*to++ = '.';
	to = put_zero_padded(to, (uint32_t)(steps % per_unit), in_seconds ? 2 : 1);
	return stpcpy(to, in_seconds ? "s" : in_ms ? "ms" : "us");
}

#endif
