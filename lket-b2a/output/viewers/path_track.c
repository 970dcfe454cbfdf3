/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/viewers/path_track.h"

#include "report/path_words.h"

/* The viewer takes events of one time in the order of the file, and the earlier slice comes later.
 * So each ends a nanosecond early. */
void path_track_finish(struct path_track *path, struct tracks *tracks)
{
	const struct path_part *part = &path->pending;
	struct words title = { 0 }, name = { 0 }, words;

	if (!part->leaf)
		return;
	const struct path_step *step = &part->leaf->step;

	words_add_string(&title, "critical path of ");
	uint64_t track = track_named(tracks, 0, words_add_thread(&title, path->thread));

	words_add(&name, identity_comm(&step->actor->is));
	words_add_string(&name, ": ");
	track_event(tracks, SLICE_BEGIN, track, part->start,
		    words_add_string(&name, causes[blame_cause(step->blame)].name));
	track_annotate(tracks, "pid", identity_pid(&step->actor->is));
	track_annotate(tracks, "tid", identity_tid(&step->actor->is));
	track_annotate(tracks, "blame", blame_sentence(&words, step->blame, (struct wording){ 0 }));
	track_annotate(tracks, "via", chain_names(&words, part->leaf));
	tracks_end_packet(tracks);
	track_end_slice(tracks, track, part->end - 1);
	path->pending.leaf = NULL;
}

void path_track_add(struct path_track *path, struct tracks *tracks, const struct identity *thread,
		    const struct path_part *part)
{
	if (path->pending.leaf == part->leaf && path->pending.start == part->end) {
		path->pending.start = part->start;
		return;
	}
	path_track_finish(path, tracks);
	*path = (struct path_track){ thread, *part };
}
