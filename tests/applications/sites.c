/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One marker at three sites, one of them in a library; and operands of every awkward kind. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier) */
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE(name)                                                                            \
	__attribute__((section(".probes"),                                                         \
		       visibility("hidden"))) volatile unsigned short test_##name##_semaphore

SEMAPHORE(value);
void in_library(int value);

#ifdef LIBRARY
void in_library(int value)
{
	if (test_value_semaphore)
		STAP_PROBE1(test, value, value);
}
#else
SEMAPHORE(odd);
SEMAPHORE(text);

int buffers = -77;
static const char untouched[1 << 22]
	__attribute__((aligned(4096))) = { [(1 << 21) - 3] = 'f', 'a', 'r', ' ', 'o', 'f', 'f' };

__attribute__((noinline)) static void odd_operands(void)
{
	static const long table[] = { 10, 20, -30 };

	/* clang-format off */
#ifdef __aarch64__
	register const void *first asm("x9") = table, *second asm("x10") = &buffers;

	asm volatile("mov x11, 42; str x11, [sp, -16]!; mov x11, 0x3412; add x12, x10, 2;" STAP_PROBE_ASM(test, odd,
		8@[sp] -8@[x9\054 16] -4@[x10] 1@x11 -4@-5 8@d0 8@[x11] -2@[x12] 8@[x9\054 nowhere])
		     "add sp, sp, 16" : : "r"(first), "r"(second) : "x11", "x12", "memory");
#else
	asm volatile("push $42; mov $0x1234, %%ebx;" STAP_PROBE_ASM(test, odd,
		8@(%%rsp) -8@-8(%%rax,%%rcx,8) -4@buffers(%%rip) 1@%%bh -4@$-5 8@%%xmm0 8@8(%%rbx) -2@2+buffers(%%rip) 8@nowhere(%%rip))
		     "pop %%rbx" : : "a"(table), "c"(3L) : "rbx", "memory");
#endif
	/* clang-format on */
}

int main(int count, char **arguments)
{
	if (test_value_semaphore)
		STAP_PROBE1(test, value, count + 10);
	in_library(-22);
	if (test_value_semaphore)
		STAP_PROBE1(test, value, 33000000000L);
	odd_operands();
	STAP_PROBE2(test, text, untouched + (1 << 21) - 3, 8);
	/* Says whether anyone watches, for each line of its input. */
	while (count > 1 && getchar() != EOF)
		dprintf(1, "%d\n", test_value_semaphore);
	return 0;
}
#endif
