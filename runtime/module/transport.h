/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Includes SystemTap's transport, with two changes that keep it from losing events. */
#ifndef LKET_MODULE_TRANSPORT_H
#define LKET_MODULE_TRANSPORT_H

/*
 * stap's control channel claims the CPU's probe context with interrupts on, so the probes of an
 * interrupt just then would be skipped. These two replace its calls, and turn interrupts off.
 * Claims may nest.
 */
static DEFINE_PER_CPU(unsigned long, lket_claim_interrupts);
static DEFINE_PER_CPU(int, lket_claim_depth);

static struct context *lket_claim_context(void)
{
	unsigned long interrupts;

	local_irq_save(interrupts);
	if (this_cpu_inc_return(lket_claim_depth) == 1)
		this_cpu_write(lket_claim_interrupts, interrupts);
	return _stp_runtime_entryfn_get_context();
}

static void lket_release_context(struct context *context)
{
	unsigned long interrupts = this_cpu_read(lket_claim_interrupts);

	_stp_runtime_entryfn_put_context(context);
	if (!this_cpu_dec_return(lket_claim_depth))
		local_irq_restore(interrupts);
}

static void _stp_request_exit(void);
static void _stp_cleanup_and_exit(int send_exit);

/*
 * When the command of -c ends, staprun ends the session from its SIGCHLD handler. That may run in
 * a thread that reads a CPU's buffer, which the ending must wait for. So ask the main thread.
 */
static void lket_exit_in_main_thread(int send_exit)
{
	if (thread_group_leader(current))
		_stp_cleanup_and_exit(send_exit);
	else
		_stp_request_exit();
}

/* The argument tells staprun's call (1) from the definition and from unloading (0). */
#define _stp_cleanup_and_exit(argument) LKET_EXIT_##argument)
#define LKET_EXIT_int _stp_cleanup_and_exit(int
#define LKET_EXIT_0 _stp_cleanup_and_exit(0
#define LKET_EXIT_1 lket_exit_in_main_thread(1

/* stap includes this after all tapsets. It has a guard, so we can have it sooner. */
#define _stp_runtime_entryfn_get_context lket_claim_context
#define _stp_runtime_entryfn_put_context lket_release_context
#include "transport/transport.c"
#undef _stp_runtime_entryfn_get_context
#undef _stp_runtime_entryfn_put_context
#undef _stp_cleanup_and_exit

#endif
