// SPDX-License-Identifier: GPL-2.0-or-later
// Functions that are left by an exception, by a tail call, or from a part that is moved away.
#include <cstdio>
#include <stdexcept>
#include <unistd.h>

#define KEPT __attribute__((noipa))

namespace leave
{
KEPT int thrower(int n)
{
	if (n % 2)
		throw std::runtime_error("odd");
	return 2 * n;
}

KEPT int catcher(int n)
{
	try {
		return thrower(n) + 1;
	} catch (const std::exception &) {
		return -1;
	}
}

KEPT int nap(int us)
{
	return usleep(us);
}

KEPT int longer_nap(int us)
{
	return nap(2 * us);
}
} // namespace leave

int main()
{
	int sum = 0;

	for (int n = 0; n < 4; n++)
		sum += leave::catcher(n);
	leave::longer_nap(5000);
	usleep(1);
	printf("sum %d\n", sum);
}
