/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols/languages/go/pclntab.h"

#include <string.h>

#define MAGIC_1_18 0xFFFFFFF0
#define MAGIC_1_20 0xFFFFFFF1

/* In the runtime's record of its module. */
#define TEXT_IN_MODULE 176
#define FUNCTION_DATA_IN_MODULE(table) ((table)->is_from_1_20 ? 320 : 304)

/* In the record of a function. Its flags, and then two lists of offsets, follow these. */
enum {
	NAME = 4,
	FRAME_SIZES = 16,
	FILES = 20,
	LINES = 24,
	VALUE_TABLE_COUNT = 28,
	UNIT = 32
};

#define FLAGS_IN_FUNCTION(table) ((table)->is_from_1_20 ? 41 : 37)
#define INLINED_INDEXES 2
#define INLINED_CALLS 3

/* What lies outside the bytes reads as 0. */
static uint64_t number_at(const struct section_bytes *bytes, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	if (offset < bytes->size && size <= bytes->size - offset)
		memcpy(&number, bytes->bytes + offset, size);
	return number;
}

static struct section_bytes from(struct section_bytes bytes, uint64_t offset)
{
	if (offset >= bytes.size)
		return (struct section_bytes){ 0 };
	return (struct section_bytes){ bytes.bytes + offset, bytes.address + offset,
				       bytes.size - offset };
}

static const char *string_at(const struct section_bytes *bytes, uint64_t offset)
{
	struct section_bytes rest = from(*bytes, offset);

	return rest.size && memchr(rest.bytes, '\0', rest.size) ? (const char *)rest.bytes : NULL;
}

static bool read_header(struct go_table *table, struct section_bytes all)
{
	uint64_t magic = number_at(&all, 0, 4), sizes = number_at(&all, 4, 4);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    (sizes != 0x08010000 && sizes != 0x08040000))
		return false;
	*table = (struct go_table){ all,
				    from(all, number_at(&all, 32, 8)),
				    from(all, number_at(&all, 40, 8)),
				    from(all, number_at(&all, 48, 8)),
				    from(all, number_at(&all, 56, 8)),
				    from(all, number_at(&all, 64, 8)),
				    .text = number_at(&all, 24, 8),
				    .count = number_at(&all, 8, 8),
				    .quantum = (uint8_t)(sizes >> 16),
				    .is_from_1_20 = magic == MAGIC_1_20 };
	return table->count && table->count < table->functions.size / 8;
}

/* An external linker merges the table into another section. */
static bool find_table(struct binary *binary, struct go_table *table)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct section_bytes bytes = binary_section_bytes(binary, sections[i]);

		for (uint64_t offset = 0; offset < bytes.size; offset += 8)
			if (read_header(table, from(bytes, offset)))
				return true;
	}
	return false;
}

/* The record of the module begins with pointers to the table and to its names. */
static void read_module(struct binary *binary, struct go_table *table)
{
	struct section_bytes data = binary_section_bytes(binary, ".go.module");

	if (!data.size)
		data = binary_section_bytes(binary, ".noptrdata");
	for (uint64_t at = 0; at < data.size; at += 8) {
		if (number_at(&data, at, 8) != table->all.address ||
		    number_at(&data, at + 8, 8) != table->names.address)
			continue;
		table->text = number_at(&data, at + TEXT_IN_MODULE, 8);
		table->function_data = binary_bytes_from(
			binary, number_at(&data, at + FUNCTION_DATA_IN_MODULE(table), 8));
		return;
	}
}

bool go_table_read(struct binary *binary, struct go_table *table)
{
	if (!find_table(binary, table))
		return false;
	read_module(binary, table);
	return table->text;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t offset = address - table->text, low = 0, high = table->count;

	if (offset < number_at(&table->functions, 0, 4) ||
	    offset >= number_at(&table->functions, 8 * high, 4))
		return false;
	while (high - low > 1)
		*(number_at(&table->functions, 8 * ((low + high) / 2), 4) <= offset ? &low
										    : &high) =
			(low + high) / 2;
	*function =
		(struct go_function){ table, table->text + number_at(&table->functions, 8 * low, 4),
				      number_at(&table->functions, 8 * low + 4, 4) };
	return true;
}

static uint64_t field(const struct go_function *function, uint64_t offset, size_t size)
{
	return number_at(&function->table->functions, function->offset + offset, size);
}

const char *go_function_name(const struct go_function *function)
{
	return string_at(&function->table->names, field(function, NAME, 4)) ?: "";
}

uint8_t go_function_flags(const struct go_function *function)
{
	return (uint8_t)field(function, FLAGS_IN_FUNCTION(function->table), 1);
}

static uint64_t read_varint(const struct section_bytes *bytes, uint64_t *offset)
{
	uint64_t value = 0, byte = 0x80;

	for (int shift = 0; byte & 0x80 && shift < 35; shift += 7)
		value |= ((byte = number_at(bytes, (*offset)++, 1)) & 0x7F) << shift;
	return value;
}

/* A table of values is pairs: how the value changes, and for how much code it then holds. */
static int64_t value_at(const struct go_function *function, uint64_t offset, uint64_t address)
{
	const struct go_table *table = function->table;
	int64_t value = -1;

	for (uint64_t at = function->entry; offset && offset < table->values.size;) {
		uint64_t change = read_varint(&table->values, &offset);

		if (!change && at != function->entry)
			break;
		value += change & 1 ? ~(int64_t)(change >> 1) : (int64_t)(change >> 1);
		at += read_varint(&table->values, &offset) * table->quantum;
		if (address < at)
			return value;
	}
	return -1;
}

int64_t go_frame_size(const struct go_function *function, uint64_t address)
{
	return value_at(function, field(function, FRAME_SIZES, 4), address);
}

/* Where it is not known what is inlined, the line is another function's, and is left out. */
static void find_inlined(const struct go_function *function, uint64_t address,
			 struct go_place *place)
{
	const struct go_table *table = function->table;
	uint64_t lists = FLAGS_IN_FUNCTION(table) + 3,
		 tables = field(function, VALUE_TABLE_COUNT, 4);
	int64_t index =
		tables > INLINED_INDEXES
			? value_at(function, field(function, lists + 4ull * INLINED_INDEXES, 4),
				   address)
			: -1;

	if (index < 0)
		return;
	struct section_bytes call = from(table->function_data,
					 field(function, lists + 4 * (tables + INLINED_CALLS), 4) +
						 (uint64_t)index * (table->is_from_1_20 ? 16 : 20) +
						 (table->is_from_1_20 ? 4 : 12));
	const char *name = call.size && field(function, lists - 1, 1) > INLINED_CALLS
				   ? string_at(&table->names, number_at(&call, 0, 4))
				   : NULL;

	if (name) {
		place->function = name;
		place->call = function->entry + number_at(&call, 4, 4);
	} else {
		place->file = NULL;
	}
}

struct go_place go_place_at(const struct go_function *function, uint64_t address)
{
	const struct go_table *table = function->table;
	int64_t file = value_at(function, field(function, FILES, 4), address);
	int64_t line = value_at(function, field(function, LINES, 4), address);
	struct go_place place = { go_function_name(function), .line = (uint32_t)line };

	if (file >= 0 && line > 0)
		place.file =
			string_at(&table->files,
				  number_at(&table->units,
					    4 * (field(function, UNIT, 4) + (uint64_t)file), 4));
	find_inlined(function, address, &place);
	return place;
}
