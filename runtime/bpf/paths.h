/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spells the path of an open file in scratch space. */
#ifndef LKET_BPF_PATHS_H
#define LKET_BPF_PATHS_H

#include "bpf/inodes.h"

#define LONGEST_COMPONENT 255
#define MAX_COMPONENTS 2048

/* A path is built backwards, from the end of the scratch space's second third. */
#define PATH_END (2 * LKET_MAX_PATH)

struct walk {
	u64 node, mount, root_node, root_mount;
	u32 start; /* of what has been built */
	u16 level, complete;
};

INLINE bool prepend(struct walk *walk, const void *name, u64 length)
{
	struct scratch *scratch = scratch_at(walk->level);
	u64 start = walk->start - length - 1;

	if (!scratch || length > LONGEST_COMPONENT || start <= PATH_END - LKET_MAX_PATH ||
	    start >= PATH_END)
		return false;
	/* The compiler checks that range on a copy, which tells the verifier nothing. */
	barrier_var(start);
	start &= PATH_END - 1;
	scratch->record[start] = '/';
	walk->start = start;
	barrier_var(length); /* or the compiler drops the mask that the verifier needs */
	return !bpf_probe_read_kernel(scratch->record + start + 1, length & LONGEST_COMPONENT,
				      name);
}

static long step_to_parent(u32 index, struct walk *walk)
{
	struct dentry *entry = (void *)walk->node, *parent = PEEK(entry, d_parent);
	struct vfsmount *visible = (void *)walk->mount;
	struct mount *mount = (void *)visible - bpf_core_field_offset(struct mount, mnt);

	if (walk->node == walk->root_node && walk->mount == walk->root_mount)
		return walk->complete = true;
	if (entry == PEEK(visible, mnt_root)) {
		struct mount *above = PEEK(mount, mnt_parent);

		walk->node = (u64)PEEK(mount, mnt_mountpoint);
		walk->mount = (u64)above + bpf_core_field_offset(struct mount, mnt);
		return walk->complete = above == mount;
	}
	walk->node = (u64)parent;
	walk->complete = entry == parent;
	return !prepend(walk, PEEK(entry, d_name.name), PEEK(entry, d_name.hash_len) >> 32) ||
	       entry == parent;
}

struct ascent {
	u64 entry, mount, sum;
};

/* The hash of a name takes in its folder, so it also changes with a move. */
static long add_folder(u32 index, struct ascent *ascent)
{
	struct dentry *entry = (void *)ascent->entry, *parent = PEEK(entry, d_parent);
	struct mount *mount = (void *)ascent->mount;

	if (entry != parent) {
		ascent->sum = lket_mix(ascent->sum, PEEK(parent, d_name.hash_len));
		ascent->entry = (u64)parent;
		return !parent;
	}
	ascent->entry = (u64)PEEK(mount, mnt_mountpoint);
	ascent->mount = (u64)PEEK(mount, mnt_parent);
	ascent->sum = lket_mix(ascent->sum, PEEK((struct dentry *)ascent->entry, d_name.hash_len));
	return !ascent->mount || ascent->mount == (u64)mount;
}

/* A hash of the names of all the folders above an open file. */
__noinline u64 folders_of(u64 address)
{
	struct file *file = (void *)address;
	struct ascent ascent = { (u64)PEEK(file, f_path.dentry),
				 (u64)PEEK(file, f_path.mnt) -
					 bpf_core_field_offset(struct mount, mnt) };

	bpf_loop(MAX_COMPONENTS, add_folder, &ascent, 0);
	return ascent.sum;
}

/* Returns the address of the text, or 0. */
INLINE u64 finish_walk(struct walk *walk, struct scratch *scratch)
{
	if (walk->start == PATH_END)
		prepend(walk, scratch, 0);
	return walk->complete ? address_of(scratch->record) + walk->start : 0;
}

/* For a file that is in no folder. Returns whether it is of a kind that has a name of its own. */
__noinline int spell_pseudo_file(u32 level, u64 address)
{
	static const char numbered[] = "%s:[%lu]", anonymous[] = "anon_inode:%s",
			  dma_buffer[] = "/dmabuf:", pidfd[] = "anon_inode:[pidfd]",
			  pipe[] = "pipe:[%lu]", socket[] = "socket:[%lu]";
	struct file *file = (void *)address;
	struct inode *inode = PEEK(file, f_inode);
	struct scratch *scratch = scratch_at(level);

	if (!scratch)
		return false;
	char *end = (char *)scratch->record + PATH_END;
	u64 *words = scratch->work;

	words[1] = PEEK(inode, i_ino);
	switch (PEEK(inode, i_sb, s_magic)) {
	case PIPEFS_MAGIC:
		return bpf_snprintf(end, 64, pipe, words + 1, sizeof(*words)) > 0;
	case SOCKFS_MAGIC:
		return bpf_snprintf(end, 64, socket, words + 1, sizeof(*words)) > 0;
	case NSFS_MAGIC:
		words[0] = (u64)PEEK(inode, i_private);
		words[0] = (u64)PEEK((struct ns_common *)words[0], ops, name);
		return bpf_snprintf(end, 64, numbered, words, 2 * sizeof(*words)) > 0;
	case ANON_INODE_FS_MAGIC:
		words[0] = (u64)PEEK(file, f_path.dentry, d_name.name);
		return bpf_snprintf(end, 64, anonymous, words, sizeof(*words)) > 0;
	case LKET_PIDFS_MAGIC:
		return bpf_snprintf(end, 64, pidfd, NULL, 0) > 0;
	case DMA_BUF_MAGIC:
		return bpf_snprintf(end, 64, dma_buffer, NULL, 0) > 0;
	default:
		return false;
	}
}

/* What the kernel's d_path() would give, which a tracing program may not call. */
__noinline u64 build_path(u32 level, u64 address)
{
	struct path *path = user_path_of((void *)address);
	struct dentry *entry = PEEK(path, dentry);
	struct vfsmount *mount = PEEK(path, mnt);
	struct scratch *scratch = scratch_at(level);
	struct task_struct *task = current_task();
	bool is_root = entry == PEEK(entry, d_parent);
	bool is_pseudo = is_root && PEEK(entry, d_op, d_dname) && entry != PEEK(mount, mnt_root);

	if (!scratch)
		return 0;
	char *end = (char *)scratch->record + PATH_END;

	if (is_pseudo && spell_pseudo_file(level, address))
		return address_of(end);
	struct walk walk = { .level = level,
			     .start = PATH_END,
			     .node = (u64)entry,
			     .mount = (u64)mount,
			     .root_node = address_of(task->fs->root.dentry),
			     .root_mount = address_of(task->fs->root.mnt) };

	__builtin_memcpy(end, " (deleted)", sizeof(" (deleted)"));
	if (!is_pseudo && (is_root || PEEK(entry, d_hash.pprev)))
		*end = '\0';
	bpf_loop(MAX_COMPONENTS, step_to_parent, &walk, 0);
	return finish_walk(&walk, scratch);
}

#endif
