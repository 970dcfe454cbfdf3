/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/model.h"

struct model *model_create(struct trace *trace, span_rule_list *rules, bool is_for_explaining)
{
	struct model *model = NEW(struct model);
	struct feed *feed = model->feed = feed_create(trace);
	struct losses *losses = model->losses = losses_create(feed);

	model->owners = owners_create(feed);
	if (is_for_explaining) {
		model->cpus = cpus_create(feed, model->owners);
		model->threads = threads_create(feed, losses);
	}
	model->calls = calls_create(feed, losses);
	if (is_for_explaining)
		model->asyncs = asyncs_create(feed, model->calls);
	model->bios = bios_create(feed, losses, model->calls, model->asyncs, model->owners);
	model->requests = requests_create(feed, losses, model->bios);
	model->scsi = scsi_create(feed, losses, model->requests);
	if (is_for_explaining) {
		model->disk_users = disk_users_create(model->bios, model->requests);
		model->suspensions = suspensions_create(feed);
		model->neighbours = neighbours_create(model->bios, model->requests);
		model->precedents = precedents_create(model->threads, model->bios);
		model->quotas = quotas_create(feed);
		model->sockets = sockets_create(model->calls);
		model->connections = connections_create(model->calls);
		model->rpcs = rpcs_create(feed);
		model->channels = channels_create(model->threads);
		model->shortages = shortages_create(feed);
	}
	model->spans = spans_create(feed, losses, model->calls, rules);
	return model;
}

void model_finish(struct model *model)
{
	if (model->asyncs)
		asyncs_finish(model->asyncs);
	feed_finish(model->feed);
	spans_finish(model->spans);
	scsi_finish(model->scsi);
	requests_finish(model->requests);
	bios_finish(model->bios);
}

void model_destroy(struct model *model)
{
	if (model->threads) {
		free(model->shortages);
		channels_destroy(model->channels);
		rpcs_destroy(model->rpcs);
		connections_destroy(model->connections);
		sockets_destroy(model->sockets);
		quotas_destroy(model->quotas);
		precedents_destroy(model->precedents);
		neighbours_destroy(model->neighbours);
		suspensions_destroy(model->suspensions);
		disk_users_destroy(model->disk_users);
		asyncs_destroy(model->asyncs);
		threads_destroy(model->threads);
		cpus_destroy(model->cpus);
	}
	spans_destroy(model->spans);
	scsi_destroy(model->scsi);
	requests_destroy(model->requests);
	bios_destroy(model->bios);
	calls_destroy(model->calls);
	owners_destroy(model->owners);
	free(model->losses);
	feed_destroy(model->feed);
	free(model);
}
