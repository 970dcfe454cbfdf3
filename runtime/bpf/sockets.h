/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says where a socket leads. */
#ifndef LKET_BPF_SOCKETS_H
#define LKET_BPF_SOCKETS_H

#include "bpf/inodes.h"

/* 0 for a socket that no process has. */
INLINE u64 id_of_socket(struct sock *socket)
{
	struct inode *inode = PEEK(socket, sk_socket, file, f_inode);

	return inode ? id_of_inode(inode) : 0;
}

#define LONGEST_ADDRESS 48

/* Appends an address of an IP socket as a TEXT field. Returns the record's new size. */
__noinline u32 put_address(u32 level, u32 size, u64 address, u32 is_local)
{
	static const char short_form[] = "%pI4", long_form[] = "%pI6";
	struct sock_common *socket = (void *)address;
	struct scratch *scratch = scratch_at(level);
	u64 remote = (u64)&socket->skc_daddr, local = (u64)&socket->skc_rcv_saddr;
	u64 bytes = is_local ? local : remote;

	if (!scratch)
		return size;
	if (bpf_core_field_exists(socket->skc_v6_daddr) &&
	    PEEK(socket, skc_family) == LKET_FAMILY_INET6) {
		remote = (u64)&socket->skc_v6_daddr;
		local = (u64)&socket->skc_v6_rcv_saddr;
		bytes = is_local ? local : remote;
		bpf_snprintf((char *)scratch->work, LONGEST_ADDRESS, long_form, &bytes,
			     sizeof(bytes));
	} else {
		bpf_snprintf((char *)scratch->work, LONGEST_ADDRESS, short_form, &bytes,
			     sizeof(bytes));
	}
	return put_kernel_text(level, size, address_of(scratch->work), LONGEST_ADDRESS);
}

/* A kernel without network namespaces has no member for it. */
__noinline u32 put_network(u32 level, u64 size, u64 address)
{
	struct sock_common *socket = (void *)address;
	struct scratch *scratch = scratch_at(level);

	if (!scratch || size > SCRATCH_SIZE - sizeof(u32) ||
	    !bpf_core_field_exists(socket->skc_net.net))
		return size;
	*(u32 *)(scratch->record + size) = PEEK(socket, skc_net.net, ns.inum);
	return size + sizeof(u32);
}

/* Says where a connected socket leads. Returns whether it is a stream that has yet to connect. */
__noinline int announce_socket(u64 id, u64 file)
{
	struct socket *holder = PEEK((struct file *)file, private_data);
	struct sock *socket = PEEK(holder, sk);
	u16 family = PEEK(socket, __sk_common.skc_family);
	bool is_tcp = lket_is_tcp(family, PEEK(socket, sk_type));
	u8 state = PEEK(socket, __sk_common.skc_state);

	if ((!is_tcp && family != LKET_FAMILY_UNIX) || state == LKET_SOCKET_LISTENS)
		return false;
	if (state == LKET_SOCKET_CLOSED)
		return PEEK(socket, sk_type) != LKET_SOCKET_OF_DATAGRAMS;
	u32 level = claim_scratch(0), size = sizeof(struct lket_socket);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return false;
	struct lket_socket *record = (void *)scratch->record;

	WHOLE(record->file) = id;
	WHOLE(record->peer) = WHOLE(record->local_port) = WHOLE(record->port) = record->role = 0;
	if (is_tcp) {
		record->role = lket_tcp_role(PEEK(socket, sk_max_ack_backlog));
		WHOLE(record->local_port) = PEEK(socket, __sk_common.skc_num);
		WHOLE(record->port) = bpf_ntohs(PEEK(socket, __sk_common.skc_dport));
		size = put_address(level, put_address(level, size, (u64)socket, false), (u64)socket,
				   true);
		size = put_network(level, size, (u64)socket);
	} else if (bpf_core_type_exists(struct unix_sock)) {
		struct unix_sock *own = (void *)socket, *peer = (void *)PEEK(own, peer);

		WHOLE(record->peer) = id_of_socket((void *)peer);
		record->role = lket_unix_role(PEEK(own, addr), PEEK(peer, addr));
	}
	send_scratch(level, LKET_ID_SOCKET, size, LKET_NO_TID, 0);
	return false;
}

#endif
