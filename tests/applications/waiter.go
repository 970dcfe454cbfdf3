// SPDX-License-Identifier: GPL-2.0-or-later
// Waits for ./lock, for the tests of stacks, and writes what the runtime says of that place.
package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
)

//go:noinline
func tell() int {
	told, _ := os.Create("trace-go")
	places := make([]uintptr, 32)
	frames := runtime.CallersFrames(places[:runtime.Callers(2, places)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintf(told, "%s %s:%d\n", frame.Function, frame.File, frame.Line)
	}
	fd, _ := syscall.Open("lock", 0, 0)
	return fd
}

//go:noinline
func takeLock() { syscall.Flock(tell(), syscall.LOCK_EX) }

func inlined() { takeLock() }

//go:noinline
func save() { inlined() }

func main() { save() }
