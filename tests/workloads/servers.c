/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Servers of several kinds, each with a client that times its requests. */
#include <arpa/inet.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "workload.h"

#define CONNECTIONS 2
#define TURNS 3
#define SERVICE_US 30000
#define REQUEST "secret-request"
#define ANSWER "secret-answer"

static struct sockaddr_storage address;
static socklen_t address_size = sizeof(address);

static int listen_on(const char *family, int backlog)
{
	struct sockaddr_un *path = (void *)&address;
	socklen_t size = sizeof(struct sockaddr_in6);

	if (!strcmp(family, "unix")) {
		path->sun_family = AF_UNIX;
		size = sizeof(path->sun_family) + 1 +
		       sprintf(path->sun_path + 1, "lket-%d", getpid());
	} else if (!strcmp(family, "tcp6")) {
		*(struct sockaddr_in6 *)&address =
			(struct sockaddr_in6){ AF_INET6, .sin6_addr = in6addr_loopback };
	} else {
		*(struct sockaddr_in *)&address =
			(struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	}
	int listener = (int)MUST(socket(address.ss_family, SOCK_STREAM, 0));

	MUST(bind(listener, (void *)&address, size));
	MUST(listen(listener, backlog));
	address_size = sizeof(address);
	MUST(getsockname(listener, (void *)&address, &address_size));
	tell("port",
	     address.ss_family == AF_UNIX ? 0 : ntohs(((struct sockaddr_in *)&address)->sin_port));
	return listener;
}

static int connect_from(uint32_t host)
{
	int fd = (int)MUST(socket(address.ss_family, SOCK_STREAM, 0));

	if (host) {
		MUST(setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){ 1 }, sizeof(int)));
		MUST(bind(fd, (void *)&(struct sockaddr_in){ AF_INET, .sin_addr = { htonl(host) } },
			  sizeof(struct sockaddr_in)));
	}
	MUST(connect(fd, (void *)&address, address_size));
	return fd;
}

/* Returns whether the connection goes on. */
static int answer(int fd, useconds_t service_us)
{
	char request[64];

	if (MUST(read(fd, request, sizeof(request))) == 0)
		return close(fd);
	if (service_us)
		usleep(service_us);
	return MUST(write(fd, ANSWER, strlen(ANSWER))) > 0;
}

static void *answer_all(void *fd)
{
	while (answer((int)(intptr_t)fd, SERVICE_US))
		;
	return NULL;
}

static void serve_in_loop(int listener, useconds_t service_us)
{
	int loop = (int)MUST(epoll_create1(0));
	struct epoll_event event = { EPOLLIN, { .fd = listener } };

	MUST(epoll_ctl(loop, EPOLL_CTL_ADD, listener, &event));
	while (epoll_wait(loop, &event, 1, -1)) {
		if (event.data.fd != listener) {
			answer(event.data.fd, service_us);
			continue;
		}
		event = (struct epoll_event){ EPOLLIN,
					      { .fd = (int)MUST(accept(listener, NULL, NULL)) } };
		MUST(epoll_ctl(loop, EPOLL_CTL_ADD, event.data.fd, &event));
	}
}

static void serve_through_uring(int listener)
{
	char request[64];

	for (int fd; (fd = (int)through_uring(IORING_OP_ACCEPT, listener, NULL, 0)) >= 0;
	     close(fd)) {
		while (through_uring(IORING_OP_RECV, fd, request, sizeof(request)) > 0) {
			usleep(SERVICE_US);
			through_uring(IORING_OP_SEND, fd, ANSWER, strlen(ANSWER));
		}
	}
}

static void serve(const char *kind, int listener)
{
	pthread_t thread;

	if (!strcmp(kind, "epoll"))
		serve_in_loop(listener, SERVICE_US);
	if (!strcmp(kind, "uring"))
		serve_through_uring(listener);
	for (;;) {
		void *fd = (void *)MUST(
			accept(listener, NULL, NULL)); /* NOLINT(performance-no-int-to-ptr) */

		if (!strcmp(kind, "threads"))
			pthread_create(&thread, NULL, answer_all, fd);
		else if (!MUST(fork()))
			exit(answer_all(fd) != NULL);
	}
}

static void ask(int fd)
{
	MUST(write(fd, REQUEST, strlen(REQUEST)));
}

static void await_answer(int fd)
{
	char whole[sizeof(ANSWER)];

	MUST(read(fd, whole, sizeof(whole)) == strlen(ANSWER) ? 0 : -1);
}

/* FAMILY KIND: a server under the name KIND. Tells the time of all its requests, as KIND_FAMILY. */
static void requests(char **arguments)
{
	int listener = listen_on(arguments[0], 0);
	pid_t server = (pid_t)MUST(fork());
	uint64_t total = 0;
	char name[64];

	if (!server) {
		become(arguments[1]);
		serve(arguments[1], listener);
	}
	become("client");
	for (int i = 0; i < CONNECTIONS; i++) {
		int fd = connect_from(0);

		for (int turn = 0; turn < TURNS; turn++) {
			usleep(turn ? 1000 : 50000);
			total -= now();
			ask(fd);
			await_answer(fd);
			total += now();
		}
		close(fd);
	}
	kill(server, SIGKILL);
	wait_for(server);
	snprintf(name, sizeof(name), "%s_%s", arguments[1], arguments[0]);
	tell(name, (long long)total);
}

/* PROCESSES COUNT: so many servers and clients, each with COUNT connections that all ask at once.
 */
static void crowd(char **arguments)
{
	long processes = number(arguments[0]), count = number(arguments[1]);
	int *fds = calloc((size_t)count, sizeof(*fds)), ready[2], go[2];
	struct rlimit files;
	char byte;

	MUST(getrlimit(RLIMIT_NOFILE, &files));
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max }));
	MUST(pipe(ready) | pipe(go));
	for (long i = 0; i < processes; i++) {
		if (MUST(fork()))
			continue;
		int listener = listen_on("tcp", SOMAXCONN);

		close(go[1]);
		pid_t server = (pid_t)MUST(fork());

		if (!server) {
			become("crowded");
			serve_in_loop(listener, 0);
		}
		for (long j = 0; j < count; j++)
			ask(fds[j] = connect_from(INADDR_LOOPBACK + 1 + (uint32_t)j / 4096));
		for (long j = 0; j < count; j++)
			await_answer(fds[j]);
		MUST(write(ready[1], "", 1) | read(go[0], &byte, 1));
		kill(server, SIGSTOP);
		for (long j = 0; j < count; j++)
			ask(fds[j]);
		kill(server, SIGCONT);
		for (long j = 0; j < count; j++)
			await_answer(fds[j]);
		kill(server, SIGKILL);
		exit(!wait_for(server));
	}
	for (long i = 0; i < processes; i++)
		MUST(read(ready[0], &byte, 1));
	close(go[1]);
	for (long i = 0; i < processes; i++)
		wait_for(-1);
	free(fds);
}

const struct workload server_workloads[] = {
	{ "requests", requests },
	{ "crowd", crowd },
	{ 0 },
};
