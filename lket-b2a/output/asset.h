/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds a file of the folder page/ into the program, as a string. */
#ifndef LKET_ASSET_H
#define LKET_ASSET_H

#define EMBED(symbol, file)                                                                        \
	asm(".pushsection .rodata; .globl " #symbol "; " #symbol ": .incbin \"" PAGE_FOLDER        \
	    "/" file "\"; .byte 0;"                                                                \
	    ".popsection");                                                                        \
	extern const char symbol[]

#endif
