/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/stacks.h"

/* By how a function's name begins. The innermost function that matches decides. */
static const struct {
	const char *prefix;
	enum stack_meaning meaning;
	const char *label;
} known_functions[] = {
	{ "blk_mq_get_tag", STACK_TAG },
	{ "wbt_wait", STACK_BLOCK_THROTTLE, "writeback throttling" },
	{ "blkcg_iolatency_throttle", STACK_BLOCK_THROTTLE, "a cgroup's io.latency" },
	{ "ioc_rqos_throttle", STACK_BLOCK_THROTTLE, "a cgroup's io.cost" },
	{ "blkcg_maybe_throttle", STACK_BLOCK_THROTTLE, "a cgroup's I/O debt" },
	{ "balance_dirty_pages", STACK_DIRTY_THROTTLE },
	{ "jbd2_log_wait_commit", STACK_JOURNAL },
	{ "wait_transaction_", STACK_JOURNAL },
	{ "add_transaction_credits", STACK_JOURNAL },
	{ "do_get_write_access", STACK_JOURNAL },
	{ "xlog_wait", STACK_JOURNAL },
	{ "xlog_force_lsn", STACK_JOURNAL },
	{ "xlog_cil_force", STACK_JOURNAL },
	{ "xlog_grant_head_wait", STACK_JOURNAL },
	{ "wait_log_commit", STACK_JOURNAL },
	{ "wait_for_commit", STACK_JOURNAL },
	{ "blk_update_request", STACK_COMPLETION },
	{ "blk_mq_end_request", STACK_COMPLETION },
	{ "bio_endio", STACK_COMPLETION },
	{ "blkdev_bio_end_io", STACK_COMPLETION },
	{ "iomap_dio_bio_end_io", STACK_COMPLETION },
};

static bool begins_with(const char *function, const char *prefix)
{
	return !strncmp(function, prefix, strlen(prefix));
}

static bool is_plumbing(const char *function)
{
	static const char *const prefixes[] = { "wake_up",    "default_wake", "autoremove_wake",
						"swake",      "schedule",     "io_schedule",
						"pollwake",   "complete",     "woken_wake",
						"wait_woken", "ep_autoremove" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (begins_with(function + strspn(function, "_"), prefixes[i]))
			return true;
	return false;
}

static void classify(struct stack_kind *kind, const char *functions)
{
	for (const char *at = functions; *at && !kind->meaning; at += *at == ';') {
		size_t size = strcspn(at, ";");

		/* What an interrupt happened to land in is no part of its story. */
		if (begins_with(at, "asm_sysvec") || begins_with(at, "asm_common_interrupt"))
			return;
		if (!kind->function.kind && !is_plumbing(at))
			kind->function = text_value(at, size);
		for (size_t i = 0; i < ARRAY_SIZE(known_functions); i++) {
			if (begins_with(at, known_functions[i].prefix)) {
				kind->meaning = known_functions[i].meaning;
				kind->label = known_functions[i].label;
			}
		}
		at += size;
	}
}

const struct stack_kind *stack_kind_of(struct analysis *analysis, uint64_t id)
{
	static const struct stack_kind none;
	struct stack_kind *kind = map_get(&analysis->stack_kinds, id);
	const struct text *functions = kind ? NULL : map_get(&analysis->trace->objects.stacks, id);

	if (functions) {
		kind = NEW(struct stack_kind);
		classify(kind, functions->bytes);
		map_put(&analysis->stack_kinds, id, kind);
	}
	return kind ? kind : &none;
}
