/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generated from runtime/format/catalog by `make generate`. Do not edit. */
/* clang-format off */
#ifndef LKET_SYSCALL_TABLE_H
#define LKET_SYSCALL_TABLE_H

#define LKET_SYSCALL_TABLE_SIZE 512

/* A call's roles hold, for each role, its argument's position from 1, or 0. */
enum lket_role {
	LKET_ROLE_FD = 0,
	LKET_ROLE_SIZE = 3,
	LKET_ROLE_OFFSET = 6,
	LKET_ROLE_HIGH = 9,
	LKET_ROLE_FLAGS = 12,
	LKET_ROLE_PATH = 15,
	LKET_ROLE_PATH2 = 18,
	LKET_ROLE_FD2 = 21,
	LKET_ROLE_VECTORS = 24,
	LKET_ROLE_MESSAGE = 27,
};

#define LKET_ROLE_POSITION(roles, role) ((roles) >> (role) & 7)

#define LKET_X86_64_NAMES \
	[0]="read", [1]="write", [2]="open", [3]="close", [4]="stat", [5]="fstat", [6]="lstat", \
	[7]="poll", [8]="lseek", [9]="mmap", [10]="mprotect", [11]="munmap", [12]="brk", \
	[13]="rt_sigaction", [14]="rt_sigprocmask", [15]="rt_sigreturn", [16]="ioctl", \
	[17]="pread64", [18]="pwrite64", [19]="readv", [20]="writev", [21]="access", \
	[22]="pipe", [23]="select", [24]="sched_yield", [25]="mremap", [26]="msync", \
	[27]="mincore", [28]="madvise", [29]="shmget", [30]="shmat", [31]="shmctl", [32]="dup", \
	[33]="dup2", [34]="pause", [35]="nanosleep", [36]="getitimer", [37]="alarm", \
	[38]="setitimer", [39]="getpid", [40]="sendfile", [41]="socket", [42]="connect", \
	[43]="accept", [44]="sendto", [45]="recvfrom", [46]="sendmsg", [47]="recvmsg", \
	[48]="shutdown", [49]="bind", [50]="listen", [51]="getsockname", [52]="getpeername", \
	[53]="socketpair", [54]="setsockopt", [55]="getsockopt", [56]="clone", [57]="fork", \
	[58]="vfork", [59]="execve", [60]="exit", [61]="wait4", [62]="kill", [63]="uname", \
	[64]="semget", [65]="semop", [66]="semctl", [67]="shmdt", [68]="msgget", [69]="msgsnd", \
	[70]="msgrcv", [71]="msgctl", [72]="fcntl", [73]="flock", [74]="fsync", \
	[75]="fdatasync", [76]="truncate", [77]="ftruncate", [78]="getdents", [79]="getcwd", \
	[80]="chdir", [81]="fchdir", [82]="rename", [83]="mkdir", [84]="rmdir", [85]="creat", \
	[86]="link", [87]="unlink", [88]="symlink", [89]="readlink", [90]="chmod", \
	[91]="fchmod", [92]="chown", [93]="fchown", [94]="lchown", [95]="umask", \
	[96]="gettimeofday", [97]="getrlimit", [98]="getrusage", [99]="sysinfo", [100]="times", \
	[101]="ptrace", [102]="getuid", [103]="syslog", [104]="getgid", [105]="setuid", \
	[106]="setgid", [107]="geteuid", [108]="getegid", [109]="setpgid", [110]="getppid", \
	[111]="getpgrp", [112]="setsid", [113]="setreuid", [114]="setregid", [115]="getgroups", \
	[116]="setgroups", [117]="setresuid", [118]="getresuid", [119]="setresgid", \
	[120]="getresgid", [121]="getpgid", [122]="setfsuid", [123]="setfsgid", [124]="getsid", \
	[125]="capget", [126]="capset", [127]="rt_sigpending", [128]="rt_sigtimedwait", \
	[129]="rt_sigqueueinfo", [130]="rt_sigsuspend", [131]="sigaltstack", [132]="utime", \
	[133]="mknod", [134]="uselib", [135]="personality", [136]="ustat", [137]="statfs", \
	[138]="fstatfs", [139]="sysfs", [140]="getpriority", [141]="setpriority", \
	[142]="sched_setparam", [143]="sched_getparam", [144]="sched_setscheduler", \
	[145]="sched_getscheduler", [146]="sched_get_priority_max", \
	[147]="sched_get_priority_min", [148]="sched_rr_get_interval", [149]="mlock", \
	[150]="munlock", [151]="mlockall", [152]="munlockall", [153]="vhangup", \
	[154]="modify_ldt", [155]="pivot_root", [156]="_sysctl", [157]="prctl", \
	[158]="arch_prctl", [159]="adjtimex", [160]="setrlimit", [161]="chroot", [162]="sync", \
	[163]="acct", [164]="settimeofday", [165]="mount", [166]="umount2", [167]="swapon", \
	[168]="swapoff", [169]="reboot", [170]="sethostname", [171]="setdomainname", \
	[172]="iopl", [173]="ioperm", [174]="create_module", [175]="init_module", \
	[176]="delete_module", [177]="get_kernel_syms", [178]="query_module", [179]="quotactl", \
	[180]="nfsservctl", [181]="getpmsg", [182]="putpmsg", [183]="afs_syscall", \
	[184]="tuxcall", [185]="security", [186]="gettid", [187]="readahead", [188]="setxattr", \
	[189]="lsetxattr", [190]="fsetxattr", [191]="getxattr", [192]="lgetxattr", \
	[193]="fgetxattr", [194]="listxattr", [195]="llistxattr", [196]="flistxattr", \
	[197]="removexattr", [198]="lremovexattr", [199]="fremovexattr", [200]="tkill", \
	[201]="time", [202]="futex", [203]="sched_setaffinity", [204]="sched_getaffinity", \
	[205]="set_thread_area", [206]="io_setup", [207]="io_destroy", [208]="io_getevents", \
	[209]="io_submit", [210]="io_cancel", [211]="get_thread_area", [212]="lookup_dcookie", \
	[213]="epoll_create", [214]="epoll_ctl_old", [215]="epoll_wait_old", \
	[216]="remap_file_pages", [217]="getdents64", [218]="set_tid_address", \
	[219]="restart_syscall", [220]="semtimedop", [221]="fadvise64", [222]="timer_create", \
	[223]="timer_settime", [224]="timer_gettime", [225]="timer_getoverrun", \
	[226]="timer_delete", [227]="clock_settime", [228]="clock_gettime", \
	[229]="clock_getres", [230]="clock_nanosleep", [231]="exit_group", [232]="epoll_wait", \
	[233]="epoll_ctl", [234]="tgkill", [235]="utimes", [236]="vserver", [237]="mbind", \
	[238]="set_mempolicy", [239]="get_mempolicy", [240]="mq_open", [241]="mq_unlink", \
	[242]="mq_timedsend", [243]="mq_timedreceive", [244]="mq_notify", [245]="mq_getsetattr", \
	[246]="kexec_load", [247]="waitid", [248]="add_key", [249]="request_key", \
	[250]="keyctl", [251]="ioprio_set", [252]="ioprio_get", [253]="inotify_init", \
	[254]="inotify_add_watch", [255]="inotify_rm_watch", [256]="migrate_pages", \
	[257]="openat", [258]="mkdirat", [259]="mknodat", [260]="fchownat", [261]="futimesat", \
	[262]="newfstatat", [263]="unlinkat", [264]="renameat", [265]="linkat", \
	[266]="symlinkat", [267]="readlinkat", [268]="fchmodat", [269]="faccessat", \
	[270]="pselect6", [271]="ppoll", [272]="unshare", [273]="set_robust_list", \
	[274]="get_robust_list", [275]="splice", [276]="tee", [277]="sync_file_range", \
	[278]="vmsplice", [279]="move_pages", [280]="utimensat", [281]="epoll_pwait", \
	[282]="signalfd", [283]="timerfd_create", [284]="eventfd", [285]="fallocate", \
	[286]="timerfd_settime", [287]="timerfd_gettime", [288]="accept4", [289]="signalfd4", \
	[290]="eventfd2", [291]="epoll_create1", [292]="dup3", [293]="pipe2", \
	[294]="inotify_init1", [295]="preadv", [296]="pwritev", [297]="rt_tgsigqueueinfo", \
	[298]="perf_event_open", [299]="recvmmsg", [300]="fanotify_init", [301]="fanotify_mark", \
	[302]="prlimit64", [303]="name_to_handle_at", [304]="open_by_handle_at", \
	[305]="clock_adjtime", [306]="syncfs", [307]="sendmmsg", [308]="setns", [309]="getcpu", \
	[310]="process_vm_readv", [311]="process_vm_writev", [312]="kcmp", [313]="finit_module", \
	[314]="sched_setattr", [315]="sched_getattr", [316]="renameat2", [317]="seccomp", \
	[318]="getrandom", [319]="memfd_create", [320]="kexec_file_load", [321]="bpf", \
	[322]="execveat", [323]="userfaultfd", [324]="membarrier", [325]="mlock2", \
	[326]="copy_file_range", [327]="preadv2", [328]="pwritev2", [329]="pkey_mprotect", \
	[330]="pkey_alloc", [331]="pkey_free", [332]="statx", [333]="io_pgetevents", \
	[334]="rseq", [335]="uretprobe", [336]="uprobe", [424]="pidfd_send_signal", \
	[425]="io_uring_setup", [426]="io_uring_enter", [427]="io_uring_register", \
	[428]="open_tree", [429]="move_mount", [430]="fsopen", [431]="fsconfig", \
	[432]="fsmount", [433]="fspick", [434]="pidfd_open", [435]="clone3", \
	[436]="close_range", [437]="openat2", [438]="pidfd_getfd", [439]="faccessat2", \
	[440]="process_madvise", [441]="epoll_pwait2", [442]="mount_setattr", \
	[443]="quotactl_fd", [444]="landlock_create_ruleset", [445]="landlock_add_rule", \
	[446]="landlock_restrict_self", [447]="memfd_secret", [448]="process_mrelease", \
	[449]="futex_waitv", [450]="set_mempolicy_home_node", [451]="cachestat", \
	[452]="fchmodat2", [453]="map_shadow_stack", [454]="futex_wake", [455]="futex_wait", \
	[456]="futex_requeue", [457]="statmount", [458]="listmount", [459]="lsm_get_self_attr", \
	[460]="lsm_set_self_attr", [461]="lsm_list_modules", [462]="mseal", [463]="setxattrat", \
	[464]="getxattrat", [465]="listxattrat", [466]="removexattrat", [467]="open_tree_attr", \
	[468]="file_getattr", [469]="file_setattr", [470]="listns", [471]="rseq_slice_yield", \
	[472]="fchroot",

#define LKET_X86_64_ROLES \
	[0]=0x19, [1]=0x19, [2]=0xa000, [3]=0x1, [4]=0x8000, [5]=0x1, [6]=0x8000, [8]=0x81, \
	[9]=0x4195, [10]=0x10, [11]=0x10, [16]=0x1, [17]=0x119, [18]=0x119, [19]=0x2000001, \
	[20]=0x2000001, [21]=0x8000, [26]=0x3010, [28]=0x10, [32]=0x1, [33]=0x1, [40]=0x400021, \
	[42]=0x1, [43]=0x1, [44]=0x4019, [45]=0x4019, [46]=0x10003001, [47]=0x10003001, \
	[48]=0x1, [49]=0x1, [50]=0x1, [51]=0x1, [52]=0x1, [54]=0x1, [55]=0x1, [59]=0x8000, \
	[72]=0x1, [73]=0x1, [74]=0x1, [75]=0x1, [76]=0x8010, [77]=0x11, [78]=0x19, [80]=0x8000, \
	[81]=0x1, [82]=0x88000, [83]=0x8000, [84]=0x8000, [85]=0x8000, [86]=0x88000, \
	[87]=0x8000, [88]=0x88000, [89]=0x8000, [90]=0x8000, [91]=0x1, [92]=0x8000, [93]=0x1, \
	[94]=0x8000, [132]=0x8000, [133]=0x8000, [137]=0x8000, [138]=0x1, [149]=0x10, \
	[150]=0x10, [155]=0x88000, [161]=0x8000, [163]=0x8000, [165]=0x54000, [166]=0xa000, \
	[167]=0xa000, [168]=0x8000, [187]=0x99, [188]=0x8000, [189]=0x8000, [190]=0x1, \
	[191]=0x8000, [192]=0x8000, [193]=0x1, [194]=0x8000, [195]=0x8000, [196]=0x1, \
	[197]=0x8000, [198]=0x8000, [199]=0x1, [217]=0x19, [221]=0x99, [232]=0x1, [233]=0x1, \
	[235]=0x8000, [254]=0x10001, [257]=0x13001, [258]=0x10001, [259]=0x10001, [260]=0x10001, \
	[261]=0x10001, [262]=0x14001, [263]=0x13001, [264]=0x710001, [265]=0x715001, \
	[266]=0x4c8000, [267]=0x10001, [268]=0x10001, [269]=0x10001, [275]=0x606029, \
	[276]=0x404019, [277]=0x4099, [278]=0x2000001, [280]=0x10001, [281]=0x1, [285]=0x20e1, \
	[288]=0x4001, [292]=0x1, [295]=0x2000101, [296]=0x2000101, [299]=0x1, [303]=0x10001, \
	[306]=0x1, [307]=0x1, [313]=0x1, [316]=0x715001, [322]=0x10001, [326]=0x606029, \
	[327]=0x2006101, [328]=0x2006101, [332]=0x13001, [426]=0x1, [427]=0x1, [437]=0x10001, \
	[439]=0x10001, [441]=0x1, [451]=0x1, [452]=0x10001, [472]=0x1,

#define LKET_X86_64_CLOSE 3
#define LKET_X86_64_FUTEX 202
#define LKET_X86_64_FLOCK 73
#define LKET_X86_64_FCNTL 72
#define LKET_X86_64_POLL 7
#define LKET_X86_64_PPOLL 271
#define LKET_X86_64_IS_EXEC(number) ((number) == 59 || (number) == 322)
#define LKET_X86_64_IS_OPEN(number) ((number) == 2 || (number) == 85 || (number) == 257 || (number) == 437 || (number) == 304)
#define LKET_X86_64_IS_WRITE(number) ((number) == 1 || (number) == 20 || (number) == 44 || (number) == 46 || (number) == 40)
#define LKET_X86_64_IS_ACCEPT(number) ((number) == 43 || (number) == 288)
#define LKET_X86_64_IS_POLL(number) ((number) == 7 || (number) == 271 || (number) == 23 || (number) == 270)
#define LKET_X86_64_IS_EPOLL(number) ((number) == 232 || (number) == 281 || (number) == 441)

#define LKET_I386_NAMES \
	[0]="restart_syscall", [1]="exit", [2]="fork", [3]="read", [4]="write", [5]="open", \
	[6]="close", [7]="waitpid", [8]="creat", [9]="link", [10]="unlink", [11]="execve", \
	[12]="chdir", [13]="time", [14]="mknod", [15]="chmod", [16]="lchown", [17]="break", \
	[18]="oldstat", [19]="lseek", [20]="getpid", [21]="mount", [22]="umount", [23]="setuid", \
	[24]="getuid", [25]="stime", [26]="ptrace", [27]="alarm", [28]="oldfstat", [29]="pause", \
	[30]="utime", [31]="stty", [32]="gtty", [33]="access", [34]="nice", [35]="ftime", \
	[36]="sync", [37]="kill", [38]="rename", [39]="mkdir", [40]="rmdir", [41]="dup", \
	[42]="pipe", [43]="times", [44]="prof", [45]="brk", [46]="setgid", [47]="getgid", \
	[48]="signal", [49]="geteuid", [50]="getegid", [51]="acct", [52]="umount2", [53]="lock", \
	[54]="ioctl", [55]="fcntl", [56]="mpx", [57]="setpgid", [58]="ulimit", \
	[59]="oldolduname", [60]="umask", [61]="chroot", [62]="ustat", [63]="dup2", \
	[64]="getppid", [65]="getpgrp", [66]="setsid", [67]="sigaction", [68]="sgetmask", \
	[69]="ssetmask", [70]="setreuid", [71]="setregid", [72]="sigsuspend", [73]="sigpending", \
	[74]="sethostname", [75]="setrlimit", [76]="getrlimit", [77]="getrusage", \
	[78]="gettimeofday", [79]="settimeofday", [80]="getgroups", [81]="setgroups", \
	[82]="select", [83]="symlink", [84]="oldlstat", [85]="readlink", [86]="uselib", \
	[87]="swapon", [88]="reboot", [89]="readdir", [90]="mmap", [91]="munmap", \
	[92]="truncate", [93]="ftruncate", [94]="fchmod", [95]="fchown", [96]="getpriority", \
	[97]="setpriority", [98]="profil", [99]="statfs", [100]="fstatfs", [101]="ioperm", \
	[102]="socketcall", [103]="syslog", [104]="setitimer", [105]="getitimer", [106]="stat", \
	[107]="lstat", [108]="fstat", [109]="olduname", [110]="iopl", [111]="vhangup", \
	[112]="idle", [113]="vm86old", [114]="wait4", [115]="swapoff", [116]="sysinfo", \
	[117]="ipc", [118]="fsync", [119]="sigreturn", [120]="clone", [121]="setdomainname", \
	[122]="uname", [123]="modify_ldt", [124]="adjtimex", [125]="mprotect", \
	[126]="sigprocmask", [127]="create_module", [128]="init_module", [129]="delete_module", \
	[130]="get_kernel_syms", [131]="quotactl", [132]="getpgid", [133]="fchdir", \
	[134]="bdflush", [135]="sysfs", [136]="personality", [137]="afs_syscall", \
	[138]="setfsuid", [139]="setfsgid", [140]="_llseek", [141]="getdents", \
	[142]="_newselect", [143]="flock", [144]="msync", [145]="readv", [146]="writev", \
	[147]="getsid", [148]="fdatasync", [149]="_sysctl", [150]="mlock", [151]="munlock", \
	[152]="mlockall", [153]="munlockall", [154]="sched_setparam", [155]="sched_getparam", \
	[156]="sched_setscheduler", [157]="sched_getscheduler", [158]="sched_yield", \
	[159]="sched_get_priority_max", [160]="sched_get_priority_min", \
	[161]="sched_rr_get_interval", [162]="nanosleep", [163]="mremap", [164]="setresuid", \
	[165]="getresuid", [166]="vm86", [167]="query_module", [168]="poll", [169]="nfsservctl", \
	[170]="setresgid", [171]="getresgid", [172]="prctl", [173]="rt_sigreturn", \
	[174]="rt_sigaction", [175]="rt_sigprocmask", [176]="rt_sigpending", \
	[177]="rt_sigtimedwait", [178]="rt_sigqueueinfo", [179]="rt_sigsuspend", \
	[180]="pread64", [181]="pwrite64", [182]="chown", [183]="getcwd", [184]="capget", \
	[185]="capset", [186]="sigaltstack", [187]="sendfile", [188]="getpmsg", [189]="putpmsg", \
	[190]="vfork", [191]="ugetrlimit", [192]="mmap2", [193]="truncate64", \
	[194]="ftruncate64", [195]="stat64", [196]="lstat64", [197]="fstat64", [198]="lchown32", \
	[199]="getuid32", [200]="getgid32", [201]="geteuid32", [202]="getegid32", \
	[203]="setreuid32", [204]="setregid32", [205]="getgroups32", [206]="setgroups32", \
	[207]="fchown32", [208]="setresuid32", [209]="getresuid32", [210]="setresgid32", \
	[211]="getresgid32", [212]="chown32", [213]="setuid32", [214]="setgid32", \
	[215]="setfsuid32", [216]="setfsgid32", [217]="pivot_root", [218]="mincore", \
	[219]="madvise", [220]="getdents64", [221]="fcntl64", [224]="gettid", [225]="readahead", \
	[226]="setxattr", [227]="lsetxattr", [228]="fsetxattr", [229]="getxattr", \
	[230]="lgetxattr", [231]="fgetxattr", [232]="listxattr", [233]="llistxattr", \
	[234]="flistxattr", [235]="removexattr", [236]="lremovexattr", [237]="fremovexattr", \
	[238]="tkill", [239]="sendfile64", [240]="futex", [241]="sched_setaffinity", \
	[242]="sched_getaffinity", [243]="set_thread_area", [244]="get_thread_area", \
	[245]="io_setup", [246]="io_destroy", [247]="io_getevents", [248]="io_submit", \
	[249]="io_cancel", [250]="fadvise64", [252]="exit_group", [253]="lookup_dcookie", \
	[254]="epoll_create", [255]="epoll_ctl", [256]="epoll_wait", [257]="remap_file_pages", \
	[258]="set_tid_address", [259]="timer_create", [260]="timer_settime", \
	[261]="timer_gettime", [262]="timer_getoverrun", [263]="timer_delete", \
	[264]="clock_settime", [265]="clock_gettime", [266]="clock_getres", \
	[267]="clock_nanosleep", [268]="statfs64", [269]="fstatfs64", [270]="tgkill", \
	[271]="utimes", [272]="fadvise64_64", [273]="vserver", [274]="mbind", \
	[275]="get_mempolicy", [276]="set_mempolicy", [277]="mq_open", [278]="mq_unlink", \
	[279]="mq_timedsend", [280]="mq_timedreceive", [281]="mq_notify", [282]="mq_getsetattr", \
	[283]="kexec_load", [284]="waitid", [286]="add_key", [287]="request_key", \
	[288]="keyctl", [289]="ioprio_set", [290]="ioprio_get", [291]="inotify_init", \
	[292]="inotify_add_watch", [293]="inotify_rm_watch", [294]="migrate_pages", \
	[295]="openat", [296]="mkdirat", [297]="mknodat", [298]="fchownat", [299]="futimesat", \
	[300]="fstatat64", [301]="unlinkat", [302]="renameat", [303]="linkat", \
	[304]="symlinkat", [305]="readlinkat", [306]="fchmodat", [307]="faccessat", \
	[308]="pselect6", [309]="ppoll", [310]="unshare", [311]="set_robust_list", \
	[312]="get_robust_list", [313]="splice", [314]="sync_file_range", [315]="tee", \
	[316]="vmsplice", [317]="move_pages", [318]="getcpu", [319]="epoll_pwait", \
	[320]="utimensat", [321]="signalfd", [322]="timerfd_create", [323]="eventfd", \
	[324]="fallocate", [325]="timerfd_settime", [326]="timerfd_gettime", [327]="signalfd4", \
	[328]="eventfd2", [329]="epoll_create1", [330]="dup3", [331]="pipe2", \
	[332]="inotify_init1", [333]="preadv", [334]="pwritev", [335]="rt_tgsigqueueinfo", \
	[336]="perf_event_open", [337]="recvmmsg", [338]="fanotify_init", [339]="fanotify_mark", \
	[340]="prlimit64", [341]="name_to_handle_at", [342]="open_by_handle_at", \
	[343]="clock_adjtime", [344]="syncfs", [345]="sendmmsg", [346]="setns", \
	[347]="process_vm_readv", [348]="process_vm_writev", [349]="kcmp", [350]="finit_module", \
	[351]="sched_setattr", [352]="sched_getattr", [353]="renameat2", [354]="seccomp", \
	[355]="getrandom", [356]="memfd_create", [357]="bpf", [358]="execveat", [359]="socket", \
	[360]="socketpair", [361]="bind", [362]="connect", [363]="listen", [364]="accept4", \
	[365]="getsockopt", [366]="setsockopt", [367]="getsockname", [368]="getpeername", \
	[369]="sendto", [370]="sendmsg", [371]="recvfrom", [372]="recvmsg", [373]="shutdown", \
	[374]="userfaultfd", [375]="membarrier", [376]="mlock2", [377]="copy_file_range", \
	[378]="preadv2", [379]="pwritev2", [380]="pkey_mprotect", [381]="pkey_alloc", \
	[382]="pkey_free", [383]="statx", [384]="arch_prctl", [385]="io_pgetevents", \
	[386]="rseq", [393]="semget", [394]="semctl", [395]="shmget", [396]="shmctl", \
	[397]="shmat", [398]="shmdt", [399]="msgget", [400]="msgsnd", [401]="msgrcv", \
	[402]="msgctl", [403]="clock_gettime64", [404]="clock_settime64", \
	[405]="clock_adjtime64", [406]="clock_getres_time64", [407]="clock_nanosleep_time64", \
	[408]="timer_gettime64", [409]="timer_settime64", [410]="timerfd_gettime64", \
	[411]="timerfd_settime64", [412]="utimensat_time64", [413]="pselect6_time64", \
	[414]="ppoll_time64", [416]="io_pgetevents_time64", [417]="recvmmsg_time64", \
	[418]="mq_timedsend_time64", [419]="mq_timedreceive_time64", [420]="semtimedop_time64", \
	[421]="rt_sigtimedwait_time64", [422]="futex_time64", \
	[423]="sched_rr_get_interval_time64", [424]="pidfd_send_signal", [425]="io_uring_setup", \
	[426]="io_uring_enter", [427]="io_uring_register", [428]="open_tree", \
	[429]="move_mount", [430]="fsopen", [431]="fsconfig", [432]="fsmount", [433]="fspick", \
	[434]="pidfd_open", [435]="clone3", [436]="close_range", [437]="openat2", \
	[438]="pidfd_getfd", [439]="faccessat2", [440]="process_madvise", [441]="epoll_pwait2", \
	[442]="mount_setattr", [443]="quotactl_fd", [444]="landlock_create_ruleset", \
	[445]="landlock_add_rule", [446]="landlock_restrict_self", [447]="memfd_secret", \
	[448]="process_mrelease", [449]="futex_waitv", [450]="set_mempolicy_home_node", \
	[451]="cachestat", [452]="fchmodat2", [453]="map_shadow_stack", [454]="futex_wake", \
	[455]="futex_wait", [456]="futex_requeue", [457]="statmount", [458]="listmount", \
	[459]="lsm_get_self_attr", [460]="lsm_set_self_attr", [461]="lsm_list_modules", \
	[462]="mseal", [463]="setxattrat", [464]="getxattrat", [465]="listxattrat", \
	[466]="removexattrat", [467]="open_tree_attr", [468]="file_getattr", \
	[469]="file_setattr", [470]="listns", [471]="rseq_slice_yield", [472]="fchroot",

#define LKET_I386_ROLES \
	[3]=0x19, [4]=0x19, [5]=0xa000, [6]=0x1, [8]=0x8000, [9]=0x88000, [10]=0x8000, \
	[11]=0x8000, [12]=0x8000, [14]=0x8000, [15]=0x8000, [16]=0x8000, [19]=0x81, \
	[21]=0x54000, [30]=0x8000, [33]=0x8000, [38]=0x88000, [39]=0x8000, [40]=0x8000, \
	[41]=0x1, [51]=0x8000, [52]=0xa000, [54]=0x1, [55]=0x1, [61]=0x8000, [63]=0x1, \
	[83]=0x88000, [85]=0x8000, [87]=0xa000, [91]=0x10, [92]=0x8010, [93]=0x11, [94]=0x1, \
	[95]=0x1, [99]=0x8000, [100]=0x1, [106]=0x8000, [107]=0x8000, [108]=0x1, [115]=0x8000, \
	[118]=0x1, [125]=0x10, [133]=0x1, [140]=0x4c1, [141]=0x19, [143]=0x1, [144]=0x3010, \
	[145]=0x2000001, [146]=0x2000001, [148]=0x1, [150]=0x10, [151]=0x10, [180]=0xb19, \
	[181]=0xb19, [182]=0x8000, [187]=0x400021, [192]=0x4015, [193]=0x8000, [194]=0x1, \
	[195]=0x8000, [196]=0x8000, [197]=0x1, [198]=0x8000, [207]=0x1, [212]=0x8000, \
	[217]=0x88000, [219]=0x10, [220]=0x19, [221]=0x1, [225]=0x6a1, [226]=0x8000, \
	[227]=0x8000, [228]=0x1, [229]=0x8000, [230]=0x8000, [231]=0x1, [232]=0x8000, \
	[233]=0x8000, [234]=0x1, [235]=0x8000, [236]=0x8000, [237]=0x1, [239]=0x400021, \
	[250]=0x6a1, [255]=0x1, [256]=0x1, [268]=0x8000, [269]=0x1, [271]=0x8000, [272]=0x681, \
	[292]=0x10001, [295]=0x13001, [296]=0x10001, [297]=0x10001, [298]=0x10001, \
	[299]=0x10001, [300]=0x14001, [301]=0x13001, [302]=0x710001, [303]=0x715001, \
	[304]=0x4c8000, [305]=0x10001, [306]=0x10001, [307]=0x10001, [313]=0x606029, \
	[314]=0x6681, [315]=0x404019, [316]=0x2000001, [319]=0x1, [320]=0x10001, [324]=0x28c1, \
	[330]=0x1, [333]=0x2000b01, [334]=0x2000b01, [337]=0x1, [341]=0x10001, [344]=0x1, \
	[345]=0x1, [350]=0x1, [353]=0x715001, [358]=0x10001, [361]=0x1, [362]=0x1, [363]=0x1, \
	[364]=0x4001, [365]=0x1, [366]=0x1, [367]=0x1, [368]=0x1, [369]=0x4019, \
	[370]=0x10003001, [371]=0x4019, [372]=0x10003001, [373]=0x1, [377]=0x606029, \
	[378]=0x2006b01, [379]=0x2006b01, [383]=0x13001, [426]=0x1, [427]=0x1, [437]=0x10001, \
	[439]=0x10001, [441]=0x1, [451]=0x1, [452]=0x10001, [472]=0x1,

#define LKET_I386_CLOSE 6
#define LKET_I386_FUTEX 240
#define LKET_I386_FLOCK 143
#define LKET_I386_FCNTL 55
#define LKET_I386_POLL 168
#define LKET_I386_PPOLL 309
#define LKET_I386_IS_EXEC(number) ((number) == 11 || (number) == 358)
#define LKET_I386_IS_OPEN(number) ((number) == 5 || (number) == 8 || (number) == 295 || (number) == 437 || (number) == 342)
#define LKET_I386_IS_WRITE(number) ((number) == 4 || (number) == 146 || (number) == 369 || (number) == 370 || (number) == 187)
#define LKET_I386_IS_ACCEPT(number) ((number) == 364)
#define LKET_I386_IS_POLL(number) ((number) == 168 || (number) == 309 || (number) == 82 || (number) == 308)
#define LKET_I386_IS_EPOLL(number) ((number) == 256 || (number) == 319 || (number) == 441)

#define LKET_ARM64_NAMES \
	[0]="io_setup", [1]="io_destroy", [2]="io_submit", [3]="io_cancel", [4]="io_getevents", \
	[5]="setxattr", [6]="lsetxattr", [7]="fsetxattr", [8]="getxattr", [9]="lgetxattr", \
	[10]="fgetxattr", [11]="listxattr", [12]="llistxattr", [13]="flistxattr", \
	[14]="removexattr", [15]="lremovexattr", [16]="fremovexattr", [17]="getcwd", \
	[18]="lookup_dcookie", [19]="eventfd2", [20]="epoll_create1", [21]="epoll_ctl", \
	[22]="epoll_pwait", [23]="dup", [24]="dup3", [25]="fcntl", [26]="inotify_init1", \
	[27]="inotify_add_watch", [28]="inotify_rm_watch", [29]="ioctl", [30]="ioprio_set", \
	[31]="ioprio_get", [32]="flock", [33]="mknodat", [34]="mkdirat", [35]="unlinkat", \
	[36]="symlinkat", [37]="linkat", [38]="renameat", [39]="umount2", [40]="mount", \
	[41]="pivot_root", [42]="nfsservctl", [43]="statfs", [44]="fstatfs", [45]="truncate", \
	[46]="ftruncate", [47]="fallocate", [48]="faccessat", [49]="chdir", [50]="fchdir", \
	[51]="chroot", [52]="fchmod", [53]="fchmodat", [54]="fchownat", [55]="fchown", \
	[56]="openat", [57]="close", [58]="vhangup", [59]="pipe2", [60]="quotactl", \
	[61]="getdents64", [62]="lseek", [63]="read", [64]="write", [65]="readv", [66]="writev", \
	[67]="pread64", [68]="pwrite64", [69]="preadv", [70]="pwritev", [71]="sendfile", \
	[72]="pselect6", [73]="ppoll", [74]="signalfd4", [75]="vmsplice", [76]="splice", \
	[77]="tee", [78]="readlinkat", [79]="newfstatat", [80]="fstat", [81]="sync", \
	[82]="fsync", [83]="fdatasync", [84]="sync_file_range", [85]="timerfd_create", \
	[86]="timerfd_settime", [87]="timerfd_gettime", [88]="utimensat", [89]="acct", \
	[90]="capget", [91]="capset", [92]="personality", [93]="exit", [94]="exit_group", \
	[95]="waitid", [96]="set_tid_address", [97]="unshare", [98]="futex", \
	[99]="set_robust_list", [100]="get_robust_list", [101]="nanosleep", [102]="getitimer", \
	[103]="setitimer", [104]="kexec_load", [105]="init_module", [106]="delete_module", \
	[107]="timer_create", [108]="timer_gettime", [109]="timer_getoverrun", \
	[110]="timer_settime", [111]="timer_delete", [112]="clock_settime", \
	[113]="clock_gettime", [114]="clock_getres", [115]="clock_nanosleep", [116]="syslog", \
	[117]="ptrace", [118]="sched_setparam", [119]="sched_setscheduler", \
	[120]="sched_getscheduler", [121]="sched_getparam", [122]="sched_setaffinity", \
	[123]="sched_getaffinity", [124]="sched_yield", [125]="sched_get_priority_max", \
	[126]="sched_get_priority_min", [127]="sched_rr_get_interval", [128]="restart_syscall", \
	[129]="kill", [130]="tkill", [131]="tgkill", [132]="sigaltstack", [133]="rt_sigsuspend", \
	[134]="rt_sigaction", [135]="rt_sigprocmask", [136]="rt_sigpending", \
	[137]="rt_sigtimedwait", [138]="rt_sigqueueinfo", [139]="rt_sigreturn", \
	[140]="setpriority", [141]="getpriority", [142]="reboot", [143]="setregid", \
	[144]="setgid", [145]="setreuid", [146]="setuid", [147]="setresuid", [148]="getresuid", \
	[149]="setresgid", [150]="getresgid", [151]="setfsuid", [152]="setfsgid", [153]="times", \
	[154]="setpgid", [155]="getpgid", [156]="getsid", [157]="setsid", [158]="getgroups", \
	[159]="setgroups", [160]="uname", [161]="sethostname", [162]="setdomainname", \
	[163]="getrlimit", [164]="setrlimit", [165]="getrusage", [166]="umask", [167]="prctl", \
	[168]="getcpu", [169]="gettimeofday", [170]="settimeofday", [171]="adjtimex", \
	[172]="getpid", [173]="getppid", [174]="getuid", [175]="geteuid", [176]="getgid", \
	[177]="getegid", [178]="gettid", [179]="sysinfo", [180]="mq_open", [181]="mq_unlink", \
	[182]="mq_timedsend", [183]="mq_timedreceive", [184]="mq_notify", [185]="mq_getsetattr", \
	[186]="msgget", [187]="msgctl", [188]="msgrcv", [189]="msgsnd", [190]="semget", \
	[191]="semctl", [192]="semtimedop", [193]="semop", [194]="shmget", [195]="shmctl", \
	[196]="shmat", [197]="shmdt", [198]="socket", [199]="socketpair", [200]="bind", \
	[201]="listen", [202]="accept", [203]="connect", [204]="getsockname", \
	[205]="getpeername", [206]="sendto", [207]="recvfrom", [208]="setsockopt", \
	[209]="getsockopt", [210]="shutdown", [211]="sendmsg", [212]="recvmsg", \
	[213]="readahead", [214]="brk", [215]="munmap", [216]="mremap", [217]="add_key", \
	[218]="request_key", [219]="keyctl", [220]="clone", [221]="execve", [222]="mmap", \
	[223]="fadvise64", [224]="swapon", [225]="swapoff", [226]="mprotect", [227]="msync", \
	[228]="mlock", [229]="munlock", [230]="mlockall", [231]="munlockall", [232]="mincore", \
	[233]="madvise", [234]="remap_file_pages", [235]="mbind", [236]="get_mempolicy", \
	[237]="set_mempolicy", [238]="migrate_pages", [239]="move_pages", \
	[240]="rt_tgsigqueueinfo", [241]="perf_event_open", [242]="accept4", [243]="recvmmsg", \
	[260]="wait4", [261]="prlimit64", [262]="fanotify_init", [263]="fanotify_mark", \
	[264]="name_to_handle_at", [265]="open_by_handle_at", [266]="clock_adjtime", \
	[267]="syncfs", [268]="setns", [269]="sendmmsg", [270]="process_vm_readv", \
	[271]="process_vm_writev", [272]="kcmp", [273]="finit_module", [274]="sched_setattr", \
	[275]="sched_getattr", [276]="renameat2", [277]="seccomp", [278]="getrandom", \
	[279]="memfd_create", [280]="bpf", [281]="execveat", [282]="userfaultfd", \
	[283]="membarrier", [284]="mlock2", [285]="copy_file_range", [286]="preadv2", \
	[287]="pwritev2", [288]="pkey_mprotect", [289]="pkey_alloc", [290]="pkey_free", \
	[291]="statx", [292]="io_pgetevents", [293]="rseq", [294]="kexec_file_load", \
	[424]="pidfd_send_signal", [425]="io_uring_setup", [426]="io_uring_enter", \
	[427]="io_uring_register", [428]="open_tree", [429]="move_mount", [430]="fsopen", \
	[431]="fsconfig", [432]="fsmount", [433]="fspick", [434]="pidfd_open", [435]="clone3", \
	[436]="close_range", [437]="openat2", [438]="pidfd_getfd", [439]="faccessat2", \
	[440]="process_madvise", [441]="epoll_pwait2", [442]="mount_setattr", \
	[443]="quotactl_fd", [444]="landlock_create_ruleset", [445]="landlock_add_rule", \
	[446]="landlock_restrict_self", [447]="memfd_secret", [448]="process_mrelease", \
	[449]="futex_waitv", [450]="set_mempolicy_home_node", [451]="cachestat", \
	[452]="fchmodat2", [453]="map_shadow_stack", [454]="futex_wake", [455]="futex_wait", \
	[456]="futex_requeue", [457]="statmount", [458]="listmount", [459]="lsm_get_self_attr", \
	[460]="lsm_set_self_attr", [461]="lsm_list_modules", [462]="mseal", [463]="setxattrat", \
	[464]="getxattrat", [465]="listxattrat", [466]="removexattrat", [467]="open_tree_attr", \
	[468]="file_getattr", [469]="file_setattr", [470]="listns", [471]="rseq_slice_yield", \
	[472]="fchroot",

#define LKET_ARM64_ROLES \
	[5]=0x8000, [6]=0x8000, [7]=0x1, [8]=0x8000, [9]=0x8000, [10]=0x1, [11]=0x8000, \
	[12]=0x8000, [13]=0x1, [14]=0x8000, [15]=0x8000, [16]=0x1, [21]=0x1, [22]=0x1, [23]=0x1, \
	[24]=0x1, [25]=0x1, [27]=0x10001, [29]=0x1, [32]=0x1, [33]=0x10001, [34]=0x10001, \
	[35]=0x13001, [36]=0x4c8000, [37]=0x715001, [38]=0x710001, [39]=0xa000, [40]=0x54000, \
	[41]=0x88000, [43]=0x8000, [44]=0x1, [45]=0x8010, [46]=0x11, [47]=0x20e1, [48]=0x10001, \
	[49]=0x8000, [50]=0x1, [51]=0x8000, [52]=0x1, [53]=0x10001, [54]=0x10001, [55]=0x1, \
	[56]=0x13001, [57]=0x1, [61]=0x19, [62]=0x81, [63]=0x19, [64]=0x19, [65]=0x2000001, \
	[66]=0x2000001, [67]=0x119, [68]=0x119, [69]=0x2000101, [70]=0x2000101, [71]=0x400021, \
	[75]=0x2000001, [76]=0x606029, [77]=0x404019, [78]=0x10001, [79]=0x14001, [80]=0x1, \
	[82]=0x1, [83]=0x1, [84]=0x4099, [88]=0x10001, [89]=0x8000, [200]=0x1, [201]=0x1, \
	[202]=0x1, [203]=0x1, [204]=0x1, [205]=0x1, [206]=0x4019, [207]=0x4019, [208]=0x1, \
	[209]=0x1, [210]=0x1, [211]=0x10003001, [212]=0x10003001, [213]=0x99, [215]=0x10, \
	[221]=0x8000, [222]=0x4195, [223]=0x99, [224]=0xa000, [225]=0x8000, [226]=0x10, \
	[227]=0x3010, [228]=0x10, [229]=0x10, [233]=0x10, [242]=0x4001, [243]=0x1, \
	[264]=0x10001, [267]=0x1, [269]=0x1, [273]=0x1, [276]=0x715001, [281]=0x10001, \
	[285]=0x606029, [286]=0x2006101, [287]=0x2006101, [291]=0x13001, [426]=0x1, [427]=0x1, \
	[437]=0x10001, [439]=0x10001, [441]=0x1, [451]=0x1, [452]=0x10001, [472]=0x1,

#define LKET_ARM64_CLOSE 57
#define LKET_ARM64_FUTEX 98
#define LKET_ARM64_FLOCK 32
#define LKET_ARM64_FCNTL 25
#define LKET_ARM64_PPOLL 73
#define LKET_ARM64_IS_EXEC(number) ((number) == 221 || (number) == 281)
#define LKET_ARM64_IS_OPEN(number) ((number) == 56 || (number) == 437 || (number) == 265)
#define LKET_ARM64_IS_WRITE(number) ((number) == 64 || (number) == 66 || (number) == 206 || (number) == 211 || (number) == 71)
#define LKET_ARM64_IS_ACCEPT(number) ((number) == 202 || (number) == 242)
#define LKET_ARM64_IS_POLL(number) ((number) == 73 || (number) == 72)
#define LKET_ARM64_IS_EPOLL(number) ((number) == 22 || (number) == 441)

#endif
