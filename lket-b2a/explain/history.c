/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "explain/history.h"

#define FAN_OUT 16
#define LEVELS 5
#define LONGEST_IN_ORDER 48

/* Every thread may keep so many stretches. All the rest comes out of one room. */
#define FREE_STRETCHES 16
#define MOST_STRETCHES 4096
#define MOST_SUMS 256
#define ROOM (192 << 10)
#define ROOM_OF_SUM 4
#define MOST_SHARES_OF_STORY 6

/*
 * Level 0 has stretches, and stories that were told in sums: those have their gist as the first
 * share. Above that, an entry is the sum of FAN_OUT entries of the level below.
 */
struct entry {
	uint64_t end, ns;
	union {
		struct blame *blame;
		struct share *shares;
	};
	uint32_t count; /* of the stretch's requests, or of the sum's shares */
	bool is_sum;
};

/* The latest entries of one level, in order of time. */
struct ring {
	struct entry *entries;
	uint32_t capacity; /* a power of two */
	uint32_t count, added;
};

struct history {
	struct ring stretches;
	struct ring *sums;   /* LEVELS - 1 of them, or NULL */
	uint64_t awaited_at; /* when another task was last found still waiting for this one */
};

struct histories {
	struct threads *threads;
	size_t offset; /* in each task */
	size_t room;
	struct blame *forgotten, *unseen;
	share_list answer, summing;
	const struct story *(*tell)(void *context, const struct thread *thread);
	void *teller;
};

static struct history *history_of(const struct histories *histories, struct task *task)
{
	return task_data(histories->threads->feed, task, histories->offset);
}

static struct ring *level_of(struct history *history, int level)
{
	return !level ? &history->stretches : history->sums ? &history->sums[level - 1] : NULL;
}

/* `age` 0 is the newest. */
static struct entry *entry_at(const struct ring *ring, uint32_t age)
{
	return &ring->entries[(ring->added - 1 - age) & (ring->capacity - 1)];
}

static size_t room_of(int level, uint32_t capacity)
{
	return level ? capacity * ROOM_OF_SUM : capacity > FREE_STRETCHES ? capacity : 0;
}

static inline void release(struct histories *histories, struct entry *entry, int level)
{
	if (entry->is_sum)
		shares_free(&(share_list){ entry->shares, entry->count });
	else
		blame_release(entry->blame);
	histories->room += entry->is_sum && !level ? entry->count - 1 : 0;
}

void history_forget(struct histories *histories, struct task *task)
{
	struct history *history = history_of(histories, task);

	for (int level = 0; level < (history->sums ? LEVELS : 1); level++) {
		const struct ring *ring = level ? &history->sums[level - 1] : &history->stretches;

		for (uint32_t age = 0; age < ring->count; age++)
			release(histories, entry_at(ring, age), level);
		histories->room += room_of(level, ring->capacity);
		free(ring->entries);
	}
	free(history->sums);
	*history = (struct history){ 0 };
}

/* Long rings leave half of the room, so that threads that come later get some too. */
static void grow(struct histories *histories, struct ring *ring, int level)
{
	struct ring grown = { .capacity = MAX(4, 2 * ring->capacity),
			      .count = ring->count,
			      .added = ring->added };
	size_t more = room_of(level, grown.capacity) - room_of(level, ring->capacity);
	size_t spared = grown.capacity > 4 * FAN_OUT ? ROOM / 2 : 0;

	if (grown.capacity > (level ? MOST_SUMS : MOST_STRETCHES) ||
	    more + spared > histories->room)
		return;
	grown.entries = xcalloc(grown.capacity, sizeof(*grown.entries));
	for (uint32_t age = 0; age < ring->count; age++)
		*entry_at(&grown, age) = *entry_at(ring, age);
	free(ring->entries);
	histories->room -= more;
	*ring = grown;
}

static void add_to_sum(share_list *sum, const struct entry *entry)
{
	if (!entry->is_sum)
		shares_add(sum, (struct share){ entry->ns, entry->blame, entry->count });
	for (uint32_t i = 0; entry->is_sum && i < entry->count; i++)
		if (entry->shares[i].ns)
			shares_add(sum, entry->shares[i]);
}

/* Takes over the shares, and leaves the list empty. */
static struct entry make_sum(share_list *shares, uint64_t end, uint64_t ns)
{
	size_t size = shares->count * sizeof(*shares->items);
	struct entry sum = { end, ns, .shares = memcpy(xrealloc(NULL, size), shares->items, size),
			     .count = (uint32_t)shares->count, .is_sum = true };

	shares->count = 0;
	return sum;
}

static inline __attribute__((always_inline)) void
add_entry(struct histories *histories, struct history *history, int level, struct entry entry);

static void sum_up(struct histories *histories, struct history *history, int level)
{
	const struct ring *ring = level_of(history, level);
	const struct entry *first = entry_at(ring, FAN_OUT - 1);
	uint64_t end = entry_at(ring, 0)->end, ns = 0;
	share_list *shares = &histories->summing;

	for (uint32_t age = FAN_OUT; age--;) {
		add_to_sum(shares, entry_at(ring, age));
		ns += entry_at(ring, age)->ns;
	}
	/* For want of room, some sums of the level below may never have been made. */
	if (end - ns != first->end - first->ns) {
		shares_clear(shares);
		return;
	}
	if (!history->sums)
		history->sums = xcalloc(LEVELS - 1, sizeof(*history->sums));
	add_entry(histories, history, level + 1, make_sum(shares, end, ns));
}

static inline void add_entry(struct histories *histories, struct history *history, int level,
			     struct entry entry)
{
	struct ring *ring = level_of(history, level);

	if (ring->count == ring->capacity)
		grow(histories, ring, level);
	if (!ring->capacity) {
		release(histories, &entry, level);
		return;
	}
	ring->added++;
	if (ring->count == ring->capacity)
		release(histories, entry_at(ring, 0), level);
	else
		ring->count++;
	*entry_at(ring, 0) = entry;
	if (ring->added % FAN_OUT == 0 && ring->count >= FAN_OUT && level + 1 < LEVELS)
		sum_up(histories, history, level);
}

static int larger_first(const void *a, const void *b)
{
	const struct share *x = a, *y = b;

	return x->ns != y->ns ? (x->ns < y->ns) - (x->ns > y->ns)
			      : (x->blame->key > y->blame->key) - (x->blame->key < y->blame->key);
}

/* Each hop of a chain adds a few tiny shares, so only the largest are kept apart from the gist. */
static struct entry sum_of_story(struct histories *histories, const struct story *story)
{
	share_list *shares = &histories->summing;
	size_t kept = MIN(MOST_SHARES_OF_STORY, histories->room);

	vector_push(shares, (struct share){ 0, blame_hold(story->gist) });
	vector_for_each(stretch, &story->stretches)
		shares_add(shares, *stretch);
	qsort(shares->items + 1, shares->count - 1, sizeof(*shares->items), larger_first);
	while (shares->count > 1 + kept) {
		const struct share *small = &shares->items[--shares->count];

		shares->items[0].ns += small->ns;
		blame_release(small->blame);
	}
	histories->room -= shares->count - 1;
	return make_sum(shares, story->at, story->at - story->start);
}

/* The newest stretch stays, for the next must be seen to follow it. */
static void forget_before(struct histories *histories, struct history *history, uint64_t time)
{
	for (int level = 0; level < (history->sums ? LEVELS : 1); level++) {
		struct ring *ring = level ? &history->sums[level - 1] : &history->stretches;

		while (ring->count > !level && entry_at(ring, ring->count - 1)->end < time)
			release(histories, entry_at(ring, --ring->count), level);
	}
}

void history_add(struct histories *histories, struct task *task, const struct story *story)
{
	struct history *history = history_of(histories, task);
	uint64_t end = story->start, memory_ns = histories->threads->feed->trace->tasks.memory_ns;

	if (memory_ns && end > history->awaited_at + memory_ns)
		forget_before(histories, history, end - memory_ns);
	if (history->stretches.count && entry_at(&history->stretches, 0)->end != end)
		history_forget(histories, task);
	if (story->gist) {
		add_entry(histories, history, 0, sum_of_story(histories, story));
		return;
	}
	vector_for_each(stretch, &story->stretches)
		add_entry(histories, history, 0,
			  (struct entry){ end += stretch->ns,
					  stretch->ns,
					  { blame_hold(stretch->blame) },
					  stretch->requests });
}

/* How many of the ring's entries end after that time. */
static uint32_t entries_after(const struct ring *ring, uint64_t time)
{
	uint32_t low = 0, high = 1, count = ring ? ring->count : 0;

	/* Most questions are about the last few. */
	for (; high < count && entry_at(ring, high)->end > time; high *= 2)
		low = high + 1;
	high = MIN(high, count);
	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (entry_at(ring, middle)->end > time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The oldest entry that ends after that time, or NULL. */
static const struct entry *entry_after(const struct ring *ring, uint64_t time)
{
	uint32_t count = entries_after(ring, time);

	return count ? entry_at(ring, count - 1) : NULL;
}

/* Of a part of a sum, each share has at least what the other part cannot hold. */
static void add_part(struct histories *histories, const struct entry *entry, int level, uint64_t ns)
{
	uint64_t outside = entry->ns - ns;

	if (!entry->is_sum) {
		shares_add(&histories->answer, (struct share){ ns, entry->blame, entry->count });
		return;
	}
	for (const struct share *share = entry->shares; share < entry->shares + entry->count;
	     share++) {
		if (share->ns <= outside)
			continue;
		shares_add(&histories->answer,
			   (struct share){ share->ns - outside, share->blame, share->requests });
		ns -= share->ns - outside;
	}
	if (ns)
		shares_add(&histories->answer,
			   (struct share){ ns,
					   level ? histories->forgotten : entry->shares[0].blame });
}

/* Takes the largest entry that fits from `at` on, or else the finest that has it. Returns its end.
 */
static uint64_t read_one(struct histories *histories, struct history *history, uint64_t at,
			 uint64_t until)
{
	const struct entry *finest = NULL;
	uint64_t next_known = until;
	int its_level = 0;

	for (int level = LEVELS; level--;) {
		const struct entry *entry = entry_after(level_of(history, level), at);
		uint64_t start = entry ? entry->end - entry->ns : UINT64_MAX;

		if (start > at) {
			next_known = MIN(next_known, start);
			continue;
		}
		finest = entry;
		its_level = level;
		if (start == at && entry->end <= until)
			break;
	}
	uint64_t end = finest ? MIN(finest->end, until) : next_known;

	if (finest)
		add_part(histories, finest, its_level, end - at);
	else
		shares_add(&histories->answer, (struct share){ end - at, histories->forgotten });
	return end;
}

static uint64_t append(struct histories *histories, uint64_t at, uint64_t until,
		       struct blame *blame, uint32_t requests)
{
	if (until <= at)
		return at;
	vector_push(&histories->answer, (struct share){ until - at, blame_hold(blame), requests });
	return until;
}

static struct blame *present_of(const struct histories *histories, const struct thread *thread)
{
	const struct threads *threads = histories->threads;
	bool runs = thread->state == THREAD_RUNNING &&
		    !losses_since(threads->losses, SUBJECT_ANY, thread->since) &&
		    is_recorded(threads->feed, LKET_ID_TSKDISPATCH_CTXSWITCH);

	return runs ? blame_bare(CAUSE_RUNNING, ACTIVITY_RUNNING) : histories->unseen;
}

void histories_set_teller(struct histories *histories,
			  const struct story *(*tell)(void *context, const struct thread *thread),
			  void *context)
{
	histories->tell = tell;
	histories->teller = context;
}

static uint64_t append_story(struct histories *histories, uint64_t at, uint64_t until,
			     const struct story *story)
{
	uint64_t end = story->start;

	if (story->gist && (at > story->start || until < story->end))
		return append(histories, at, MIN(until, story->end), story->gist, 0);
	vector_for_each(stretch, &story->stretches) {
		end += stretch->ns;
		at = append(histories, at, MIN(end, until), stretch->blame, stretch->requests);
	}
	return at;
}

struct recollection history_read(struct histories *histories, struct task *task, uint64_t since,
				 uint64_t until)
{
	const struct thread *thread = thread_of(histories->threads, task);
	const struct story *present = histories->tell && until > thread->since
					      ? histories->tell(histories->teller, thread)
					      : NULL;
	struct history *history = history_of(histories, task);
	const struct ring *ring = &history->stretches;
	uint32_t count = entries_after(ring, since);
	bool is_in_order =
		count <= LONGEST_IN_ORDER && (count < ring->count || ring->added == ring->count);
	uint64_t at = since, past = MIN(thread->since, until);

	if (histories->tell)
		history->awaited_at = until;
	for (uint32_t age = 0; is_in_order && age < count; age++)
		is_in_order = !entry_at(ring, age)->is_sum;
	shares_clear(&histories->answer);
	while (!is_in_order && at < past)
		at = read_one(histories, history, at, past);
	while (is_in_order && count--) {
		const struct entry *entry = entry_at(ring, count);

		at = append(histories, at, MIN(entry->end - entry->ns, until), histories->unseen,
			    0);
		at = append(histories, at, MIN(entry->end, until), entry->blame, entry->count);
	}
	at = append(histories, at, past, histories->unseen, 0);
	if (present)
		at = append_story(histories, at, until, present);
	append(histories, at, until, present_of(histories, thread), 0);
	return (struct recollection){ &histories->answer,
				      is_in_order && (!present || !present->gist) };
}

void history_retell(struct histories *histories, struct task *task, struct story *story,
		    uint64_t until)
{
	if (!story_lacks(story, until))
		return;
	struct recollection recollection =
		history_read(histories, task, story->at, MIN(until, story->end));

	if (!recollection.is_in_order)
		story_set_gist(story, blame_hold(histories->forgotten));
	vector_for_each(share, recollection.shares)
		story_retell(story, story->at + share->ns, share->blame, share->requests);
}

struct share history_last_wait(const struct histories *histories, struct task *task, uint64_t since,
			       uint64_t *ended)
{
	const struct ring *ring = &history_of(histories, task)->stretches;

	for (uint32_t age = 0;
	     age < MIN(ring->count, FREE_STRETCHES) && entry_at(ring, age)->end > since; age++) {
		const struct entry *entry = entry_at(ring, age);
		struct blame *blame = entry->is_sum ? entry->shares[0].blame : entry->blame;

		if (blame_cause(blame) == CAUSE_RUNNING || blame_cause(blame) == CAUSE_RUNQUEUE)
			continue;
		*ended = entry->end;
		return (struct share){ entry->ns, blame, entry->is_sum ? 0 : entry->count };
	}
	return (struct share){ 0 };
}

static void on_task_freed(void *histories, struct task *task)
{
	history_forget(histories, task);
}

struct histories *histories_create(struct threads *threads, struct blames *blames)
{
	static const struct reason forgotten = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
						 "too long ago to be remembered" };
	static const struct reason unseen = { CAUSE_UNKNOWN, ACTIVITY_UNKNOWN, NULL,
					      "what its thread did then is not in the trace" };
	struct histories *histories = NEW(struct histories);

	*histories =
		(struct histories){ .threads = threads,
				    .offset = feed_reserve_in_tasks(threads->feed,
								    sizeof(struct history)),
				    .room = ROOM,
				    .forgotten = blames_get(blames, &(struct clue){ &forgotten }),
				    .unseen = blames_get(blames, &(struct clue){ &unseen }) };
	hook_add(&threads->feed->task_freed, on_task_freed, histories);
	return histories;
}

void histories_destroy(struct histories *histories)
{
	blame_release(histories->forgotten);
	blame_release(histories->unseen);
	shares_free(&histories->answer);
	shares_free(&histories->summing);
	free(histories);
}
