/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/viewer.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "record/kernel.h"

/* It has to hold what comes while the CPUs are busy for a moment. */
#define PIPE_SIZE (16 << 20)
#define PIPE_SIZE_FOR_ANYONE (1 << 20)
#define LONGEST_LAG_NS 200000000

static void set_idle(struct viewer *viewer, bool is_idle)
{
	if (viewer->is_idle != is_idle)
		sched_setscheduler(viewer->pid, is_idle ? SCHED_IDLE : SCHED_OTHER,
				   &(struct sched_param){ 0 });
	viewer->is_idle = is_idle;
}

void viewer_begin(struct viewer *viewer, pid_t pid, int pipe_fd)
{
	if (fcntl(pipe_fd, F_SETPIPE_SZ, PIPE_SIZE) < 0)
		fcntl(pipe_fd, F_SETPIPE_SZ, PIPE_SIZE_FOR_ANYONE);
	/* The way back from SCHED_IDLE needs a capability. A policy that the user has chosen stays.
	 */
	*viewer = (struct viewer){ sched_getscheduler(0) == SCHED_OTHER &&
						   kernel_has_capability(CAP_SYS_NICE)
					   ? pid
					   : 0,
				   pipe_fd, (uint64_t)fcntl(pipe_fd, F_GETPIPE_SZ) };
}

void viewer_adjust(struct viewer *viewer, uint64_t written, uint64_t more)
{
	int unread;

	if (!viewer->pid || ioctl(viewer->pipe_fd, FIONREAD, &unread))
		return;
	uint64_t now = kernel_now();
	bool has_reached_mark = written - (uint64_t)unread >= viewer->mark;

	/* A pipe counts whole pages, so it is full before it has that many bytes. */
	if ((uint64_t)unread + more > viewer->pipe_size / 2 ||
	    (!has_reached_mark && now - viewer->marked_at > LONGEST_LAG_NS))
		set_idle(viewer, false);
	else if (!unread)
		set_idle(viewer, true);
	if (has_reached_mark) {
		viewer->mark = written;
		viewer->marked_at = now;
	}
}

void viewer_end(struct viewer *viewer)
{
	if (viewer->pid)
		set_idle(viewer, false);
	viewer->pid = 0;
}
