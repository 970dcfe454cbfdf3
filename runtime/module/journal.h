/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records the commits of a jbd2 journal. */
#ifndef LKET_MODULE_JOURNAL_H
#define LKET_MODULE_JOURNAL_H

#include <linux/jbd2.h>

#include "module/names.h"
#include "module/open_event.h"
#include "module/stream.h"

#define LKET_OPEN_COMMIT(name, event, journal, the_transaction)                                    \
	do {                                                                                       \
		struct lket_stream *stream = lket_enter();                                         \
		u32 device = lket_name_device(stream, ((journal_t *)(journal))->j_fs_dev);         \
                                                                                                   \
		LKET_OPEN(stream, name, event);                                                    \
		(event)->device = device;                                                          \
		(event)->transaction = ((transaction_t *)(the_transaction))->t_tid;                \
	} while (0)

#endif
