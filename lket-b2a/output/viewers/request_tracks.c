/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/request_tracks.h"

#include "report/words.h"

static void add_steps(struct tracks *tracks, uint64_t lane, const struct operation *operation)
{
	uint64_t at = operation->start;

	for (const struct share *step = operation->steps;
	     step < operation->steps + operation->step_count; at += step++->ns) {
		struct words words;

		track_event(tracks, SLICE_BEGIN, lane, at,
			    string_value(causes[blame_cause(step->blame)].name));
		track_annotate(tracks, "blame",
			       blame_sentence(&words, step->blame, (struct wording){ 0 }));
		tracks_end_packet(tracks);
		track_end_slice(tracks, lane, at + step->ns);
	}
}

void request_tracks_add(struct tracks *tracks, const struct service_request *request)
{
	const struct turn *turn = request->turn;
	struct words title = { 0 };

	words_add_string(&title, "requests to ");
	uint64_t track = track_named(tracks, 0, words_add(&title, text_as_value(request->service)));

	if (request->ns.kind)
		track = track_lane(tracks, track, "requests", turn->start,
				   turn->start + request->ns.number);
	track_event(tracks, request->ns.kind ? SLICE_BEGIN : INSTANT, track, turn->start,
		    string_value(turn_kinds[turn->kind].name));
	track_annotate(tracks, "comm", identity_comm(&turn->server));
	track_annotate(tracks, "tid", identity_tid(&turn->server));
	track_annotate(tracks, "client", text_as_value(turn->connection->client_address));
	track_annotate(tracks, "client_comm", identity_comm(&turn->client));
	for (size_t i = 0; i < REQUEST_PHASES; i++) {
		title.size = 0;
		track_annotate(tracks,
			       words_add_format(&title, "%s_ns", request_phase_names[i]).text,
			       request->phases[i]);
	}
	tracks_end_packet(tracks);
	if (request->operation)
		add_steps(tracks, track, request->operation);
	if (request->ns.kind)
		track_end_slice(tracks, track, turn->start + request->ns.number);
}
