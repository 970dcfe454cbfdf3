// SPDX-License-Identifier: GPL-2.0-or-later
/* The design that was not chosen, at its cheapest: the kernel's ring buffer, and nothing else. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 << 20);
} records SEC(".maps");

static __always_inline int record(__u64 value)
{
	__u64 *words = bpf_ringbuf_reserve(&records, 3 * sizeof(*words), 0);

	if (words) {
		words[0] = bpf_get_current_pid_tgid();
		words[1] = bpf_ktime_get_ns();
		words[2] = value;
		bpf_ringbuf_submit(words, BPF_RB_NO_WAKEUP);
	}
	return 0;
}

SEC("tp_btf/sys_enter") int on_entry(__u64 *arguments)
{
	return record(arguments[1]);
}

SEC("tp_btf/sys_exit") int on_return(__u64 *arguments)
{
	return record(arguments[1]);
}

char licence[] SEC("license") = "GPL";
