"""Boots Debian's kernels in QEMU, on this machine's own root, to run commands as root."""
