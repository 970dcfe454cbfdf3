/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/socket_waits.h"

#include <errno.h>

#include "explain/dependency.h"
#include "explain/failures.h"
#include "model/addresses.h"

#define DNS_PORT 53
/* TCP's shortest timeout. It recovers sooner from a drop only if other packets get through. */
#define SHORTEST_TIMEOUT_NS 200000000
/* A download whose pieces come further apart than this has stalled. */
#define LONGEST_GAP_NS 1000000000
/* A port may have been another socket's before that. */
#define DROP_LIFE_NS 130000000000
#define SAMPLE_NS (1ull << LKET_CHANNEL_SAMPLE_BITS)
/* Any sender that fills its link loses a packet now and then. */
#define SEGMENTS_FOR_ONE_LOSS 20

/* An acknowledgement is delayed by 40 to 200 ms, as far as ticks and timer slack allow. */
#define SHORTEST_ACK_DELAY_NS 35000000
#define LONGEST_ACK_DELAY_NS 240000000
/* TCP's first window. More than that may have had to wait for room. */
#define SEGMENTS_SENT_AT_ONCE 10

#define NETWORK(...)                                                                               \
	{                                                                                          \
		CAUSE_NETWORK, ACTIVITY_WAITING, __VA_ARGS__                                       \
	}
#define LOOK_AT_LOSS "Look for lost packets on the way to %o, with ss -ti."
#define LOOK_AT_QDISC "This machine limits the rate. Look at tc -s qdisc show."
#define LOOK_AT_WINDOW                                                                             \
	"The network is not at fault. Look at why [%t|the program at %o] does not read."

const struct reason remote_peer =
	NETWORK("TCP %o", "the TCP peer %o", "Look at %o, and at the round-trip time in ss -ti.");
const struct reason retransmitting = NETWORK(
	"TCP %o, retransmissions", "the TCP peer %o, with retransmissions[ (%c)]", LOOK_AT_LOSS);
const struct reason over_tcp = {
	CAUSE_PEER,
	ACTIVITY_WAITING,
	"TCP socket to %o",
	"[%t|the other end] over TCP to %o",
	"Look at [%t|the other end]; if it is not traced, -a shows its own calls.",
	.is_for_server = true
};

static const struct reason not_accepted =
	NETWORK("TCP %o, accept queue", "room in the accept queue of %o",
		"Its packets were not dropped by a filter, so the listener is behind. Look at "
		"Recv-Q in ss -ltn.");
static const struct reason closed_window =
	NETWORK("TCP %o, closed window", "the TCP peer %o, whose window is closed", LOOK_AT_WINDOW);
static const struct reason closed_window_here = { CAUSE_PEER, ACTIVITY_WAITING,
						  "TCP socket to %o, closed window",
						  "[%t|the other end] to open its TCP window at %o",
						  LOOK_AT_WINDOW };
static const struct reason slow_link =
	NETWORK("TCP %o, slow link", "a slow link to the TCP peer %o",
		"The peer reads, and little is lost. Look at delivery_rate, cwnd and rwnd_limited "
		"in ss -ti.");
static const struct reason in_qdisc = NETWORK(
	"qdisc[ %w]", "[the qdisc %w|this machine's qdisc][, on the way to %o]", LOOK_AT_QDISC);
static const struct reason download = NETWORK("TCP %o, download", "a download from the TCP peer %o",
					      "It takes the data as fast as that comes. Look at "
					      "the link from %o, and at how fast that sends.");
static const struct reason stalled_download = NETWORK(
	"TCP %o, stalled download", "a download from the TCP peer %o, which has stalled",
	"Nothing arrives, and this end cannot tell why. Look at %o, and at the path from there.");
static const struct reason lossy_download = NETWORK(
	"TCP %o, retransmissions", "a download from the TCP peer %o, which has lost packets",
	"Look for lost packets on the way from %o.");
static const struct reason delayed_ack =
	NETWORK("TCP %o, delayed ACK", "a delayed ACK on the TCP connection to %o",
		"One end sends a message in several small writes, and Nagle's algorithm holds the "
		"last back until the first is acknowledged. Write it at once, or set TCP_NODELAY.");
static const struct reason unasked_data = { CAUSE_NETWORK, ACTIVITY_IDLE, "%w %o",
					    "data from the %w peer %o" };

static const struct reason udp_answer =
	NETWORK("UDP %o", "an answer over UDP from %o", "Look at %o, and at the round-trip time.");
static const struct reason no_udp_answer =
	NETWORK("UDP %o, no answer", "an answer over UDP from %o[ (%t)], which did not come",
		"Look at whether [%t at ]%o runs and can be reached.");
static const struct reason dns_answer = NETWORK("DNS %o", "an answer from the DNS server %o",
						"Look at the DNS server %o, or cache its answers.");
static const struct reason no_dns_answer = NETWORK(
	"DNS %o, no answer", "an answer from the DNS server %o[ (%t)], which did not come",
	"Look at whether the DNS server %o runs and can be reached, and at /etc/resolv.conf.");
static const struct reason over_udp = {
	CAUSE_PEER, ACTIVITY_WAITING, "UDP socket to %o", "[%t|the other end] over UDP to %o",
	"Look at [%t|the other end]; if it is not traced, -a shows its own calls."
};

#define DROPPED(name, how, advice)                                                                 \
	NETWORK("%w %o, dropped: " name, "the %w peer %o, as this machine dropped packets " how,   \
		advice)
#define DROP(reason, ...) [LKET_DROP_REASON_##reason] = DROPPED(__VA_ARGS__)

static const struct reason table_full =
	DROPPED("conntrack table full", "because the conntrack table is full",
		"Look at net.netfilter.nf_conntrack_max and nf_conntrack_count.");
static const struct reason drops[] = {
	DROPPED("unknown reason", "for a reason that is not known", NULL),
	DROP(NETFILTER, "netfilter", "in netfilter",
	     "Look at the firewall's rules, with nft list ruleset or iptables-save -c."),
	DROP(SOCKET_BUFFER, "socket buffer", "at a full socket buffer",
	     "Look at net.core.rmem_max, and at how fast the receiver reads."),
	DROP(SOCKET_FILTER, "socket filter", "in a socket's filter",
	     "Look at bpftool cgroup tree, and at the unit's IPAddressDeny."),
	DROP(RP_FILTER, "rp_filter", "by rp_filter",
	     "Look at the routes back to the sender, and at net.ipv4.conf.*.rp_filter."),
	DROP(NO_ROUTE, "no route", "that had no route", "Look at ip route get."),
	DROP(NEIGHBOUR, "neighbour", "for a neighbour that it could not resolve",
	     "Look at ip neigh, and at net.ipv4.neigh.default.gc_thresh3."),
	DROP(QDISC, "qdisc", "in a qdisc", "Look at tc -s qdisc show."),
	DROP(TC_FILTER, "tc filter", "in a tc filter", "Look at tc filter show and bpftool net."),
	DROP(CGROUP_FILTER, "cgroup filter", "in a cgroup's filter",
	     "Look at bpftool cgroup tree, and at the unit's IPAddressDeny."),
	DROP(CPU_BACKLOG, "CPU backlog", "at a CPU's full backlog",
	     "Look at net.core.netdev_max_backlog and /proc/net/softnet_stat."),
	DROP(IPSEC_POLICY, "IPsec policy", "by an IPsec policy", "Look at ip xfrm policy."),
	DROP(TOO_BIG, "too big", "that were too big", "Look at the MTU of each link on the path."),
	DROP(CHECKSUM, "checksum", "with a bad checksum",
	     "Look at the checksum offloads, with ethtool -k."),
};

struct socket_waiter {
	/* What its last noted sleep was for. Short sleeps that follow at once have no note. */
	struct blame *last;
	uint64_t last_ended;
	uint16_t last_call;

	/* Its waits for one socket that have timed out, with no answer since. */
	struct blame *unanswered;
	uint64_t file, timeouts_ns, last_timeout;
};

struct socket_waits {
	const struct evidence *evidence;
	size_t task_offset; /* for a pointer, which is NULL until one of its sleeps has a note */
	struct text *transports[2]; /* by whether it is UDP */
	struct text *timed_out; /* the peer that TCP has just given up on, whose waiter is about to
				   be woken */
};

static struct socket_waiter **waiter_of(const struct socket_waits *waits, struct task *task)
{
	return task_data(waits->evidence->model->feed, task, waits->task_offset);
}

#define HAS(channel, flag) (!!((channel)->flags & LKET_CHANNEL_FLAG_##flag))

static const struct channel *socket_of(const struct wait *wait)
{
	const struct channel *channel =
		channel_of_sleep(wait->evidence->model->channels, wait->thread);

	return channel && channel->kind >= LKET_CHANNEL_KIND_TCP ? channel : NULL;
}

static bool is_udp(const struct channel *channel)
{
	return channel->kind == LKET_CHANNEL_KIND_UDP;
}

/* As opposed to an event loop, which may have one socket and still wait for something else. */
static bool waits_for_nothing_else(const struct channel *channel)
{
	return HAS(channel, ONLY_SOCKET) && !HAS(channel, IN_EVENT_LOOP);
}

static uint64_t length_of(const struct wait *wait)
{
	return wait->explanation->end - wait->explanation->start;
}

/* 0 if it is not known. */
static uint64_t round_trip_of(const struct channel *channel)
{
	return channel->echo_ms * 1000000ull;
}

static void explain_as(const struct wait *wait, const struct channel *channel,
		       const struct reason *reason, struct text *detail)
{
	EXPLAIN(wait->explanation, wait->explanation->end, reason, .object = channel->remote,
		.detail = detail);
}

/* A socket that has just connected has sent nothing yet, but it has been seen to begin. */
static bool is_connecting(const struct wait *wait, const struct channel *channel)
{
	const struct conversation *it =
		conversation_on(wait->evidence->model->sockets, channel->file);

	return HAS(channel, CONNECTING) || channel->was_connecting || (it && it->is_connecting) ||
	       (wait->call && call_traffic_of(wait->call->syscall) == TRAFFIC_CONNECTS) ||
	       (!channel->grown.segments && channel->grown.retransmissions &&
		!channel->was_noted_before && !HAS(channel, READABLE));
}

/* A resolver's socket is there only for its query, so the wait is for that whatever else is polled.
 */
static bool awaits_datagram(const struct socket_waiter *waiter, const struct channel *channel)
{
	bool has_asked =
		HAS(channel, ASKED) || (waiter->unanswered && waiter->file == channel->file);

	if (!HAS(channel, CLIENT) || !channel->remote)
		return false;
	return channel->port == DNS_PORT
		       ? has_asked || HAS(channel, READABLE) || waits_for_nothing_else(channel)
		       : has_asked && waits_for_nothing_else(channel);
}

static bool awaits_download(const struct channel *channel)
{
	return HAS(channel, DOWNLOAD) &&
	       (HAS(channel, READABLE) || waits_for_nothing_else(channel));
}

/* Over a long distance, a window that is open but small has the sender wait for a round trip. */
static bool was_window_closed(const struct wait *wait, const struct channel *channel)
{
	return HAS(channel, WINDOW_CLOSED) ||
	       (channel->grown.closed_ticks > channel->grown.sending_ticks / 2 &&
		length_of(wait) > 2 * round_trip_of(channel));
}

/* All may have gone out by the wake-up. But a packet that brings nothing to read has made room. */
static bool awaits_room(const struct wait *wait, const struct channel *channel)
{
	return HAS(channel, UNSENT) || HAS(channel, RETRANSMITTING) ||
	       (was_window_closed(wait, channel) && !HAS(channel, READABLE) && wait->wakeup &&
		wait->wakeup->context == LKET_IN_SOFTIRQ);
}

/* Whether what the socket is doing keeps the thread from its work. */
static bool is_held_up(const struct socket_waiter *waiter, const struct wait *wait,
		       const struct channel *channel)
{
	if (awaits_room(wait, channel))
		return HAS(channel, ONLY_SOCKET) &&
		       (HAS(channel, CLIENT) || !HAS(channel, IN_EVENT_LOOP));
	if (is_udp(channel))
		return awaits_datagram(waiter, channel);
	return is_connecting(wait, channel) || awaits_download(channel) ||
	       (waits_for_nothing_else(channel) &&
		(HAS(channel, ASKED) || (HAS(channel, READABLE) && channel->grown.segments)));
}

/* Once TCP has got the packet through again, the rest of the wait is for something else. */
static void explain_drop(const struct socket_waits *waits, const struct wait *wait,
			 const struct channel *channel)
{
	const struct model *model = wait->evidence->model;
	const struct drop *drop = channel_last_drop(model->channels, channel);
	const struct conversation *it = conversation_on(model->sockets, channel->file);
	struct explanation *explanation = wait->explanation;
	bool goes_on = is_udp(channel)
			       ? !HAS(channel, READABLE) && !HAS(channel, UNSENT)
			       : HAS(channel, RETRANSMITTING) || is_connecting(wait, channel);

	if (!drop || drop->at + (goes_on ? DROP_LIFE_NS : SAMPLE_NS) < explanation->start ||
	    (!goes_on && (is_udp(channel) || length_of(wait) < SHORTEST_TIMEOUT_NS ||
			  channel->grown.segments >
				  SEGMENTS_FOR_ONE_LOSS * MAX(channel->grown.retransmissions, 1))))
		return;
	EXPLAIN(explanation,
		!goes_on && it && it->retransmitted_at > drop->at ? it->retransmitted_at
								  : explanation->end,
		drop->is_table_full ? &table_full
				    : &drops[drop->reason < ARRAY_SIZE(drops) ? drop->reason : 0],
		.object = channel->remote, .detail = waits->transports[is_udp(channel)]);
}

/* The task on this machine that has the other end, as far as the trace shows; or NULL. */
static struct task *local_reader(const struct wait *wait, const struct channel *channel)
{
	const struct model *model = wait->evidence->model;
	const struct conversation *it = conversation_on(model->sockets, channel->file);
	const struct conversation *other =
		it ? conversation_at_other_end(model->sockets, it) : NULL;

	if (wait->waker && wait->waker != wait->thread->task)
		return wait->waker;
	return tasks_find(&model->feed->trace->tasks, other && other->reader ? other->reader
						      : it		     ? it->listener
									     : 0);
}

static void explain_sending(const struct wait *wait, const struct channel *channel)
{
	const struct tcp_counters *grown = &channel->grown;
	struct task *reader = local_reader(wait, channel);

	if (was_window_closed(wait, channel)) {
		struct blame_spec far = { &closed_window, .object = channel->remote };

		if (reader)
			depend_on(
				wait, wait->explanation->end,
				&(struct dependency){
					address_is_loopback(channel->remote) ? EDGE_TASK
									     : EDGE_RELAY,
					WAIT_HELD_UP, reader,
					.spec = { &closed_window_here, .object = channel->remote },
					.unfollowed = address_is_loopback(channel->remote)
							      ? NULL
							      : &far });
		explanation_add(wait->explanation, wait->explanation->end, &far);
	} else if (HAS(channel, RETRANSMITTING) ||
		   grown->retransmissions * SEGMENTS_FOR_ONE_LOSS > grown->segments) {
		explain_as(wait, channel, &retransmitting, NULL);
	} else if (HAS(channel, IN_QDISC)) {
		explain_as(wait, channel, &in_qdisc, channel->qdisc);
	} else if (!wait->waker) {
		explain_as(wait, channel, &slow_link, NULL);
	}
}

static void explain_datagram(const struct wait *wait, const struct channel *channel)
{
	bool is_dns = channel->port == DNS_PORT, is_here = address_is_loopback(channel->remote);
	/* The query has woken whoever has that port on this machine. */
	const struct task *woken = is_here ? tasks_find(&wait->evidence->model->feed->trace->tasks,
							wait->thread->last_woken)
					   : NULL;

	if (wait->waker && is_here)
		held_up_by(wait, wait->explanation->end, wait->waker,
			   (struct blame_spec){ &over_udp, .object = channel->remote });
	else if (HAS(channel, READABLE))
		explain_as(wait, channel, is_dns ? &dns_answer : &udp_answer, NULL);
	else
		EXPLAIN(wait->explanation, wait->explanation->end,
			is_dns ? &no_dns_answer : &no_udp_answer, .object = channel->remote,
			.task = woken && !is_kernel_thread(&woken->is) ? &woken->is : NULL,
			.is_culprit = true);
}

static void explain_download(const struct socket_waiter *waiter, const struct wait *wait,
			     const struct channel *channel)
{
	/* A program may cut the wait into timeouts, so the last piece can be short. */
	uint64_t gap = length_of(wait) + (waiter->file == channel->file ? waiter->timeouts_ns : 0);
	bool has_lost = channel->was_noted_before && channel->grown.out_of_order &&
			length_of(wait) >= SHORTEST_TIMEOUT_NS;
	bool flows = (HAS(channel, READABLE) || !wait->wakeup) && gap < LONGEST_GAP_NS;
	struct blame_spec far = { has_lost ? &lossy_download
				  : flows  ? &download
					   : &stalled_download,
				  .object = channel->remote };
	bool is_here = address_is_loopback(channel->remote);

	if (wait->waker && wait->waker != wait->thread->task)
		depend_on(wait, wait->explanation->end,
			  &(struct dependency){ is_here ? EDGE_TASK : EDGE_RELAY, WAIT_HELD_UP,
						wait->waker,
						.spec = { &over_tcp, .object = channel->remote },
						.unfollowed = is_here ? NULL : &far });
	explanation_add(wait->explanation, wait->explanation->end, &far);
}

/*
 * The data came as a reply to a packet that this socket sent while the thread slept. With little to
 * send and nothing lost, that was a delayed acknowledgement, or had waited for the peer's.
 */
static void explain_delayed_ack(const struct wait *wait, const struct channel *channel)
{
	uint64_t round_trip = round_trip_of(channel);

	if (round_trip && wait->wakeup && HAS(channel, READABLE) &&
	    !channel->grown.retransmissions && channel->grown.segments <= SEGMENTS_SENT_AT_ONCE &&
	    !HAS(channel, DOWNLOAD) && length_of(wait) >= round_trip + SHORTEST_ACK_DELAY_NS &&
	    length_of(wait) <= 2 * round_trip + LONGEST_ACK_DELAY_NS)
		EXPLAIN(wait->explanation, wait->explanation->end - round_trip, &delayed_ack,
			.object = channel->remote);
}

/* A thread that sleeps briefly again and again has a note for only some of those sleeps. */
static void explain_like_last(const struct socket_waiter *waiter, const struct wait *wait)
{
	if (waiter->last && wait->call && wait->call->syscall == waiter->last_call &&
	    !wait->waker && !wait->thread->is_uninterruptible &&
	    wait->explanation->end < waiter->last_ended + 3 * SAMPLE_NS &&
	    (!wait->wakeup || wait->wakeup->context == LKET_IN_SOFTIRQ))
		explanation_add_blame(wait->explanation, wait->explanation->end, waiter->last, 0);
}

void socket_waits_explain(struct socket_waits *waits, const struct wait *wait)
{
	const struct channel *channel = socket_of(wait);
	struct socket_waiter **place = waiter_of(waits, wait->thread->task);

	if (!channel) {
		if (*place)
			explain_like_last(*place, wait);
		return;
	}
	*place = *place ?: NEW(struct socket_waiter);
	/* A wake-up from a task itself, and not from its packet, was for something else that is
	 * polled. */
	if (!is_held_up(*place, wait, channel) ||
	    (wait->waker && wait->wakeup->context == LKET_IN_TASK &&
	     !is_kernel_thread(&wait->waker->is) && !HAS(channel, READABLE) &&
	     !HAS(channel, UNSENT)))
		return;
	if (is_udp(channel) && HAS(channel, UNSENT))
		explain_as(wait, channel, &in_qdisc, channel->qdisc);
	if (!channel->remote)
		return;
	explain_drop(waits, wait, channel);
	if (is_udp(channel))
		explain_datagram(wait, channel);
	else if (is_connecting(wait, channel) && address_is_loopback(channel->remote) &&
		 (channel->has_retransmitted ||
		  (has_timed_out(wait) && length_of(wait) >= SHORTEST_TIMEOUT_NS)) &&
		 is_recorded(wait->evidence->model->feed, LKET_ID_FAILURE_DROP))
		explain_as(wait, channel, &not_accepted, NULL);
	else if (is_connecting(wait, channel))
		explain_as(wait, channel,
			   channel->has_retransmitted ? &retransmitting : &remote_peer, NULL);
	else if (awaits_room(wait, channel))
		explain_sending(wait, channel);
	else if (awaits_download(channel) && !HAS(channel, ASKED))
		explain_download(*place, wait, channel);
	else
		explain_delayed_ack(wait, channel);
}

void socket_waits_explain_rest(struct socket_waits *waits, const struct wait *wait)
{
	const struct channel *channel = socket_of(wait);

	if (!channel || !channel->remote || wait->waker || address_is_loopback(channel->remote))
		return;
	if (!is_udp(channel) && is_held_up(*waiter_of(waits, wait->thread->task), wait, channel))
		explain_as(wait, channel,
			   channel->was_noted_before && channel->grown.retransmissions
				   ? &retransmitting
				   : &remote_peer,
			   NULL);
	else if (HAS(channel, CLIENT) &&
		 (HAS(channel, READABLE) || waits_for_nothing_else(channel)))
		explain_as(wait, channel, &unasked_data, waits->transports[is_udp(channel)]);
}

static void forget_timeouts(struct socket_waiter *waiter)
{
	blame_release(waiter->unanswered);
	waiter->unanswered = NULL;
	waiter->timeouts_ns = 0;
}

/* A program may cut one wait into many timeouts. It has given up only when it turns to something
 * else. */
static void give_up(const struct socket_waits *waits, struct task *task,
		    struct socket_waiter *waiter)
{
	if (waiter->timeouts_ns >= SHORTEST_TIMEOUT_NS)
		failures_report(waits->evidence->failures, task,
				&(struct failure){ FAILURE_TIMEOUT, waiter->last_timeout,
						   .waited_for = waiter->unanswered,
						   .ns = waiter->timeouts_ns });
	forget_timeouts(waiter);
}

void socket_waits_conclude(struct socket_waits *waits, const struct wait *wait)
{
	const struct channel *channel = wait->wakeup ? socket_of(wait) : NULL;
	struct socket_waiter *waiter = *waiter_of(waits, wait->thread->task);
	const share_list *stretches = &wait->explanation->stretches;

	if (!channel || !waiter || !stretches->count)
		return;
	struct blame *blame = stretches->items[stretches->count - 1].blame;
	bool is_held = blame_activity(blame) == ACTIVITY_WAITING;

	blame_release(waiter->last);
	waiter->last = is_held && blame_cause(blame) == CAUSE_NETWORK ? blame_hold(blame) : NULL;
	waiter->last_ended = wait->explanation->end;
	waiter->last_call = wait->call ? wait->call->syscall : 0;
	bool has_failed =
		waits->timed_out && text_key(waits->timed_out) == text_key(channel->remote);

	/* A datagram that is answered only after a timeout had to be sent again. */
	if (waiter->file != channel->file ||
	    (is_udp(channel) && !has_timed_out(wait) && waiter->timeouts_ns >= LONGEST_GAP_NS))
		give_up(waits, wait->thread->task, waiter);
	if (!has_failed && (!is_held || !has_timed_out(wait) || HAS(channel, READABLE) ||
			    !HAS(channel, ONLY_SOCKET))) {
		forget_timeouts(waiter);
		return;
	}
	blame_release(waiter->unanswered);
	waiter->unanswered = blame_hold(blame);
	waiter->file = channel->file;
	waiter->timeouts_ns += length_of(wait);
	waiter->last_timeout = wait->explanation->end;
	if (has_failed) {
		text_replace(&waits->timed_out, NULL);
		give_up(waits, wait->thread->task, waiter);
	}
}

static void on_failed_connection(void *context, struct fields fields)
{
	struct socket_waits *waits = context;

	if ((int64_t)NUMBER(fields, error) == -ETIMEDOUT)
		text_replace(&waits->timed_out, address_with_port(VALUE(fields, address),
								  (uint16_t)NUMBER(fields, port)));
}

static void on_exit_of_thread(void *waits, struct fields fields)
{
	struct socket_waiter *waiter = *waiter_of(waits, fields.event->task);

	if (waiter)
		give_up(waits, fields.event->task, waiter);
}

static void on_task_freed(void *waits, struct task *task)
{
	struct socket_waiter *waiter = *waiter_of(waits, task);

	if (!waiter)
		return;
	blame_release(waiter->last);
	blame_release(waiter->unanswered);
	free(waiter);
}

struct socket_waits *socket_waits_create(const struct evidence *evidence)
{
	static const struct subscription events[] = { { LKET_ID_PROCESS_EXIT, on_exit_of_thread },
						      { LKET_ID_FAILURE_CONNECTION,
							on_failed_connection },
						      { 0 } };
	struct socket_waits *waits = NEW(struct socket_waits);
	struct feed *feed = evidence->model->feed;

	*waits = (struct socket_waits){ evidence,
					feed_reserve_in_tasks(feed, sizeof(struct socket_waiter *)),
					{ text_create(string_value("TCP")),
					  text_create(string_value("UDP")) } };
	feed_subscribe(feed, events, waits);
	hook_add(&feed->task_freed, on_task_freed, waits);
	return waits;
}

void socket_waits_destroy(struct socket_waits *waits)
{
	text_release(waits->transports[0]);
	text_release(waits->transports[1]);
	text_release(waits->timed_out);
	free(waits);
}
