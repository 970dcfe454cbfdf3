/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the state of one end of a connection, for the events from which requests are found. No byte
 * of its data is read.
 *
 * A TCP connection's id is a hash of its two initial sequence numbers. So both ends have the same
 * id, on whatever machines they are and whatever NAT has made of their addresses, and a port that
 * is used again gets a new one. A Unix connection goes by the address of its server's socket.
 */
#ifndef LKET_KERNEL_CONNECTIONS_H
#define LKET_KERNEL_CONNECTIONS_H

#ifndef __bpf__
#include <linux/ipv6.h>
#include <linux/tcp.h>
#include <net/af_unix.h>
#endif

#include "format/framing.h"
#include "format/generated/events.h"
#include "kernel/access.h"
#include "kernel/sockets.h"
#include "kernel/tables.h"
#include "kernel/values.h"

#define LKET_END_IF(name, condition) (LKET_IS_SET(condition) * LKET_END_FLAG_##name)

/* The sizes of a record that ends before `origin`, and of one that ends after it. */
#define LKET_SHORT_END __builtin_offsetof(struct lket_socket_read, origin)
#define LKET_END_WITH_ORIGIN __builtin_offsetof(struct lket_socket_read, local_port)

#define LKET_LONGEST_UNIX_PATH 108

/* TCP's states, as bits. */
#define LKET_SOCKET_ESTABLISHED 1
#define LKET_STATES_AFTER_CLOSE (1 << 4 | 1 << 5 | 1 << 9 | 1 << 11)

/* The kernel's SOCK_DONE, in a socket's flags, and its SOCK_BINDADDR_LOCK. */
#define LKET_HAS_FIN 2
#define LKET_IS_BOUND_TO_ADDRESS 4

struct lket_connection_end {
	__u64 connection;
	__u64 socket; /* of TCP, this end's; of a Unix connection, the server's */
	__u32 received, sent;
	__u32 flags;
};

LKET_INLINE bool lket_is_tcp_socket(__u64 socket, bool is_typed)
{
	return LKET_MEMBER(is_typed, sock, socket, sk_protocol) == LKET_TRANSPORT_TCP &&
	       lket_is_tcp(LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_family),
			   LKET_MEMBER(is_typed, sock, socket, sk_type));
}

LKET_INLINE bool lket_is_unix_stream(__u64 socket, bool is_typed)
{
	return LKET_HAS_TYPE(struct unix_sock) &&
	       LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_family) == LKET_FAMILY_UNIX &&
	       LKET_MEMBER(is_typed, sock, socket, sk_type) != LKET_SOCKET_OF_DATAGRAMS;
}

/* A listener may have a backlog of 0. But only an accepted socket has noted its first interface. */
LKET_INLINE __u32 lket_is_accepted_end(__u64 socket, bool is_typed)
{
	if (LKET_MEMBER(is_typed, sock, socket, sk_max_ack_backlog) ||
	    LKET_MEMBER(is_typed, inet_sock, socket, mc_index))
		return true;
#if LKET_MAY_HAVE(CONFIG_IPV6)
	if (LKET_HAS(((struct inet_sock *)0)->pinet6) &&
	    LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_family) == LKET_FAMILY_INET6) {
		struct ipv6_pinfo *own = LKET_MEMBER(is_typed, inet_sock, socket, pinet6);

		/* A client notes it too, if it has asked for the details of its packets. */
		return LKET_IS_SET(LKET_MEMBER(is_typed, ipv6_pinfo, own, mcast_oif)) &
		       (LKET_IS_SET(LKET_MEMBER(is_typed, ipv6_pinfo, own, rxopt.all)) ^ 1);
	}
#endif
	return false;
}

/* TCP's counts take in a client's SYN and each FIN, which are no data. */
LKET_INLINE bool lket_read_tcp_end(struct lket_connection_end *end, __u64 socket, bool is_typed)
{
	if (!lket_cast_to_tcp(&socket, is_typed))
		return false;
	__u32 is_server = lket_is_accepted_end(socket, is_typed);
	__u32 own_start = LKET_MEMBER(is_typed, tcp_sock, socket, snd_una) -
			  (__u32)LKET_MEMBER(is_typed, tcp_sock, socket, bytes_acked) +
			  (is_server ^ 1);
	__u32 next = LKET_MEMBER(is_typed, tcp_sock, socket, rcv_nxt);
	__u32 peers_start = next - (__u32)LKET_MEMBER(is_typed, tcp_sock, socket, bytes_received);
	__u32 state = LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_state);
	__u32 has_fin = LKET_IS_SET(LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_flags) &
				    LKET_HAS_FIN);
	__u32 unread = next - has_fin - LKET_MEMBER(is_typed, tcp_sock, socket, copied_seq);
	__u64 starts = is_server ? (__u64)peers_start << 32 | own_start
				 : (__u64)own_start << 32 | peers_start;

	/* Each round takes the numbers in again, so that the rounds cannot be run backwards. */
	end->connection = lket_mix(lket_mix(lket_mix(1, starts), starts), starts) >> 16;
	end->socket = lket_untyped(socket, is_typed);
	end->received = next - has_fin - peers_start;
	end->sent = LKET_MEMBER(is_typed, tcp_sock, socket, write_seq) - own_start -
		    (LKET_STATES_AFTER_CLOSE >> state % 32 & 1);
	end->flags = is_server * LKET_END_FLAG_SERVER | has_fin * LKET_END_FLAG_FINISHED |
		     (0 - unread) >> 31 << __builtin_ctz(LKET_END_FLAG_UNREAD);
	return true;
}

/* What an accepted socket shares with its listener, or else the socket itself. */
LKET_INLINE __u64 lket_origin_of(const struct lket_connection_end *end)
{
	__u64 address = end->socket;

	if (LKET_HAS_TYPE(struct unix_sock) && end->flags & LKET_END_FLAG_UNIX)
		address = (__u64)LKET_PEEK((struct unix_sock *)end->socket, addr);
	else if (end->flags & LKET_END_FLAG_SERVER)
		address = (__u64)LKET_PEEK((struct inet_connection_sock *)end->socket,
					   icsk_bind_hash);
	return lket_id_of_address(address);
}

/* How many sockets share the name of this one, which may be closed. 0 if it has no name. */
LKET_INLINE __u32 lket_count_of_name(__u64 socket, bool is_typed)
{
	struct unix_sock *it = (void *)socket;

	return is_typed ? it->addr->refcnt.refs.counter : LKET_PEEK(it, addr, refcnt.refs.counter);
}

/*
 * Returns false for a pair of sockets, which has no server. `known` has been cast, and `other` is
 * its peer or 0. The end is that of `known`, unless `is_of_other`. If the client has a name too,
 * the server's is the one that a listener shares.
 */
LKET_INLINE bool lket_read_unix_end(struct lket_connection_end *end, __u64 known, __u64 other,
				    bool is_of_other, bool is_typed)
{
	__u64 cast = other;
	__u32 known_name = lket_count_of_name(known, is_typed);
	__u32 other_name =
		lket_cast_to_unix(&cast, is_typed) ? lket_count_of_name(cast, is_typed) : 0;
	__u32 name = is_of_other ? other_name : known_name,
	      peers_name = is_of_other ? known_name : other_name;
	bool is_server = name && (!peers_name || name > 1);

	if (!name && !peers_name)
		return false;
	end->socket = is_server == is_of_other ? lket_untyped(other, is_typed)
					       : lket_untyped(known, is_typed);
	end->connection = lket_id_of_address(end->socket);
	end->received = end->sent = 0;
	end->flags = LKET_END_FLAG_UNIX | is_server * LKET_END_FLAG_SERVER;
	return true;
}

/*
 * The following return whether there is an event, and fill in `end` if so. `is_typed` is a
 * constant, which is false in a module.
 */

LKET_INLINE bool lket_read_state_change(struct lket_connection_end *end, __u64 socket,
					__u32 old_state, __u32 state, bool is_typed)
{
	__u32 closing = LKET_STATES_AFTER_CLOSE | 1 << LKET_SOCKET_CLOSED;
	__u32 before_open = 1 << LKET_SOCKET_CONNECTS | 1 << LKET_SOCKET_LISTENS | 1 << 3;
	__u32 change = state == LKET_SOCKET_CONNECTS	  ? LKET_END_FLAG_CONNECTING
		       : state == LKET_SOCKET_ESTABLISHED ? LKET_END_FLAG_OPENED
		       : closing >> state % 32 & ~((closing | before_open) >> old_state % 32) & 1
			       ? LKET_END_FLAG_CLOSED
			       : 0;

	if (!change || !lket_is_tcp_socket(socket, is_typed))
		return false;
	if (change == LKET_END_FLAG_CONNECTING)
		*end = (struct lket_connection_end){ .socket = lket_untyped(socket, is_typed) };
	else if (!lket_read_tcp_end(end, socket, is_typed))
		return false;
	end->flags |= change;
	return true;
}

/* The socket is not typed. */
LKET_INLINE bool lket_read_accept(struct lket_connection_end *end, __u64 socket)
{
	if (lket_is_tcp_socket(socket, false))
		lket_read_tcp_end(end, socket, false);
	else if (!lket_is_unix_stream(socket, false) ||
		 !lket_read_unix_end(end, socket, 0, false, false))
		return false;
	end->flags |= LKET_END_FLAG_ACCEPTED;
	return true;
}

/* The queue of a Unix listener has a packet for each new connection, owned by the new socket. */
LKET_INLINE bool lket_read_unix_opening(struct lket_connection_end *end, struct sock *listener)
{
	__u64 accepted = (__u64)LKET_PEEK(listener, sk_receive_queue.prev, sk);

	if (!LKET_READ(listener, sk_receive_queue.qlen) ||
	    !lket_read_unix_end(end, accepted, 0, false, false))
		return false;
	end->flags |= LKET_END_FLAG_OPENED;
	return true;
}

/* The sender may be closed meanwhile. */
#define LKET_OF_SENDER(member) (is_typed ? sender->member : LKET_PEEK(sender, member))

LKET_INLINE bool lket_read_unix_arrival(struct lket_connection_end *end, __u64 socket,
					bool is_typed)
{
	if (!lket_cast_to_unix(&socket, is_typed))
		return false;
	struct sock *sender = LKET_MEMBER(is_typed, unix_sock, socket, peer);

	if (!lket_read_unix_end(end, socket, (__u64)sender, false, is_typed))
		return false;
	/* The kernel's test of whether a Unix socket can be written to. */
	end->flags |=
		LKET_END_IF(FULL, (__u32)(LKET_OF_SENDER(sk_sndbuf) / 4u -
					  LKET_OF_SENDER(sk_wmem_alloc.refs.counter)) >>
					  31) |
		LKET_END_IF(UNREAD, LKET_OF_SENDER(sk_receive_queue.qlen)) |
		(LKET_END_IF(TAKEN, LKET_MEMBER(is_typed, sock, socket, sk_receive_queue.qlen)) ^
		 LKET_END_FLAG_TAKEN);
	return true;
}

LKET_INLINE bool lket_read_arrival(struct lket_connection_end *end, __u64 socket, bool is_typed)
{
	bool listens =
		LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_state) == LKET_SOCKET_LISTENS;

	if (lket_is_tcp_socket(socket, is_typed)) {
		if (listens || !lket_read_tcp_end(end, socket, is_typed))
			return false;
	} else if (!lket_is_unix_stream(socket, is_typed) ||
		   !(listens ? lket_read_unix_opening(end, (void *)lket_untyped(socket, is_typed))
			     : lket_read_unix_arrival(end, socket, is_typed))) {
		return false;
	}
	__u64 holder = (__u64)LKET_MEMBER(is_typed, sock, socket, sk_socket);

	end->flags |=
		LKET_END_IF(UNACCEPTED, lket_untyped(holder, is_typed)) ^ LKET_END_FLAG_UNACCEPTED;
	return true;
}

/* A Unix socket's packet belongs to its sender, which has no peer any more once it is closed. */
LKET_INLINE bool lket_read_unix_copy(struct lket_connection_end *end, __u64 packet, bool is_typed)
{
	struct sock *sender = LKET_MEMBER(is_typed, sk_buff, packet, sk);
	__u64 socket = (__u64)sender;

	if (!sender || LKET_OF_SENDER(__sk_common.skc_family) != LKET_FAMILY_UNIX ||
	    !lket_is_unix_stream(socket, is_typed) || !lket_cast_to_unix(&socket, is_typed))
		return false;
	return lket_read_unix_end(
		end, socket, (__u64)LKET_MEMBER(is_typed, unix_sock, socket, peer), true, is_typed);
}

LKET_INLINE bool lket_read_send(struct lket_connection_end *end, __u64 socket, bool is_typed)
{
	/* The FIN of a close is sent in the same way. Data that goes with a SYN has no id yet. */
	if (!lket_is_tcp_socket(socket, is_typed) ||
	    (LKET_STATES_AFTER_CLOSE | 1 << LKET_SOCKET_CONNECTS) >>
			    LKET_MEMBER(is_typed, sock, socket, __sk_common.skc_state) % 32 &
		    1 ||
	    !lket_read_tcp_end(end, socket, is_typed))
		return false;
	__u32 queued = LKET_MEMBER(is_typed, sock, socket, sk_wmem_queued);

	/* The kernel's test of whether a TCP socket can be written to. */
	end->flags |= LKET_END_IF(
		FULL, (LKET_MEMBER(is_typed, sock, socket, sk_sndbuf) - queued - queued / 2) >> 31);
	return true;
}

LKET_INLINE void lket_fill_end(struct lket_socket_read *event,
			       const struct lket_connection_end *end)
{
	LKET_UNPACKED(event->flags) = end->flags;
	LKET_UNPACKED(event->connection) = end->connection;
	LKET_UNPACKED(event->received) = end->received;
	LKET_UNPACKED(event->sent) = end->sent;
}

LKET_INLINE __u32 *lket_slot_of_end(__u32 *named, const struct lket_connection_end *end)
{
	__u64 half = end->flags & LKET_END_FLAG_SERVER ? LKET_END_SLOTS / 2 : 0;

	return &named[(end->connection + half) % LKET_END_SLOTS];
}

/*
 * Whether a traced task's event is to have the addresses. They are repeated every 268 ms, so that a
 * flight dump or a file of a series has them soon after it begins.
 */
LKET_INLINE bool lket_needs_addresses(__u32 *named, const struct lket_connection_end *end,
				      __u64 now)
{
	__u32 *slot = lket_slot_of_end(named, end);
	__u32 signature = (__u32)((end->connection >> 16) + (now >> 28));

	if (*slot == signature)
		return false;
	*slot = signature;
	return true;
}

/* The address of a closed Unix socket is soon that of another, with another path. */
LKET_INLINE void lket_forget_addresses(__u32 *named, struct lket_connection_end end)
{
	*lket_slot_of_end(named, &end) = 0;
	end.flags ^= LKET_END_FLAG_SERVER;
	*lket_slot_of_end(named, &end) = 0;
}

/* The recorder appends the two texts. */
LKET_INLINE void lket_fill_tcp_ports(struct lket_socket_read *event, struct sock *socket)
{
	LKET_UNPACKED(event->flags) |= LKET_END_IF(
		WILDCARD, ~LKET_READ_BITFIELD(socket, sk_userlocks) & LKET_IS_BOUND_TO_ADDRESS);
	LKET_UNPACKED(event->local_port) = LKET_READ(socket, __sk_common.skc_num);
	LKET_UNPACKED(event->port) = lket_remote_port(socket);
}

/* Returns where the path is, and sets its greatest length. An abstract one begins after a NUL. */
LKET_INLINE __u64 lket_find_unix_path(struct lket_socket_read *event, __u64 server, __u32 *length)
{
	struct unix_address *name = LKET_PEEK((struct unix_sock *)server, addr);
	__u64 path = (__u64)name + LKET_OFFSET_OF(struct unix_address, name) + sizeof(__u16);
	__u32 is_abstract = LKET_IS_SET(LKET_PEEK_AT(__u8, path)) ^ 1;

	*length = LKET_PEEK(name, len) - sizeof(__u16) - is_abstract;
	if (*length > LKET_LONGEST_UNIX_PATH)
		*length = 0;
	LKET_UNPACKED(event->flags) |= is_abstract * LKET_END_FLAG_ABSTRACT;
	LKET_UNPACKED(event->local_port) = LKET_UNPACKED(event->port) = 0;
	return path + is_abstract;
}

#endif
