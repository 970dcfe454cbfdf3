/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/history_reader.h"

void history_reader_init(struct history_reader *reader, struct histories *histories,
			 struct blames *blames)
{
	static const struct reason forgotten = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
						 "too long ago to be remembered" };
	static const struct reason unseen = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					      "what its thread did then is not in the trace" };

	*reader = (struct history_reader){ histories,
					   blames_get(blames, &(struct blame_spec){ &unseen }),
					   blames_get(blames, &(struct blame_spec){ &forgotten }) };
}

static void present_destroy(void *explanation)
{
	explanation_free(explanation);
	free(explanation);
}

void history_reader_refresh(struct history_reader *reader, uint64_t now)
{
	if (reader->presents.count && (!now || now != reader->presents_at))
		map_free(&reader->presents, present_destroy);
	reader->presents_at = now;
}

void history_reader_free(struct history_reader *reader)
{
	history_reader_refresh(reader, 0);
	blame_release(reader->unseen);
	blame_release(reader->forgotten);
}

/* The end of the stretch that many ids before `id`. A forgotten one ends at the latest at `most`.
 */
static uint64_t end_before(struct histories *histories, uint64_t id, uint32_t distance,
			   uint64_t begin, uint64_t most)
{
	struct stretch stretch = { 0 };

	if (!distance)
		return begin;
	if (stretch_get(histories, id - distance, &stretch) || stretch.end)
		return stretch.end;
	stretch_get(histories, histories->spool.in_memory, &stretch);
	return MIN(stretch.end, most);
}

static struct stretch_view view_of_stretch(const struct histories *histories, uint64_t id,
					   const struct stretch *stretch, uint64_t start)
{
	const struct labels *labels = &histories->labels;

	return (struct stretch_view){
		start,
		labelled_blame(labels, stretch->label),
		labelled_call(labels, stretch->call_label),
		stretch->requests,
		{ stretch->edge_kind, stretch->wait_kind,
		  edge_leads_to_list(stretch->edge_kind) ? id - stretch->target : stretch->target,
		  labelled_blame(labels, stretch->edge_label) }
	};
}

/* `*cursor` is a stretch that ends at `time` or later, in a list that starts at `begin`. */
static struct stretch_view seek(struct history_reader *reader, uint64_t *cursor,
				uint64_t *cursor_end, uint64_t begin, uint64_t time)
{
	struct histories *histories = reader->histories;
	struct stretch stretch;

	while (stretch_get(histories, *cursor, &stretch)) {
		uint64_t id = *cursor,
			 start = end_before(histories, id, stretch.previous, begin, stretch.end);

		*cursor_end = stretch.end;
		if (start < time || !stretch.previous) {
			struct stretch_view view = view_of_stretch(histories, id, &stretch, start);

			if (stretch.end == time && stretch.level >= LOWEST_LONG_LEVEL) {
				view.id = id;
				view.level = stretch.level;
				view.jump_start =
					end_before(histories, id, stretch.jump, begin, start);
			}
			return view;
		}
		bool may_jump = start > time && stretch.level > 1 && stretch.jump &&
				end_before(histories, id, stretch.jump, begin, 0) >= time;

		*cursor -= may_jump ? stretch.jump : stretch.previous;
	}
	*cursor_end = 0;
	return (struct stretch_view){ 0, reader->forgotten };
}

struct stretch_view read_holders(struct history_reader *reader, uint64_t *cursor, uint64_t time)
{
	struct stretch_view view = seek(reader, cursor, &(uint64_t){ 0 }, 0, time);

	view.blame = NULL;
	return view;
}

/* It is empty while it is being explained, for that may take a walk that comes back here. */
static const struct explanation *present_of(struct history_reader *reader,
					    const struct thread *thread, uint64_t time)
{
	struct explanation *explanation = map_get(&reader->presents, thread->task->serial),
			   explained = { 0 };

	if (explanation)
		return explanation;
	map_put(&reader->presents, thread->task->serial, explanation = NEW(struct explanation));
	if (reader->explain_present(reader->context, thread, MAX(time, reader->presents_at),
				    &explained))
		*explanation = explained;
	return explanation;
}

static struct stretch_view read_present(struct history_reader *reader,
					const struct history *history, uint64_t time)
{
	const struct threads *threads = reader->histories->threads;
	const struct thread *thread = history->task ? thread_of(threads, history->task) : NULL;
	struct stretch_view view = { history->end, blame_bare(CAUSE_RUNNING, ACTIVITY_RUNNING) };

	/* The other threads of its process are still exiting. */
	if (history->exited_at && (!thread || thread->state == THREAD_DEAD))
		return view;
	if (!thread || thread->state == THREAD_UNSEEN || time <= thread->since)
		return (struct stretch_view){ history->end, reader->unseen };
	view.start = thread->since;
	view.call = labelled_call(&reader->histories->labels,
				  history_owner_label(reader->histories, history->task));
	if (thread->state == THREAD_RUNNING && !is_diverted(thread) &&
	    !losses_since(threads->losses, SUBJECT_ANY, thread->since) &&
	    is_recorded(threads->feed, LKET_ID_TSKDISPATCH_CTXSWITCH))
		return view;
	const struct explanation *explanation = present_of(reader, thread, time);

	reader->present_reads++;
	vector_for_each(share, &explanation->stretches) {
		if (explanation->start != thread->since)
			break;
		if (view.start + share->ns >= time) {
			view.blame = share->blame;
			if (history->sleeps_at)
				view.call = labelled_call(&reader->histories->labels,
							  history_call_label(reader->histories,
									     thread, share->blame));
			view.requests = share->requests;
			view.edge = share->edge ? *explanation_edge(explanation, share) : view.edge;
			return view;
		}
		view.start += share->ns;
	}
	view.blame = reader->unseen;
	return view;
}

struct stretch_view read_thread(struct history_reader *reader, struct history *history,
				uint64_t time)
{
	if (time > history->end)
		return read_present(reader, history, time);
	if (time <= history->begin || !history->newest)
		return (struct stretch_view){ 0, reader->unseen };
	if (!history->cursor || history->cursor_end < time)
		history->cursor = history->newest;
	return seek(reader, &history->cursor, &history->cursor_end, history->begin, time);
}
