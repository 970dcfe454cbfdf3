/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls functions that the compiler copies. With an argument, it first waits for that file. */
#include <string.h>
#include <unistd.h>

static volatile int sink, width = 3;

/* Half of its calls have a constant, for which gcc -O3 makes fill.constprop.0. */
__attribute__((noinline)) int fill(int count, int step);
__attribute__((noinline)) int fill(int count, int step)
{
	for (int i = 0; i < count; i++)
		sink += step > 1 ? i / step : i;
	return count;
}

__attribute__((noipa)) void never_called(void);
void never_called(void)
{
	sink = 0;
}

#ifdef __x86_64__
__attribute__((target_clones("default", "sse4.2")))
#else
__attribute__((noipa))
#endif
int work(int round);
int work(int round)
{
	return sink += round + VERSION;
}

int main(int count, char **arguments)
{
	while (count > 1 && access(arguments[1], F_OK))
		usleep(50000);
	for (int round = 0; round < 10; round++) {
		sink += fill(100 + round, 1);
		sink += fill(round, width);
		work(round);
	}
	return 0;
}
