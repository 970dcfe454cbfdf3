/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose a bio is: its task, its cgroup, its file and its asynchronous I/O. */
#ifndef LKET_MODEL_BIO_OWNERS_H
#define LKET_MODEL_BIO_OWNERS_H

#include "model/bios.h"

/* `fields` are those of the event that submits it. */
void bio_find_owner(struct bios *bios, struct bio *bio, struct fields fields);

#endif
