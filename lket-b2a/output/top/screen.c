/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/top/screen.h"

#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#include "output/writer.h"

#define NCURSES_NOMACROS
#include <curses.h>

#define CONTROL(letter) ((letter)&0x1F)
#define LONGEST_LINE 2048

/* What does not fit a row goes on in the next, from this column. */
#define INDENT 18

enum pair {
	RED = 1,
	YELLOW,
};

struct screen {
	SCREEN *terminal;
	FILE *keys;
	view views[TOP_VIEWS];
	enum top_view shown;
	size_t first; /* line that is shown, after the status */
	bool is_paused;
};

static volatile bool is_open;

static attr_t look_of(enum line_kind kind)
{
	const attr_t looks[] = { [LINE_STATUS] = A_BOLD,
				 [LINE_WARNING] = COLOR_PAIR(YELLOW),
				 [LINE_TITLE] = A_REVERSE,
				 [LINE_STUCK] = A_BOLD | COLOR_PAIR(RED),
				 [LINE_PLAIN] = A_NORMAL };

	return looks[kind];
}

/* Returns how many characters fit, up to a space if the rest can go elsewhere. */
static int fitting(const wchar_t *text, int columns, bool breaks)
{
	int count = 0, space = 0;

	for (; text[count] && (columns -= MAX(wcwidth(text[count]), 0)) >= 0; count++)
		space = text[count] == ' ' ? count : space;
	return text[count] && text[count] != ' ' && breaks && space > INDENT ? space : count;
}

/* The culprit comes at the end of a line, so a long one is not cut. Returns the next row. */
static int draw_line(int row, const struct view_line *line)
{
	bool breaks = line->kind != LINE_TITLE && COLS > 2 * INDENT;
	wchar_t wide[LONGEST_LINE + 1] = { 0 }, *at = wide;

	if (mbstowcs(wide, line->text, LONGEST_LINE) == (size_t)-1)
		for (size_t i = 0; i < strnlen(line->text, LONGEST_LINE); i++)
			wide[i] = line->text[i] & 0x80 ? '?' : line->text[i];
	attrset((int)look_of(line->kind));
	for (int column = 0; *at && row < LINES - 1 && (!column || breaks); column = INDENT) {
		int count = fitting(at, COLS - column, breaks);

		mvaddnwstr(row++, column, at, count);
		at += count + wcsspn(at + count, L" ");
	}
	return row;
}

/* The key of a view leads there, and from there back to the processes. */
static enum top_view toggled(const struct screen *screen, enum top_view which)
{
	return screen->shown == which ? VIEW_OF_PROCESSES : which;
}

static void draw(struct screen *screen)
{
	const view *lines = &screen->views[screen->shown];
	int row = 0;

	screen->first = MIN(screen->first, lines->count > 2 ? lines->count - 2 : 0);
	erase();
	for (size_t i = 0; i < lines->count; i += 1 + (i ? 0 : screen->first))
		row = draw_line(row, &lines->items[i]);
	attrset(A_REVERSE);
	move(LINES - 1, 0);
	printw("%sc by %s  s by %s  p %s  arrows scroll  q quit",
	       screen->is_paused ? "PAUSED  " : "",
	       top_view_names[toggled(screen, VIEW_OF_CONTAINERS)],
	       top_view_names[toggled(screen, VIEW_OF_SERVICES)],
	       screen->is_paused ? "go on" : "pause");
	refresh();
}

struct screen *screen_open(enum top_view first)
{
	const char *name = getenv("TERM");
	FILE *keys = isatty(STDOUT_FILENO) && name && strcmp(name, "dumb") != 0
			     ? fopen("/dev/tty", "re")
			     : NULL;

	setlocale(LC_CTYPE, "");
	SCREEN *terminal = keys ? newterm(NULL, stdout, keys) : NULL;

	if (!terminal) {
		if (keys)
			fclose(keys);
		return NULL;
	}
	struct screen *screen = NEW(struct screen);

	*screen = (struct screen){ terminal, keys, .shown = first };
	is_open = true;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	curs_set(0);
	if (colour_is_wanted() && start_color() == OK) {
		use_default_colors();
		init_pair(RED, COLOR_RED, -1);
		init_pair(YELLOW, COLOR_YELLOW, -1);
	}
	return screen;
}

void screen_give_back(void)
{
	if (is_open)
		endwin();
	is_open = false;
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	screen_give_back();
	delscreen(screen->terminal);
	fclose(screen->keys);
	for (size_t i = 0; i < TOP_VIEWS; i++)
		view_free(&screen->views[i]);
	free(screen);
}

void screen_show(struct screen *screen, view views[TOP_VIEWS])
{
	for (size_t i = 0; i < TOP_VIEWS; i++) {
		view_free(screen->is_paused ? &views[i] : &screen->views[i]);
		if (!screen->is_paused)
			screen->views[i] = views[i];
	}
	draw(screen);
}

static void take_key(struct screen *screen, int key)
{
	size_t rows = key == KEY_NPAGE || key == KEY_PPAGE ? (size_t)MAX(LINES / 2, 1) : 1;

	if (key == 'c' || key == 's')
		screen->shown = toggled(screen, key == 'c' ? VIEW_OF_CONTAINERS : VIEW_OF_SERVICES);
	else if (key == 'p' || key == ' ')
		screen->is_paused = !screen->is_paused;
	else if (key == KEY_DOWN || key == KEY_NPAGE)
		screen->first += rows;
	else if (key == KEY_UP || key == KEY_PPAGE)
		screen->first -= MIN(rows, screen->first);
	else if (key == KEY_HOME)
		screen->first = 0;
	else if (key == CONTROL('L'))
		clearok(curscr, true);
	draw(screen);
}

bool screen_attend(struct screen *screen)
{
	struct pollfd waits[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				  { .fd = fileno(screen->keys), .events = POLLIN } };

	do {
		poll(waits, ARRAY_SIZE(waits),
		     -1); /* a change of size interrupts it, and is a key */
		for (int key; (key = getch()) != ERR; take_key(screen, key))
			if (key == 'q')
				return false;
		if (waits[1].revents & ~POLLIN)
			return false;
	} while (!waits[0].revents);
	return true;
}
