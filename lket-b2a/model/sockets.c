/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/sockets.h"

#include <arpa/inet.h>
#include <errno.h>

struct sockets {
	struct feed *feed;
	size_t room;		      /* for the file on which the task has last sent */
	struct conversation *by_file; /* FILE_SLOTS of them, or NULL */
	uint64_t *files_by_end;
};

static struct conversation *find(const struct sockets *sockets, uint64_t file)
{
	struct conversation *slot = sockets->by_file ? &sockets->by_file[file % FILE_SLOTS] : NULL;

	return file && slot && slot->file == file ? slot : NULL;
}

const struct conversation *conversation_on(const struct sockets *sockets, uint64_t file)
{
	return find(sockets, file);
}

const struct conversation *conversation_at_other_end(const struct sockets *sockets,
						     const struct conversation *conversation)
{
	const struct conversation *other =
		find(sockets, sockets->files_by_end[conversation->other_end % FILE_SLOTS]);

	return other && other->own_end == conversation->other_end && other != conversation ? other
											   : NULL;
}

static uint64_t *last_sent_by(const struct sockets *sockets, struct task *task)
{
	return task_room(sockets->feed, task, sockets->room);
}

const struct conversation *conversation_left_open(const struct sockets *sockets, struct task *task)
{
	return find(sockets, *last_sent_by(sockets, task));
}

static void forget(struct conversation *conversation)
{
	text_release(conversation->path);
	text_release(conversation->remote);
}

static struct conversation *find_or_begin(struct sockets *sockets, const struct file *file)
{
	if (!sockets->by_file) {
		sockets->by_file = xcalloc(FILE_SLOTS, sizeof(*sockets->by_file));
		sockets->files_by_end = xcalloc(FILE_SLOTS, sizeof(*sockets->files_by_end));
	}
	struct conversation *slot = &sockets->by_file[file->id % FILE_SLOTS];

	if (slot->file != file->id) {
		forget(slot);
		*slot = (struct conversation){ file->id, text_hold(file->path) };
	}
	return slot;
}

/* Recorders write IPv6 in full, and an IPv4 peer of such a socket as IPv6 too. */
static void set_remote(struct conversation *conversation, struct value given, uint16_t port)
{
	AUTO_FREE char *address =
		xstrndup(given.kind ? given.text : "?", given.kind ? given.size : 1);
	char shortened[INET6_ADDRSTRLEN];
	const char *shown = address;
	struct in6_addr bytes;

	if (inet_pton(AF_INET6, address, &bytes) == 1)
		shown = IN6_IS_ADDR_V4MAPPED(&bytes)
				? inet_ntop(AF_INET, &bytes.s6_addr[12], shortened,
					    sizeof(shortened))
				: inet_ntop(AF_INET6, &bytes, shortened, sizeof(shortened));
	AUTO_FREE char *remote = xasprintf(strchr(shown, ':') ? "[%s]:%u" : "%s:%u", shown, port);

	conversation->is_loopback = !strncmp(shown, "127.", 4) || !strcmp(shown, "::1");
	text_replace(&conversation->remote, text_create(string_value(remote)));
}

/* A Unix client does not know its peer until that is accepted, so both ends go by the client. */
static void learn_ends(struct sockets *sockets, struct conversation *conversation,
		       const struct file *file)
{
	const struct socket_ends *ends = &file->socket;
	uint64_t client = ends->role == LKET_SOCKET_ROLE_CLIENT ? file->id : ends->peer;

	conversation->is_client = ends->role == LKET_SOCKET_ROLE_CLIENT;
	if (ends->address) {
		set_remote(conversation, text_as_value(ends->address), ends->port);
		conversation->own_end = lket_mix(ends->local_port, (uint64_t)ends->port << 16) | 1;
		conversation->other_end =
			lket_mix(ends->port, (uint64_t)ends->local_port << 16) | 1;
	} else {
		conversation->own_end = lket_mix(client, conversation->is_client) | 1;
		conversation->other_end = lket_mix(client, !conversation->is_client) | 1;
	}
	sockets->files_by_end[conversation->own_end % FILE_SLOTS] = file->id;
}

static void on_entered(void *context, const struct call_change *change)
{
	struct sockets *sockets = context;
	const struct call *call = change->call;
	const struct file *file =
		call_channel(call)->type == LKET_FILE_TYPE_SOCKET
			? objects_file(&sockets->feed->trace->objects, call_channel(call)->id)
			: NULL;

	if (is_light(sockets->feed))
		*last_sent_by(sockets, change->task) = file ? file->id : 0;
	if (!file || !file->socket.is_known)
		return;
	struct conversation *conversation = find_or_begin(sockets, file);

	if (!conversation->own_end)
		learn_ends(sockets, conversation, file);
	if (call_traffic_of(call->syscall) == TRAFFIC_RECEIVES)
		conversation->reader = change->task->is.tid;
	if (is_light(sockets->feed)) {
		conversation->retransmissions *= conversation->asked_at != 0;
		conversation->asked_at = call->has_asked ? call->known_since : 0;
		conversation->is_connecting &= call->has_asked;
	}
}

static void on_left(void *context, const struct call_change *change)
{
	struct sockets *sockets = context;
	const struct call *call = change->call;
	struct conversation *conversation = call_channel(call)->type == LKET_FILE_TYPE_SOCKET
						    ? find(sockets, call_channel(call)->id)
						    : NULL;

	if (!conversation || !call->end)
		return;
	enum call_traffic traffic = call_traffic_of(call->syscall);
	int64_t result = (int64_t)call->result.number;

	/* There, a poll of one socket stands for the receive that follows it. */
	if (is_light(sockets->feed) && traffic == TRAFFIC_POLLS)
		traffic = TRAFFIC_RECEIVES;
	conversation->is_connecting = traffic == TRAFFIC_CONNECTS && result == -EINPROGRESS;
	if (traffic == TRAFFIC_SENDS && result > 0) {
		conversation->retransmissions *= conversation->asked_at != 0;
		conversation->asked_at =
			conversation->asked_at ? conversation->asked_at : call->end;
		*last_sent_by(sockets, change->task) = call_channel(call)->id;
	} else if (traffic == TRAFFIC_RECEIVES && result != -EAGAIN) {
		conversation->is_answered =
			conversation->asked_at || answer_goes_on(conversation, call->end);
		if (conversation->is_answered)
			conversation->answered_at = call->end;
		conversation->asked_at = *last_sent_by(sockets, change->task) = 0;
	} else if (call_class_of(call->syscall) == CALL_CLOSES) {
		*last_sent_by(sockets, change->task) = 0;
	}
}

static void on_connect(void *context, struct fields fields)
{
	struct sockets *sockets = context;
	const struct file *file =
		objects_file(&sockets->feed->trace->objects, NUMBER(fields, file));

	if (!file)
		return;
	struct conversation *conversation = find_or_begin(sockets, file);

	set_remote(conversation, VALUE(fields, address), (uint16_t)NUMBER(fields, port));
	conversation->is_client = conversation->is_connecting = true;
	*last_sent_by(sockets, fields.event->task) = file->id;
}

static void on_retransmit(void *sockets, struct fields fields)
{
	struct conversation *conversation = find(sockets, NUMBER(fields, file));

	if (!conversation)
		return;
	conversation->retransmitted_at = fields.event->ts;
	conversation->retransmissions++;
}

struct sockets *sockets_create(struct calls *calls)
{
	static const struct subscription events[] = { { LKET_ID_TCP_CONNECT, on_connect },
						      { LKET_ID_TCP_RETRANSMIT, on_retransmit },
						      { 0 } };
	struct sockets *sockets = NEW(struct sockets);

	*sockets = (struct sockets){ calls->feed,
				     feed_reserve_in_tasks(calls->feed, sizeof(uint64_t)) };
	feed_subscribe(calls->feed, events, sockets);
	hook_add(&calls->entered, on_entered, sockets);
	hook_add(&calls->left, on_left, sockets);
	return sockets;
}

void sockets_destroy(struct sockets *sockets)
{
	for (size_t i = 0; sockets->by_file && i < FILE_SLOTS; i++)
		forget(&sockets->by_file[i]);
	free(sockets->by_file);
	free(sockets->files_by_end);
	free(sockets);
}
