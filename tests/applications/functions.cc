// SPDX-License-Identifier: GPL-2.0-or-later
// Functions with arguments of several kinds, overloads and recursion.
#include <unistd.h>

namespace shop {
int price(const char *item, double discount, int count)
{
	usleep(5000);
	return -count;
}

long price(long code)
{
	return code + 1;
}

int descend(int levels)
{
	return levels ? 1 + descend(levels - 1) : 0;
}
}

int main()
{
	shop::price("tea", 0.5, 3);
	shop::price(41);
	return shop::descend(70) != 70;
}
