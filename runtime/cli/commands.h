/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of lket. Each takes its own name as the first argument. */
#ifndef LKET_COMMANDS_H
#define LKET_COMMANDS_H

#define EXIT_USAGE 2

int why_command(int count, char **arguments);
int top_command(int count, char **arguments);
int record_command(int count, char **arguments);
int stap_command(int count, char **arguments);
int env_command(int count, char **arguments);
int list_command(int count, char **arguments);
int doctor_command(int count, char **arguments);

#endif
