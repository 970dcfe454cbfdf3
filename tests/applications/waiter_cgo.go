// SPDX-License-Identifier: GPL-2.0-or-later
// Waits for ./lock in C, for the tests of stacks.
package main

/*
#include <fcntl.h>
#include <sys/file.h>
__attribute__((noinline)) int take_lock(void) { return flock(open("lock", O_RDONLY), LOCK_EX) + 1; }
*/
import "C"

//go:noinline
func save() { C.take_lock() }

func main() { save() }
