/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A first reading of the traces of several machines, for the requests that they made of each other.
 */
#ifndef LKET_FLEET_H
#define LKET_FLEET_H

#include "explain/remote_requests.h"

/*
 * Leaves `remote` empty if the files are of one machine. It says nothing of what is wrong with
 * them, as the conversion does that.
 */
void fleet_read(struct remote_requests *remote, char *const paths[], size_t count);

#endif
