// SPDX-License-Identifier: GPL-2.0-or-later
/* A CPU frequency driver that changes nothing, because QEMU's CPUs have none. */
#include <linux/cpufreq.h>
#include <linux/module.h>

static struct cpufreq_frequency_table frequencies[] = {
	{ .frequency = 1000000 },
	{ .frequency = 2345000 },
	{ .frequency = CPUFREQ_TABLE_END },
};

static int init_policy(struct cpufreq_policy *policy)
{
	policy->freq_table = frequencies;
	policy->cur = frequencies[0].frequency;
	return 0;
}

static int set_frequency(struct cpufreq_policy *policy, unsigned int index)
{
	return 0;
}

static struct cpufreq_driver fake = {
	.name = "lket",
	.init = init_policy,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = set_frequency,
};

module_driver(fake, cpufreq_register_driver, cpufreq_unregister_driver);
MODULE_DESCRIPTION("Test driver for LKET");
MODULE_LICENSE("GPL");
