/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/request_operations.h"

#include "explain/path_shares.h"
#include "explain/request_paths.h"

/* No event shows that a Unix socket is closed, as it often is after a last message. */
static bool may_be_over(const struct turn *turn)
{
	return turn->kind == TURN_UNANSWERED && turn->connection->is_unix;
}

/* Of a turn that is no single request, only the waits before it was read are known to be its own.
 */
static void set_phases(struct service_request *request, uint64_t end)
{
	const struct turn *turn = request->turn;

	if (may_be_over(turn))
		return;
	uint64_t read = MIN(turn->read.at ?: end, end);
	uint64_t ends[REQUEST_PHASES] = { turn->waited_for_accept
						  ? (turn->connection->accepted.at ?: read)
						  : turn->start,
					  read, turn->first_sent ?: end, end };
	size_t known = turn_is_timed(turn)			       ? REQUEST_PHASES
		       : turn->kind == TURN_STREAM && turn->first_sent ? PHASE_SEND
		       : turn->kind == TURN_PARTIAL		       ? 0
								       : PHASE_SERVE;

	for (uint64_t i = 0, at = turn->start; i < known; at += request->phases[i++].number)
		request->phases[i] = unsigned_value(MAX(MIN(ends[i], end), at) - at);
	request->ns = number_if(turn_is_timed(turn), end - turn->start);
}

/* The question for the turn's path. It has no stages if there is nothing to explain. */
static struct question question_of(struct request_operations *requests, struct turn *turn,
				   uint64_t end)
{
	const struct evidence *evidence = requests->operations->evidence;
	const struct request_path *path = turn->explanation;
	struct task *reader = turn->read.at ? NULL
					    : connection_likely_reader(evidence->model->connections,
								       turn->connection);
	struct question question = { reader ? history_of(evidence->histories, reader)
					    : history_by_serial(evidence->histories,
								path->anchor.thread),
				     turn->start, end };
	uint64_t ns = end - turn->start, idle_ns;

	if (reader)
		turn->server = reader->is;
	if (!question.history || !ns || may_be_over(turn))
		return question;
	if (turn->kind == TURN_REQUEST || turn->kind == TURN_LONG_POLL)
		question.stages = path->stages;
	/* A client's last message often needs no answer. */
	if (turn->kind != TURN_UNANSWERED || ns < NOTICEABLE_NS)
		return question;
	question.stages = request_stages_so_far(evidence->requests, turn, end, &idle_ns);
	if (idle_ns >= ns - ns / PARTS_FOR_IDLE)
		question.stages = 0;
	return question;
}

static void report(struct request_operations *requests, struct service_request *request,
		   const struct question *question)
{
	struct operations *operations = requests->operations;
	const struct turn *turn = request->turn;
	const struct task *leader =
		tasks_find(&operations->evidence->model->feed->trace->tasks, turn->server.pid);
	struct operation operation = { .kind = OPERATION_REQUEST,
				       .name = "request",
				       .task = turn->server,
				       .cpu = LKET_NO_CPU,
				       .path = request->service,
				       .is_duplicate = true,
				       .is_unfinished = !turn->first_sent };
	struct tally time = { turn->start, turn->start };

	request->process = leader && leader->is.known ? &leader->is : &turn->server;
	if (question->stages && turn->kind != TURN_LONG_POLL) {
		explanation_begin(&operations->explanation, turn->start, question->until);
		explanation_add_request(&operations->explanation, operations->evidence->walker,
					question->history, question->stages);
		tally_add(&time, &operations->explanation);
		operations_complete(operations, NULL, &operation, &time);
		request->operation = &operation;
	}
	if (!requests->scope.takes_request ||
	    requests->scope.takes_request(requests->scope.context, request)) {
		NOTIFY(operations->listener, service_request, request);
		if (request->operation)
			NOTIFY(operations->listener, operation, &operation);
		if (requests->services)
			services_add(requests->services, request, question);
	}
	request->operation = NULL;
	tally_free(&time);
}

static void on_turn_ended(void *context, struct turn *turn)
{
	struct request_operations *requests = context;
	const struct evidence *evidence = requests->operations->evidence;
	const struct connection *connection = turn->connection;
	struct service_request request = { turn, connection_service(connection) };
	bool is_collected = requests->scope.collected && !connection->client.is_seen;

	if (requests->scope.collected ? !is_collected : !request.service)
		return;
	uint64_t end = MAX(turn->last_sent ?: turn->closed ?: feed_end(evidence->model->feed),
			   turn->start);
	struct question question = question_of(requests, turn, end);

	if (!is_collected) {
		set_phases(&request, end);
		report(requests, &request, &question);
	} else if (question.stages) {
		remote_requests_add(requests->scope.collected, evidence->walker, question, turn,
				    evidence->model->feed->trace->host ?: "?");
	}
}

static void on_query_ended(void *context, const struct connection *connection)
{
	if (connection->client.is_traced)
		NOTIFY(((struct request_operations *)context)->operations->listener, query,
		       connection);
}

void request_operations_listen(struct request_operations *requests)
{
	struct connections *connections = requests->operations->evidence->model->connections;

	hook_add(&connections->turn_ended, on_turn_ended, requests);
	hook_add(&connections->query_ended, on_query_ended, requests);
}
