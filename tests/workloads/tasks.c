/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Workloads of processes, scheduling, signals, page faults and the network. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static void run_thread(void *(*body)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, body, NULL);
	pthread_join(thread, NULL);
}

static void *rename_self(void *unused)
{
	tell("thread", gettid());
	MUST(prctl(PR_SET_NAME, "a\"b\n\033[1m'\xc3"));
	syscall(SYS_getppid);
	return NULL;
}

static void *exec_from_thread(void *unused)
{
	tell("exec_thread", gettid());
	MUST(execl("/proc/self/exe", "workload", "exit", "5", NULL));
	return NULL;
}

static pid_t spawn(const char *name)
{
	pid_t child = (pid_t)MUST(fork());

	if (child)
		tell(name, child);
	return child;
}

/* An orphan tells its end by closing the pipe. */
static void leave_orphan(void)
{
	int ends[2];
	char byte;

	MUST(pipe(ends));
	pid_t parent = spawn("orphan_parent");

	if (!parent) {
		pid_t self = getpid();

		if (spawn("orphan"))
			_exit(0);
		while (getppid() == self)
			usleep(1000);
		syscall(SYS_getpgid, 0);
		_exit(0);
	}
	close(ends[1]);
	wait_for(parent);
	MUST(read(ends[0], &byte, 1));
}

static void family(char **arguments)
{
	pid_t child;

	run_thread(rename_self);
	if (!(child = spawn("exits")))
		_exit(7);
	wait_for(child);
	if (!(child = spawn("killed")))
		raise(SIGTERM);
	wait_for(child);
	if (!(child = spawn("execs")))
		run_thread(exec_from_thread);
	wait_for(child);
	leave_orphan();
}

static void exit_with(char **arguments)
{
	_exit((int)number(arguments[0]));
}

static void on_signal(int signal_number)
{
}

static void signals(char **arguments)
{
	signal(SIGUSR1, on_signal);
	for (int i = 0; i < 5; i++)
		MUST(kill(getpid(), SIGUSR1));
}

static void wait_until_asleep(pid_t pid)
{
	char path[32], status[64] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	while (!strstr(status, ") S ")) {
		int fd = open(path, O_RDONLY);

		usleep(2000);
		MUST(read(fd, status, sizeof(status) - 1));
		close(fd);
	}
}

/* Two processes on one CPU hand a byte back and forth, and then one sleeps. */
static void ping_pong(char **arguments)
{
	int there[2], back[2];
	char byte = 0;

	pin_to(1);
	MUST(pipe(there));
	MUST(pipe(back));
	pid_t partner = spawn("partner");

	for (long i = 0; i < number(arguments[0]); i++) {
		if (partner) {
			wait_until_asleep(partner);
			MUST(write(there[1], &byte, 1));
		}
		MUST(read(partner ? back[0] : there[0], &byte, 1));
		if (!partner)
			MUST(write(back[1], &byte, 1));
	}
	if (!partner)
		_exit(0);
	wait_for(partner);
	tell("sleep_from", (long long)now());
	usleep(100000);
	tell("sleep_to", (long long)now());
}

/* Writes 32 pages, reads 16, and has the kernel write one. */
static void faults(char **arguments)
{
	volatile char *pages = map_pages(49);

	tell("address", (long long)pages);
	for (size_t page = 0; page < 32; page++)
		pages[page * PAGE + 8] = 1;
	for (size_t page = 32; page < 48; page++)
		(void)pages[page * PAGE];
	MUST(syscall(SYS_getcwd, pages + 48L * PAGE, PAGE));
}

static void udp(char **arguments)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int fd = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	char payload[333] = { 0 };

	MUST(bind(fd, (struct sockaddr *)&address, size));
	MUST(getsockname(fd, (struct sockaddr *)&address, &size));
	for (int i = 0; i < 10; i++) {
		MUST(sendto(fd, payload, sizeof(payload), 0, (struct sockaddr *)&address, size));
		MUST(recv(fd, payload, sizeof(payload), 0));
	}
}

/* CALLS PROCESSES: each process makes that many calls of getppid, on a CPU of its own. */
static void storm(char **arguments)
{
	long calls = number(arguments[0]), processes = number(arguments[1]);
	pid_t children[64];
	uint64_t start = now();

	for (int i = 0; i < processes; i++) {
		if ((children[i] = (pid_t)MUST(fork())))
			continue;
		if (processes > 1)
			pin_to(i);
		while (calls--)
			syscall(SYS_getppid);
		_exit(0);
	}
	for (int i = 0; i < processes; i++)
		wait_for(children[i]);
	tell("ns", (long long)(now() - start));
}

/* COUNT: that many children, eight at a time, each of which calls getppid once. */
static void forks(char **arguments)
{
	for (long i = 0; i < number(arguments[0]); i++) {
		if (!MUST(fork()))
			_exit(!syscall(SYS_getppid));
		if (i >= 8)
			wait_for(-1);
	}
	while (wait(NULL) > 0)
		;
}

/* Prints how many BPF programs the kernel has. */
static void count_programs(char **arguments)
{
	union bpf_attr request = { 0 };
	int count = 0;

	for (; !syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request, sizeof(request)); count++)
		request.start_id = request.next_id;
	dprintf(STDOUT_FILENO, "%d\n", count);
}

/* SECONDS: a thread and a child that already exist go on calling getppid. */
static void *keep_calling(void *seconds)
{
	for (uint64_t end = now() + (uint64_t)number(seconds) * 1000000000; now() < end;
	     usleep(20000))
		syscall(SYS_getppid);
	return NULL;
}

static void linger(char **arguments)
{
	pthread_t thread;

	if (spawn("child"))
		pthread_create(&thread, NULL, keep_calling, arguments[0]);
	keep_calling(arguments[0]);
}

const struct workload task_workloads[] = {
	{ "family", family },
	{ "exit", exit_with },
	{ "signals", signals },
	{ "ping-pong", ping_pong },
	{ "faults", faults },
	{ "udp", udp },
	{ "storm", storm },
	{ "forks", forks },
	{ "count-programs", count_programs },
	{ "linger", linger },
	{ 0 },
};
