/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Waits for ./lock in a function that is inlined within a namespace, for the tests of stacks. */
#include <fcntl.h>
#include <sys/file.h>

volatile int calls;

namespace books
{
static inline __attribute__((always_inline)) void take_lock()
{
	flock(open("lock", O_RDONLY), LOCK_EX); /* the wait */
	calls = 1;
}

__attribute__((noinline)) void save()
{
	take_lock(); /* the inlined call */
	calls = 2;
}
}

int main()
{
	books::save();
	calls = 3;
}
