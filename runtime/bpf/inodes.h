/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of kernel/files.h that many programs call, in a form that is verified once. */
#ifndef LKET_BPF_INODES_H
#define LKET_BPF_INODES_H

#include "bpf/kernel_types.h"
#include "bpf/reading.h"
#include "kernel/files.h"

__noinline u64 id_of_inode_at(u64 address)
{
	return lket_id_of_inode((void *)address);
}

#define id_of_inode(inode) id_of_inode_at((u64)(inode))

/* The address of the inode that has the data of an overlay's file. */
__noinline u64 real_inode_of(u64 address)
{
	struct file *backing = lket_backing_file_of((void *)address);

	return (u64)LKET_PEEK(backing, f_inode);
}

#endif
