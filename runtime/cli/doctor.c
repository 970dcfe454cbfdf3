/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lket doctor: what works on this machine, and how to fix what does not. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/bpf_support.h"
#include "cli/commands.h"
#include "cli/release_option.h"
#include "cli/systemtap/faults.h"
#include "common/files.h"

/* `advice` is NULL if all is well. Returns whether it is. */
__attribute__((format(printf, 2, 3))) static bool finding(const char *advice, const char *format,
							  ...)
{
	va_list arguments;

	printf("  %-5s", advice ? "NO" : "ok");
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf(advice ? "\n       -> %s\n" : "\n", advice);
	return !advice;
}

static bool check_program(const char *name, const char *package)
{
	AUTO_FREE char *path = find_program(name);
	AUTO_FREE char *advice = xasprintf("apt-get install %s", package);

	return path ? finding(NULL, "%s is %s", name, path)
		    : finding(advice, "%s is not installed", name);
}

static bool check_headers(const struct systemtap *systemtap)
{
	AUTO_FREE char *advice = xasprintf("apt-get install linux-headers-%s", systemtap->release);

	if (!systemtap->headers)
		return finding(advice, "there are no headers for kernel %s", systemtap->release);
	AUTO_FREE char *config = xasprintf("%s/.config", systemtap->build);
	bool works = finding(NULL, "the kernel's headers are in %s", systemtap->headers);
	static const char *const needed[] = { "MODULES", "TRACEPOINTS", "RELAY" };

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		AUTO_FREE char *line = xasprintf("\nCONFIG_%s=y", needed[i]);

		if (!file_contains(config, line))
			works = finding("boot a kernel that has it, or use `lket record`",
					"the kernel is built without CONFIG_%s", needed[i]);
	}
	return works;
}

static bool check_runtime(const struct systemtap *systemtap)
{
	/* They come together, and what staprun -V prints never reaches a pipe. */
	FILE *stap = popen("stap -V 2>&1", "r"); /* NOLINT(cert-env33-c): a fixed command */
	char version[256] = "";

	if (stap) {
		version[fread(version, 1, sizeof(version) - 1, stap)] = '\0';
		pclose(stap);
	}
	struct faults faults = faults_find(systemtap, version);

	vector_for_each(fault, &faults.present)
		printf("  note %s%s\n       -> %s\n",
		       fault->advice ? "" : "plain stap does not work with this kernel: ",
		       fault->description,
		       fault->advice ? fault->advice
				     : "use `lket stap`, or first run: eval \"$(lket env)\"");
	faults_free(&faults);
	return systemtap->runtime ||
	       (systemtap->stap && finding("unset SYSTEMTAP_RUNTIME, or install stap again",
					   "SystemTap's runtime is not where stap looks"));
}

/* stap needs only the names, from the first System.map that it can read. Debian's is a stub. */
static void check_function_names(const struct systemtap *systemtap)
{
	static const char in_debug[] = "/usr/lib/debug/boot/System.map-"; /* from Debian 13 */
	AUTO_FREE char *define = read_line("%s/include/generated/utsrelease.h", systemtap->build);
	char release[128] = "";

	if (!define || sscanf(define, "#define UTS_RELEASE \"%127[^\"]", release) != 1)
		snprintf(release, sizeof(release), "%s", systemtap->release);
	AUTO_FREE char *first = systemtap->stap && file_contains(systemtap->stap, in_debug)
					? xasprintf("%s%s", in_debug, release)
					: xasprintf("%s/System.map", systemtap->build);
	AUTO_FREE char *second = xasprintf("/boot/System.map-%s", release);

	if (file_contains(access(first, R_OK) ? second : first, " vfs_read\n"))
		finding(NULL, "stap has the names of the kernel's functions, for kprobe.function");
	else
		printf("  note kprobe.function finds no function, because stap has no System.map\n"
		       "       -> while that kernel runs: sed 's/^[0-9a-f]*/0/' /proc/kallsyms | "
		       "sudo install -Dm644 /dev/stdin %s\n",
		       first);
}

static bool check_loading(void)
{
	static const char instead[] = "use `lket record`, which needs no module";
	AUTO_FREE char *disabled = read_line("/proc/sys/kernel/modules_disabled");
	AUTO_FREE char *signatures = read_line("/sys/module/module/parameters/sig_enforce");
	AUTO_FREE char *lockdown = read_line("/sys/kernel/security/lockdown");

	if (!disabled)
		return finding(instead, "this kernel is built without modules");
	if (*disabled == '1')
		return finding(instead, "module loading is switched off until the next boot");
	if ((signatures && *signatures == 'Y') || (lockdown && !strstr(lockdown, "[none]")))
		return finding("use `lket record`, or sign the module with an enrolled key",
			       "this kernel loads only signed modules (Secure Boot or lockdown)");
	finding(NULL, "this kernel loads modules");
	return finding(geteuid() ? "run it with sudo" : NULL, "you are %sroot",
		       geteuid() ? "not " : "");
}

static bool check_tapset(const char *release)
{
	struct systemtap systemtap;

	systemtap_find(&systemtap, release, NULL);
	printf("The tapset (lket stap), for kernel %s\n", systemtap.release);
	bool works = systemtap.tapset ? finding(NULL, "the tapset is in %s", systemtap.tapset)
				      : finding("install LKET again", "the tapset is missing");

	works &= check_program("stap", "systemtap");
	works &= check_program("gcc", "gcc");
	works &= check_program("make", "make");
	works &= check_headers(&systemtap);
	works &= check_runtime(&systemtap);
	if (systemtap.headers)
		check_function_names(&systemtap);
	if (!release)
		works &= check_loading();
	printf("  => %s\n", !works ? "cannot be used here" : release ? "compiles here" : "ready");
	systemtap_free(&systemtap);
	return works;
}

static bool check_bpf(void)
{
	char *lacks[CATALOG_SIZE] = { 0 };
	struct error error = { 0 };
	bool refused[CATALOG_SIZE] = { 0 }, is_whole = true;
	bool works = bpf_try_loading(refused, &error) && bpf_find_lacks(lacks, false, &error);

	printf("BPF (lket record)\n");
	for (size_t i = 0; works && i < CATALOG_SIZE; i++)
		if (refused[i])
			is_whole = finding("LKET_DEBUG=1 shows why; the other events are recorded",
					   "the kernel refuses the program of %s", catalog[i].name);
	if (is_whole)
		finding(works ? NULL : error.text, "the kernel %s",
			works ? "loads the programs, wherever it has their hooks"
			      : "cannot be given the programs");
	for (size_t i = 0; i < CATALOG_SIZE; i++) {
		if (lacks[i])
			printf("  note %s is %s\n", catalog[i].name, lacks[i]);
		free(lacks[i]);
	}
	printf("  => %s\n\n", !works	 ? "cannot be used here"
			      : is_whole ? "ready"
					 : "works only in part");
	return works && is_whole;
}

int doctor_command(int count, char **arguments)
{
	const char *release;
	int status;

	if (!parse_release_option(count, arguments,
				  "Say what works on this machine, and how to fix what does not. "
				  "The exit status is 1 if "
				  "neither recorder works in full.",
				  &release, &status))
		return status;
	bool works = !release && check_bpf();

	return !(check_tapset(release) || works);
}
