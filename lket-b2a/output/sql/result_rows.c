/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/result_rows.h"

#include "format/linux_names.h"
#include "format/syscalls.h"
#include "report/cgroups.h"
#include "report/path_words.h"

static void add_call(void *context, const struct call *call)
{
	struct tables *tables = context;

	ADD_ROW(tables, SYSCALLS, time_value(call->start), duration_of(call->start, call->end),
		time_value(call->end), present_cpu(call->cpu), identity_pid(&call->task),
		identity_tid(&call->task), identity_comm(&call->task),
		present_syscall(call->syscall, tables->scratch),
		string_value(syscall_abi_name(call->syscall)), call->result,
		string_value(errno_name((int64_t)call->result.number)), call->fd, call->size,
		call->offset, call->flags, text_as_value(call_given_path(call, 0)),
		text_as_value(call_given_path(call, 1)), call->fd2,
		text_as_value(call_full_path(call, 0)), text_as_value(call_full_path(call, 1)));
}

#define TRANSFER_CELLS(tables, is)                                                                 \
	time_value((is)->start), number_if((is)->timed, (is)->end - (is)->start),                  \
		present_device((tables)->trace, (is)->device, &(tables)->scratch[0]),              \
		number_if((is)->device, LKET_DEVICE_MAJOR((is)->device)),                          \
		number_if((is)->device, LKET_DEVICE_MINOR((is)->device)),                          \
		present_device((tables)->trace, (is)->partition, &(tables)->scratch[1]),           \
		string_value(op_name((is)->op)), (is)->sector, signed_value((is)->bytes),          \
		identity_pid(&(is)->submitter), identity_tid(&(is)->submitter),                    \
		identity_comm(&(is)->submitter), text_as_value((is)->path),                        \
		text_as_value((is)->cgroup)

static struct value error_of(const struct transfer *transfer)
{
	return transfer->end ? signed_value(transfer->error) : NULL_VALUE;
}

static void add_request(void *context, const struct request *request)
{
	struct tables *tables = context;
	const struct transfer *is = &request->transfer;

	ADD_ROW(tables, BLOCK_REQUESTS, TRANSFER_CELLS(tables, is),
		signed_value((int64_t)request->id),
		number_if(is->timed, request->first_issue - is->start),
		number_if(is->timed, request->last_issue - request->first_issue),
		number_if(is->timed, is->end - request->last_issue),
		signed_value(request->attempts), number_if(request->bios, request->bios),
		error_of(is));
}

static void add_layer(void *context, const struct layer *layer)
{
	struct tables *tables = context;

	ADD_ROW(tables, BLOCK_LAYERS, TRANSFER_CELLS(tables, &layer->transfer),
		present_device(tables->trace, layer->lower_device, &tables->scratch[2]),
		error_of(&layer->transfer));
}

static void add_command(void *context, const struct command *command)
{
	struct tables *tables = context;

	ADD_ROW(tables, SCSI_COMMANDS, TRANSFER_CELLS(tables, &command->transfer),
		signed_value((int64_t)command->request), unsigned_value(command->host),
		unsigned_value(command->channel), unsigned_value(command->target),
		unsigned_value(command->lun), command->opcode, string_value(command->outcome),
		command->result, command->status, command->host_status, command->sense_key,
		command->asc, command->ascq);
}

static struct value comm_of(const struct identity *task)
{
	return task ? identity_comm(task) : NULL_VALUE;
}

/* The sentence keeps the kernel's names for devices, as the other tables do. */
static void add_cause(struct tables *tables, struct value id, const struct share *share)
{
	const struct blame *blame = share->blame;
	const struct identity *culprit = blame_culprit(blame);
	struct value cgroup = text_as_value(culprit ? cgroup_path(culprit->cgroup) : NULL);
	struct wording wording = { share->requests, .kernel_names = true };
	struct words sentence, own, root;
	struct value resource = tables->wants_resources ? blame_resource(&own, blame) : NULL_VALUE;

	ADD_ROW(tables, CAUSES, id, string_value(causes[blame_cause(blame)].name),
		signed_value((int64_t)share->ns),
		tables->wants_blame ? blame_sentence(&sentence, blame, wording) : NULL_VALUE,
		resource, comm_of(culprit), culprit ? identity_pid(culprit) : NULL_VALUE, cgroup,
		string_value(causes[blame_cause(blame_root(blame))].name),
		blame->root && tables->wants_resources ? blame_resource(&root, blame->root)
						       : resource,
		comm_of(blame_root_culprit(blame)),
		signed_value(blame_activity(blame) == ACTIVITY_IDLE), cgroup_container(cgroup),
		cgroup_unit(cgroup));
}

static void add_operation(void *context, const struct operation *operation)
{
	struct tables *tables = context;
	struct value id = signed_value((int64_t)operation->id);
	struct value cgroup = text_as_value(cgroup_path(operation->task.cgroup));

	if (!operation->id)
		return;
	ADD_ROW(tables, OPERATIONS, id, string_value(operation_kind_names[operation->kind]),
		string_value(*operation->name ? operation->name : NULL),
		time_value(operation->start), duration_of(operation->start, operation->end),
		identity_pid(&operation->task), identity_tid(&operation->task),
		identity_comm(&operation->task), text_as_value(operation->path), operation->result,
		present_device(tables->trace, operation->devices[1], tables->scratch),
		signed_value(operation->is_io), number_if(operation->span_id, operation->span_id),
		cgroup, signed_value(operation->is_unfinished),
		signed_value(operation->began_before), signed_value(operation->is_uncertain),
		text_as_value(operation->kernel_stack), cgroup_container(cgroup),
		cgroup_unit(cgroup));
	for (size_t i = 0; i < operation->share_count && !tables->fixed[CAUSES].is_skipped; i++)
		add_cause(tables, id, &operation->shares[i]);
}

static void add_span(void *context, const struct span *span, const struct operation *explained)
{
	struct tables *tables = context;
	struct value duration = duration_of(span->start, span->end);
	uint64_t operation = explained ? explained->id : 0;

	ADD_ROW(tables, SPANS, signed_value((int64_t)span->id),
		number_if(span->parent_id, span->parent_id), number_if(duration.kind, span->depth),
		text_as_value(span->name), text_as_value(span->provider), time_value(span->start),
		duration, time_value(span->end), identity_pid(&span->task),
		identity_tid(&span->task), identity_comm(&span->task),
		number_if(span->end, span->end_tid), span->key, text_as_value(span->text),
		span->result, number_if(operation, operation));
}

static void add_service_request(void *tables, const struct service_request *request)
{
	const struct turn *turn = request->turn;
	const struct connection *connection = turn->connection;

	ADD_ROW((struct tables *)tables, SERVICE_REQUESTS, time_value(turn->start), request->ns,
		string_value(turn_kinds[turn->kind].name), text_as_value(request->service),
		text_as_value(connection->server_address), identity_pid(&turn->server),
		identity_tid(&turn->server), identity_comm(&turn->server),
		text_as_value(connection->client_address), identity_pid(&turn->client),
		identity_tid(&turn->client), identity_comm(&turn->client),
		request->phases[PHASE_ACCEPT], request->phases[PHASE_READ],
		request->phases[PHASE_SERVE], request->phases[PHASE_SEND], turn->request_bytes,
		turn->answer_bytes, unsigned_value(connection->id),
		number_if(!connection->is_unix, turn->position),
		number_if(request->operation, request->operation ? request->operation->id : 0));
}

static void add_query(void *tables, const struct connection *connection)
{
	const struct query *query = &connection->query;

	ADD_ROW((struct tables *)tables, CLIENT_REQUESTS, time_value(query->asked.at),
		duration_of(query->asked.at, MAX(query->read_at, query->answered)),
		duration_of(query->answered, query->read_at),
		text_as_value(connection->server_address), identity_pid(&query->client),
		identity_tid(&query->client), identity_comm(&query->client),
		text_as_value(connection->client_address), unsigned_value(connection->id),
		number_if(!connection->is_unix, query->position));
}

/* `branch` is NULL for the rest of a cause, beyond the rows that are given. */
static void add_path_row(struct tables *tables, const struct report_subject *subject,
			 const struct branch *branch, const struct blame *blame, uint64_t ns)
{
	struct words name, resource, via;

	ADD_ROW(tables, CRITICAL_PATH, string_value(subject_kind_names[subject->kind]),
		subject_name(&name, subject), signed_value((int64_t)ns),
		comm_of(branch ? &branch->node->step.actor->is : NULL),
		branch ? branch_pid(branch) : NULL_VALUE, branch ? branch_tid(branch) : NULL_VALUE,
		string_value(causes[blame_cause(blame)].name), blame_resource(&resource, blame),
		comm_of(blame_culprit(blame)), signed_value(branch && branch->idle_ns),
		number_if(branch, branch ? branch->depth : 0),
		branch ? chain_names(&via, branch->node) : NULL_VALUE);
}

static void add_subject(void *tables, const struct report_subject *subject)
{
	struct report_subject without_code = *subject;

	without_code.samples = NULL;
	struct critical_path *path = critical_path_create(&without_code);

	vector_for_each(row, &path->rows)
		add_path_row(tables, subject, *row, (*row)->node->step.blame, (*row)->ns);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (path->other_ns[cause])
			add_path_row(tables, subject, NULL, blame_bare(cause, ACTIVITY_UNKNOWN),
				     path->other_ns[cause]);
	critical_path_destroy(path);
}

static void count_unpaired(void *context, const struct unpaired *unpaired)
{
	((struct tables *)context)->unpaired = unpaired->syscalls + unpaired->block +
					       unpaired->scsi + unpaired->async + unpaired->spans;
}

static void add_task(void *context, const struct task *task)
{
	struct tables *tables = context;
	struct value cgroup = text_as_value(cgroup_path(task->is.cgroup));

	ADD_ROW(tables, TASKS, signed_value((int64_t)task->serial), identity_tid(&task->is),
		identity_pid(&task->is), identity_ppid(&task->is), identity_comm(&task->is),
		time_value(task->started), time_value(task->ended), cgroup,
		cgroup_container(cgroup), cgroup_unit(cgroup));
}

struct listener result_rows_listener(struct tables *tables, bool explains)
{
	return (struct listener){ .context = tables,
				  .call = add_call,
				  .request = add_request,
				  .layer = add_layer,
				  .command = add_command,
				  .operation = explains ? add_operation : NULL,
				  .span = add_span,
				  .service_request = add_service_request,
				  .query = add_query,
				  .subject = add_subject,
				  .unpaired = count_unpaired,
				  .task = add_task };
}
