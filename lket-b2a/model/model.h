/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The facts that a trace's events add up to: what is in flight, and for whom. The parts say what
 * happened and when. Why it took so long is for explain/.
 *
 * Each part uses only those listed before it, and tells the others through its hooks. Beyond its
 * hooks, a part's members are its own.
 */
#ifndef LKET_MODEL_MODEL_H
#define LKET_MODEL_MODEL_H

#include "model/channels.h"
#include "model/connections.h"
#include "model/cpus.h"
#include "model/disk_users.h"
#include "model/neighbours.h"
#include "model/owners.h"
#include "model/precedents.h"
#include "model/quotas.h"
#include "model/rpcs.h"
#include "model/scsi.h"
#include "model/shortages.h"
#include "model/sockets.h"
#include "model/spans.h"
#include "model/suspensions.h"
#include "model/threads.h"

/* The parts that are marked * are NULL unless the model is for explaining. */
struct model {
	struct feed *feed;
	struct losses *losses;
	struct owners *owners;
	struct cpus *cpus;	 /* * */
	struct threads *threads; /* * */
	struct calls *calls;
	struct asyncs *asyncs; /* * */
	struct bios *bios;
	struct requests *requests;
	struct scsi *scsi;
	struct disk_users *disk_users;	 /* * */
	struct suspensions *suspensions; /* * */
	struct neighbours *neighbours;	 /* * */
	struct precedents *precedents;	 /* * */
	struct quotas *quotas;		 /* * */
	struct sockets *sockets;	 /* * */
	struct connections *connections; /* * */
	struct rpcs *rpcs;		 /* * */
	struct channels *channels;	 /* * */
	struct shortages *shortages;	 /* * */
	struct spans *spans;
};

struct model *model_create(struct trace *trace, span_rule_list *rules, bool is_for_explaining);

/* Gives up whatever is still in flight, and ends every task. It must come before destroying. */
void model_finish(struct model *model);
void model_destroy(struct model *model);

#endif
