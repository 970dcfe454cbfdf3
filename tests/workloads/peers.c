/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A client, `victim`, and its server, `holder`. The client tells how long it `waited`. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "workload.h"

/* What each side reads from, and writes to. */
struct channel {
	int client[2], server[2];
};

static struct channel connected(int family, void *address, socklen_t size)
{
	int listener = (int)MUST(socket(family, SOCK_STREAM, 0));
	int client = (int)MUST(socket(family, SOCK_STREAM, 0));

	MUST(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	MUST(bind(listener, (struct sockaddr *)address, size));
	MUST(listen(listener, 1));
	MUST(connect(client, (struct sockaddr *)address, size));
	int server = (int)MUST(accept(listener, NULL, NULL));

	MUST(close(listener));
	return (struct channel){ { client, dup(client) }, { server, dup(server) } };
}

static struct channel open_channel(const char *kind)
{
	struct sockaddr_in port = { AF_INET, htons(7000) };
	struct sockaddr_un name = { AF_UNIX, "\0lket" };
	int there[2], back[2];

	if (inet_aton(kind, &port.sin_addr))
		return connected(AF_INET, &port, sizeof(port));
	if (!strcmp(kind, "unix"))
		return connected(AF_UNIX, &name, sizeof(name));
	if (!strcmp(kind, "pair")) {
		MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, there));
		return (struct channel){ { there[0], dup(there[0]) }, { there[1], dup(there[1]) } };
	}
	MUST(pipe(there));
	MUST(pipe(back));
	return (struct channel){ { back[0], there[1] }, { there[0], back[1] } };
}

static void close_both(const int *ends)
{
	MUST(close(ends[0]));
	MUST(close(ends[1]));
}

static void serve(const int *ends, const char *work)
{
	int fd = number(work) || !strcmp(work, "0") ? -1
						    : (int)MUST(open(work, O_RDONLY | O_DIRECT));
	char byte;

	become("holder");
	for (; MUST(read(ends[0], &byte, 1)); MUST(write(ends[1], &byte, 1)))
		if (fd >= 0)
			read_blocks(fd, 2);
		else
			usleep((useconds_t)number(work) * 1000);
}

/*
 * DEVICE|MS ROUNDS [pair|pipe|unix|ADDRESS [poll]]: for each request, the server reads twice or
 * sleeps that long. With `poll`, the client waits in that call.
 */
static void client_and_server(char **arguments)
{
	struct channel channel = open_channel(arguments[2] ? arguments[2] : "pair");
	pid_t server = (pid_t)MUST(fork());
	uint64_t waited = 0;
	char byte = 0;

	close_both(server ? channel.server : channel.client);
	if (!server) {
		serve(channel.server, arguments[0]);
		_exit(0);
	}
	become("victim");
	for (long i = 0; i < number(arguments[1]); i++) {
		uint64_t start = now();

		MUST(write(channel.client[1], &byte, 1));
		if (arguments[2] && arguments[3])
			MUST(poll(&(struct pollfd){ channel.client[0], POLLIN }, 1, -1));
		MUST(read(channel.client[0], &byte, 1));
		waited += now() - start;
		usleep(100000); /* the server's wait for the next request is idle */
	}
	tell("waited", (long long)waited);
	close_both(channel.client);
	wait_for(server);
}

static void echo(const int *ends, bool in_epoll)
{
	int poller = (int)MUST(epoll_create1(0));
	struct epoll_event event = { EPOLLIN };
	char byte;

	if (in_epoll)
		MUST(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event));
	while ((!in_epoll || MUST(epoll_wait(poller, &event, 1, -1))) &&
	       MUST(read(ends[0], &byte, 1)))
		MUST(write(ends[1], &byte, 1));
}

/*
 * COUNT pair|pipe|unix|ADDRESS [epoll]: that many round trips of a byte. Under SCHED_BATCH a
 * wake-up preempts nobody, so on one CPU each is exactly two switches and two wake-ups.
 */
static void round_trips(char **arguments)
{
	struct channel channel = open_channel(arguments[1]);
	char byte = 0;

	MUST(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }));
	pid_t server = (pid_t)MUST(fork());

	close_both(server ? channel.server : channel.client);
	if (!server) {
		echo(channel.server, arguments[2]);
		_exit(0);
	}
	uint64_t start = now();

	for (long left = number(arguments[0]); left; left--) {
		MUST(write(channel.client[1], &byte, 1));
		MUST(read(channel.client[0], &byte, 1));
	}
	tell("ns", (long long)(now() - start));
	close_both(channel.client);
	wait_for(server);
}

const struct workload peer_workloads[] = {
	{ "client-and-server", client_and_server },
	{ "round-trips", round_trips },
	{ 0 },
};
