/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "record/sampling.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000

/* Of each kind, waits and CPU samples. Unwinding this many takes a few percent of one CPU. */
#define MOST_PER_SECOND 1000
#define COUNT_FOR_NS 100000000
#define MOST_SHIFT 10

/* A wait that is too short for its own stack is sampled with at most one chance in this many. */
#define PERIOD_IN_SLOW_CALLS 16

static void set_rates(const struct sampling *sampling)
{
	struct sampling_rates rates = {
		sampling->slow_ns << (sampling->may_skip_slow ? sampling->wait_shift : 0), 1,
		1ull << sampling->cpu_shift
	};

	while (rates.wait_period / PERIOD_IN_SLOW_CALLS >> sampling->wait_shift <
		       sampling->slow_ns &&
	       rates.wait_period >> 62 == 0)
		rates.wait_period *= 2;
	sampling->tables->sampling = rates;
}

void sampling_prepare(struct sampling *sampling, struct programs *programs, uint64_t slow_ns,
		      bool may_skip_slow)
{
	*sampling = (struct sampling){ slow_ns ? programs->tables : NULL, slow_ns, may_skip_slow };
	if (sampling->tables)
		set_rates(sampling);
}

/* The clock is a plain timer, so it needs no hardware counter. */
void sampling_start(struct sampling *sampling, const struct programs *programs)
{
	struct perf_event_attr timer = { PERF_TYPE_SOFTWARE, sizeof(timer), PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = NS_PER_SECOND / CPU_SAMPLES_PER_SECOND,
					 .exclude_idle = true };

	for (uint32_t cpu = 0; sampling->tables && cpu < programs->cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV) /* it is offline */
			continue;
		if (fd >= 0)
			vector_push(&sampling->timers, fd);
		if (fd < 0 ||
		    ioctl(fd, PERF_EVENT_IOC_SET_BPF, programs_fd(programs, "sample_cpu"))) {
			say("warning: time on a CPU will have no code, as CPU %u cannot be "
			    "sampled: %m",
			    cpu);
			return;
		}
	}
}

static unsigned shift_for(unsigned shift, uint64_t count, uint64_t ns)
{
	uint64_t rate = count * NS_PER_SECOND / ns;

	for (; rate > MOST_PER_SECOND && shift < MOST_SHIFT; rate /= 2)
		shift++;
	return shift - (shift && rate < MOST_PER_SECOND / 4);
}

void sampling_adjust(struct sampling *sampling, uint64_t now)
{
	uint64_t ns = now - sampling->counted_at;

	if (!sampling->tables || ns < COUNT_FOR_NS)
		return;
	uint64_t on_cpu = sampling->tables->cpu_samples - sampling->cpu_samples;
	uint64_t all =
		sampling->tables->samples_begun - sampling->tables->previews - sampling->samples;

	sampling->wait_shift = shift_for(sampling->wait_shift,
					 all > on_cpu && all >> 63 == 0 ? all - on_cpu : 0, ns);
	sampling->cpu_shift = shift_for(sampling->cpu_shift, on_cpu, ns);
	sampling->counted_at = now;
	sampling->samples += all;
	sampling->cpu_samples += on_cpu;
	set_rates(sampling);
}

void sampling_stop(struct sampling *sampling)
{
	vector_for_each(timer, &sampling->timers)
		close(*timer);
	free(sampling->timers.items);
	*sampling = (struct sampling){ 0 };
}
