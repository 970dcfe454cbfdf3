/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's structures, as the BPF programs see them. Only the members that are used are
 * declared, in any order: libbpf finds their real offsets in the running kernel's BTF. A type whose
 * name has a suffix after three underscores is the same type as another kernel has it.
 */
#ifndef LKET_BPF_KERNEL_TYPES_H
#define LKET_BPF_KERNEL_TYPES_H

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_MEMALLOC 0x00000800
#define PF_KTHREAD 0x00200000

/* clang-format off */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct thread_info { unsigned long flags; u32 status; u32 cpu; struct { u32 count; } preempt; };
struct list_head { struct list_head *next, *prev; };
typedef struct { s64 counter; } atomic_long_t;
struct mutex { atomic_long_t owner; };
struct rt_mutex_base { struct task_struct *owner; };
struct rwbase_rt { struct rt_mutex_base rtmutex; };
struct rw_semaphore { atomic_long_t owner; struct rwbase_rt rwbase; };
struct percpu_rw_semaphore { int unused; };
struct cgroup_subsys_state { struct cgroup *cgroup; struct cgroup_subsys_state *parent; };
struct timerqueue_node { s64 expires; };
struct hrtimer { struct timerqueue_node node; };
struct cfs_bandwidth { s64 period; u64 quota; struct hrtimer period_timer; };
struct task_group { struct cgroup_subsys_state css; struct cfs_bandwidth cfs_bandwidth; };
struct rq { u64 prev_steal_time; };
struct cfs_rq { struct rq *rq; struct task_group *tg; s64 runtime_remaining; int throttled, throttle_count; };
struct sched_entity { struct cfs_rq *cfs_rq; struct sched_entity *parent; };
struct upid { int nr; struct pid_namespace *ns; };
typedef struct { u32 val; } kuid_t;
struct cred { kuid_t fsuid; };
#ifdef __TARGET_ARCH_x86
struct thread_struct { unsigned long fsbase; };
#else
struct thread_struct { struct { unsigned long tp_value; } uw; };
#endif
typedef struct { void *vdso; } mm_context_t;
struct pid { unsigned int level; struct upid numbers[1]; };
struct qstr { u32 hash; u64 hash_len; const unsigned char *name; };
struct hlist_bl_node { struct hlist_bl_node **pprev; };
struct file_operations { int unused; };
struct dentry_operations { char *(*d_dname)(void); };
struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	const struct dentry_operations *d_op;
	struct super_block *d_sb;
};
struct vfsmount { struct dentry *mnt_root; struct super_block *mnt_sb; };
struct mount { struct mount *mnt_parent; struct dentry *mnt_mountpoint; struct vfsmount mnt;
	struct list_head mnt_instance; };
struct path { struct vfsmount *mnt; struct dentry *dentry; };
struct fs_struct { struct path root; };
#define SB_FREEZE_LEVELS 3
struct sb_writers { struct percpu_rw_semaphore rw_sem[SB_FREEZE_LEVELS]; };
struct super_block {
	u32 s_dev;
	unsigned long s_magic;
	struct block_device *s_bdev;
	struct dentry *s_root;
	struct sb_writers s_writers; struct list_head s_list, s_mounts; void *s_fs_info;
	char s_id[32];
};
struct super_block___unlisted { struct mount *s_mounts; };
struct address_space { struct inode *host; struct rw_semaphore invalidate_lock; };
struct file_lock_context { struct list_head flc_flock, flc_posix; };
struct file_lock { struct file_lock *fl_blocker; struct list_head fl_list, fl_blocked_requests; void *fl_owner; unsigned int fl_flags; unsigned char fl_type; int fl_pid; long long fl_start, fl_end; };
struct file_lock_core { struct file_lock_core *flc_blocker; struct list_head flc_list, flc_blocked_requests; void *flc_owner; unsigned int flc_flags; unsigned char flc_type; int flc_pid; };
struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	u32 i_generation, i_rdev;
	struct rw_semaphore i_rwsem;
	struct address_space i_data;
	struct file_lock_context *i_flctx;
	void *i_private;
};
struct proc_ns_operations { const char *name; };
struct ns_common { const struct proc_ns_operations *ops; unsigned int inum; };
struct btrfs_key { u64 objectid; };
struct btrfs_root { struct btrfs_key root_key; };
struct btrfs_inode { struct btrfs_root *root; struct inode vfs_inode; };
struct file { struct path f_path; struct inode *f_inode; const struct file_operations *f_op; void *private_data;
	unsigned int f_mode; };
struct kiocb { struct file *ki_filp; };
struct backing_file { struct file file; struct path user_path; };
struct fdtable { unsigned int max_fds; struct file **fd; unsigned long *open_fds; };
#define FIRST_DESCRIPTORS 64
struct files_struct { struct fdtable *fdt; struct file *fd_array[FIRST_DESCRIPTORS]; };
struct xol_area { unsigned long vaddr; };
struct uprobes_state { struct xol_area *xol_area; };
struct maple_tree { void *ma_root; };
struct percpu_counter { s64 count; };
struct mm_rss_stat { int unused; };
struct mm_struct___atomic { struct mm_rss_stat rss_stat; };
struct mm_struct { unsigned long task_size, exec_vm, arg_start, arg_end, start_code, end_code; struct file *exe_file; mm_context_t context; struct maple_tree mm_mt; struct uprobes_state uprobes_state; struct rw_semaphore mmap_lock; struct percpu_counter rss_stat[4]; };
struct return_instance { unsigned long orig_ret_vaddr; struct return_instance *next; };
struct uprobe_task { struct return_instance *return_instances; };
struct vm_area_struct { unsigned long vm_start, vm_end, vm_pgoff, vm_flags; struct mm_struct *vm_mm; struct file *vm_file; struct anon_vma *anon_vma; };
struct task_io_accounting { u64 syscr, syscw; };
typedef struct { unsigned long sig[1]; } sigset_t;
struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	int pid, tgid, prio, on_cpu, exit_state, exit_code, pagefault_disabled, softirq_disable_cnt;
	unsigned in_iowait : 1, frozen : 1, in_execve : 1;
	struct sched_entity se;
	struct task_struct *real_parent, *parent, *group_leader;
	struct list_head tasks;
	struct sighand_struct *sighand;
	sigset_t blocked, real_blocked;
	struct pid *thread_pid;
	u64 start_time, start_boottime;
	const struct cred *real_cred;
	struct thread_struct thread;
	unsigned long nvcsw, nivcsw, sas_ss_sp, sas_ss_size;
	char comm[16];
	struct mm_struct *mm;
	struct fs_struct *fs;
	struct files_struct *files;
	struct bio_list *bio_list;
	struct uprobe_task *utask;
	unsigned int flags;
	u64 self_exec_id;
	struct css_set *cgroups;
	struct mem_cgroup *active_memcg;
	struct io_uring_task *io_uring;
	void *worker_private, *stack;
	struct task_io_accounting ioac;
	struct rseq *rseq;
	unsigned long rseq_event_mask;
	struct callback_head *task_works;
};
struct linux_binprm { const char *filename; };
struct kernel_siginfo { int si_code; };
struct sigaction { void (*sa_handler)(int); };
struct k_sigaction { struct sigaction sa; };
struct sighand_struct { struct k_sigaction action[64]; };
struct wait_queue_head { struct list_head head; };
struct wait_queue_entry { void *private; struct list_head entry; };
struct poll_wqueues { struct task_struct *polling_task; };
struct tty_struct { struct { _Bool stopped; } flow; struct tty_struct *link; struct list_head tty_files; };
struct tty_file_private { struct tty_struct *tty; struct file *file; struct list_head list; };
struct Qdisc_ops { char id[16]; };
struct qdisc_skb_head { u32 qlen; };
struct Qdisc { const struct Qdisc_ops *ops; struct qdisc_skb_head q; };
struct netdev_queue { struct Qdisc *qdisc; };
struct net_device { char name[16]; struct netdev_queue *_tx; unsigned int real_num_tx_queues; };
struct dst_entry { struct net_device *dev; };
struct msghdr { void *msg_name; int msg_namelen; };
enum skb_drop_reason {
	SKB_DROP_REASON_NETFILTER_DROP, SKB_DROP_REASON_SOCKET_RCVBUFF, SKB_DROP_REASON_SOCKET_BACKLOG,
	SKB_DROP_REASON_PROTO_MEM, SKB_DROP_REASON_SOCKET_FILTER, SKB_DROP_REASON_IP_RPFILTER,
	SKB_DROP_REASON_IP_OUTNOROUTES, SKB_DROP_REASON_IP_INNOROUTES, SKB_DROP_REASON_NEIGH_CREATEFAIL,
	SKB_DROP_REASON_NEIGH_FAILED, SKB_DROP_REASON_NEIGH_QUEUEFULL, SKB_DROP_REASON_QDISC_DROP,
	SKB_DROP_REASON_TC_EGRESS, SKB_DROP_REASON_TC_INGRESS, SKB_DROP_REASON_BPF_CGROUP_EGRESS,
	SKB_DROP_REASON_CPU_BACKLOG, SKB_DROP_REASON_XFRM_POLICY, SKB_DROP_REASON_PKT_TOO_BIG,
	SKB_DROP_REASON_TCP_CSUM, SKB_DROP_REASON_UDP_CSUM,
};
struct sk_buff { struct net_device *dev; struct sock *sk; unsigned int len, truesize, tail; u16 protocol, network_header;
	unsigned char *head; };

struct elevator_type { const char *elevator_name; };
struct elevator_queue { struct elevator_type *type; };
struct blk_mq_ops { int (*get_budget)(void); };
struct request_queue {
	void *queuedata;
	struct elevator_queue *elevator;
	const struct blk_mq_ops *mq_ops;
	struct gendisk *disk;
	unsigned long nr_requests;
};
struct gendisk { char disk_name[32]; struct block_device *part0; struct request_queue *queue; u64 diskseq; };
struct block_device { u64 bd_start_sect; struct gendisk *bd_disk; u32 bd_dev; u8 bd_partno; };
typedef struct { int counter; } atomic_t;
struct block_device___flags { atomic_t __bd_flags; };
struct page { unsigned long flags, compound_head; };
struct folio { struct address_space *mapping; unsigned long index; unsigned int _folio_nr_pages, _nr_pages; unsigned long _flags_1; };
struct bio_vec { struct page *bv_page; };
struct bvec_iter { u64 bi_sector; unsigned int bi_size; };
struct kernfs_node { struct kernfs_node *parent; const char *name; u64 id; };
struct kernfs_node___rcu { struct kernfs_node *__parent; };
struct cgroup_root { int hierarchy_id; };
struct cgroup { struct kernfs_node *kn; struct cgroup_root *root; };
struct css_set { struct cgroup *dfl_cgrp; struct cgroup_subsys_state *subsys[1]; };
enum cgroup_subsys_id { memory_cgrp_id };
struct page_counter { atomic_long_t usage; unsigned long high, max; };
struct mem_cgroup { struct cgroup_subsys_state css; struct page_counter memory; };
struct blkcg { struct cgroup_subsys_state css; };
struct blkcg_gq { struct blkcg *blkcg; };
struct bio_set { unsigned int front_pad; };
struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	u32 bi_opf;
	u8 bi_status;
	unsigned short bi_vcnt;
	struct bvec_iter bi_iter;
	void *bi_private;
	struct blkcg_gq *bi_blkg;
	struct bio_vec *bi_io_vec;
	struct bio_set *bi_pool;
};
enum mq_rq_state { MQ_RQ_IDLE };
struct request {
	struct request_queue *q;
	u32 cmd_flags, rq_flags;
	unsigned int __data_len;
	u64 __sector;
	struct bio *bio;
	enum mq_rq_state state;
};
enum req_op { REQ_OP_ZONE_APPEND };
enum pageflags { PG_locked, PG_writeback, PG_workingset, PG_head };

struct mapped_device { struct gendisk *disk; };
struct dm_table { struct mapped_device *md; };

struct Scsi_Host { unsigned int host_no; };
enum scsi_device_state { SDEV_CREATED = 1 };
enum dma_data_direction { DMA_BIDIRECTIONAL };
struct scsi_device { struct Scsi_Host *host; unsigned int id, channel; u64 lun; enum scsi_device_state sdev_state; };
struct sg_table { struct scatterlist *sgl; };
struct scsi_data_buffer { struct sg_table table; unsigned length; };
struct scsi_cmnd {
	struct scsi_device *device;
	enum dma_data_direction sc_data_direction;
	unsigned char cmnd[32];
	struct scsi_data_buffer sdb;
	unsigned char *sense_buffer;
	int result;
};

struct journal_s { struct block_device *j_fs_dev; };
struct transaction_s { unsigned int t_tid; };
struct io_cqe { int res, fd; };
struct io_rsrc_node { unsigned long file_ptr; };
struct io_rsrc_data { unsigned int nr; struct io_rsrc_node **nodes; };
struct io_file_table { struct io_fixed_file *files; struct io_rsrc_data data; };
struct io_ring_ctx { struct io_file_table file_table; unsigned int nr_user_files; };
struct io_wq_work { int unused; };
struct io_worker { struct io_wq_work *cur_work; };
struct io_kiocb {
	u8 opcode;
	u64 flags;
	struct io_cqe cqe;
	struct io_ring_ctx *ctx;
	struct task_struct *task;
	struct io_uring_task *tctx;
	struct io_wq_work work;
};

struct in6_addr { int unused; };
struct net { struct ns_common ns; };
typedef struct { struct net *net; } possible_net_t;
struct sock_common {
	u32 skc_daddr, skc_rcv_saddr;
	u16 skc_dport, skc_num, skc_family, skc_tx_queue_mapping; int skc_incoming_cpu;
	u8 skc_state; unsigned long skc_flags;
	possible_net_t skc_net;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};
typedef struct refcount_struct { atomic_t refs; } refcount_t;
struct sk_buff_head { struct sk_buff *prev; u32 qlen; };
struct socket_wq { struct wait_queue_head wait; };
struct sock { struct sock_common __sk_common; refcount_t sk_wmem_alloc; u16 sk_type, sk_protocol; u32 sk_max_ack_backlog; struct socket *sk_socket;
	int sk_err, sk_sndbuf, sk_wmem_queued; struct sk_buff_head sk_receive_queue; u8 sk_userlocks; struct { atomic_t rmem_alloc; } sk_backlog;
	struct socket_wq *sk_wq; struct dst_entry *sk_dst_cache; };
struct ipv6_pinfo { int mcast_oif; union { u16 all; } rxopt; };
struct inet_sock { int mc_index; struct ipv6_pinfo *pinet6; };
struct inet_connection_sock { struct inet_bind_bucket *icsk_bind_hash; struct { u32 lrcvtime; } icsk_ack; u8 icsk_retransmits; };
struct tcp_options_received { u32 rcv_tsecr; };
struct tcp_sock { struct inet_connection_sock inet_conn; u32 data_segs_in, data_segs_out, lsndtime;
	u32 write_seq, snd_nxt, snd_wnd, rcv_nxt, copied_seq, total_retrans, rcv_ooopack, chrono_stat[3];
	u32 srtt_us, rcv_tstamp, chrono_start, snd_una; u8 chrono_type : 2;
	 u64 bytes_acked, bytes_received, tcp_mstamp; struct tcp_options_received rx_opt; };
struct socket { struct file *file; struct sock *sk; };
struct sockaddr_un { u16 sun_family; };
struct unix_address { refcount_t refcnt; int len; struct sockaddr_un name[]; };
struct unix_sock { struct unix_address *addr; struct sock *peer; };

struct rpc_program { const char *name; };
struct rpc_xprt { const char *servername; };
struct rpc_clnt { u32 cl_vers; struct rpc_xprt *cl_xprt; const struct rpc_program *cl_program;
	struct list_head cl_tasks; };
struct rpc_procinfo { const char *p_name; };
struct rpc_message { const struct rpc_procinfo *rpc_proc; };
struct rpc_task { int tk_status; struct rpc_message tk_msg; struct rpc_clnt *tk_client; struct rpc_rqst *tk_rqstp;
	struct list_head tk_task; int tk_owner; };
struct rpc_rqst { struct rpc_task *rq_task; u32 rq_xid; s64 rq_rtt; int rq_ntrans; };
struct svc_procedure { const char *pc_name; };
struct svc_rqst { u32 rq_xid, rq_vers; const struct svc_procedure *rq_procinfo; };
struct nfs_client { char *cl_hostname; };
struct nfs_server { struct nfs_client *nfs_client; struct rpc_clnt *client; };
struct nfs_pgio_args { u64 offset; u32 count; };
struct nfs_pgio_header { struct inode *inode; struct rpc_task task; struct nfs_pgio_args args; };
struct nfs_commitargs { u64 offset; u32 count; };
struct nfs_commit_data { struct inode *inode; struct rpc_task task; struct nfs_commitargs args; };

struct seq_file;
struct bpf_iter_meta { struct seq_file *seq; };
struct bpf_iter__task { struct bpf_iter_meta *meta; struct task_struct *task; };

#ifdef __TARGET_ARCH_x86
struct pt_regs { unsigned long bp, bx, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, sp; };
#else
struct pt_regs { u64 regs[31]; u64 sp, pc, orig_x0; int syscallno; };
#endif

#pragma clang attribute pop
/* clang-format on */

#endif
