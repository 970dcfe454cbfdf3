// SPDX-License-Identifier: GPL-2.0-or-later
// Waits for ./lock, for the tests of stacks.
use std::os::unix::io::AsRawFd;

extern "C" {
    fn flock(fd: i32, operation: i32) -> i32;
}

struct Ledger(std::fs::File);

trait Post {
    fn post(&self) -> i32;
}

#[inline(always)]
fn take_lock(fd: i32) -> i32 {
    unsafe { flock(fd, 2) + 1 }
}

impl Post for Ledger {
    #[inline(never)]
    fn post(&self) -> i32 {
        take_lock(self.0.as_raw_fd())
    }
}

fn main() {
    std::process::exit(Ledger(std::fs::File::open("lock").unwrap()).post() - 1);
}
