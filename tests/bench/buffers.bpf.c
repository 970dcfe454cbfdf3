// SPDX-License-Identifier: GPL-2.0-or-later
/* The two designs of buffer, each doing nothing but store 24 bytes. -DARRAY picks ours. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define SIZE (32 << 20)

static __always_inline void fill(__u64 *words, __u64 time, __u64 value)
{
	words[0] = bpf_get_current_pid_tgid();
	words[1] = time;
	words[2] = value;
}

#ifdef ARRAY
struct ring {
	__u64 position, committed, consumed;
	__u8 data[SIZE + 24];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct ring));
	__uint(max_entries, 1);
} rings SEC(".maps");

static __always_inline int record(__u64 value)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct ring *ring = bpf_map_lookup_elem(&rings, &cpu);

	if (!ring)
		return 0;
	__u64 position = ring->position, time = bpf_ktime_get_ns();

	if (position - ring->consumed < SIZE &&
	    __sync_val_compare_and_swap(&ring->position, position, position + 24) == position) {
		fill((void *)(ring->data + position % SIZE), time, value);
		__sync_fetch_and_add(&ring->committed, 24);
	}
	return 0;
}
#else
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, SIZE);
} records SEC(".maps");

static __always_inline int record(__u64 value)
{
	__u64 *words = bpf_ringbuf_reserve(&records, 24, 0);

	if (words) {
		fill(words, bpf_ktime_get_ns(), value);
		bpf_ringbuf_submit(words, BPF_RB_NO_WAKEUP);
	}
	return 0;
}
#endif

SEC("tp_btf/sys_enter") int on_entry(__u64 *arguments)
{
	return record(arguments[1]);
}

SEC("tp_btf/sys_exit") int on_return(__u64 *arguments)
{
	return record(arguments[1]);
}

char licence[] SEC("license") = "GPL";
