// A module with debug information. Reading /proc/zond_sample runs sample_scale() once, with known values.
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

struct sample_job {
  const char* name;
  int amount;
};

int sample_base = 100;

__attribute__((noipa)) static int sample_scale(struct seq_file* file, const struct sample_job* job, int factor) {
  const int scaled = job->amount * factor;
  seq_printf(file, "%d\n", scaled);
  seq_printf(file, "%d\n", scaled + sample_base);  // SCALE_LINE
  return scaled;
}

static int sample_show(struct seq_file* file, void* unused) {
  const struct sample_job job = {"resize", 7};
  return sample_scale(file, &job, -6) == -42 ? 0 : -EINVAL;
}

static int __init sample_start(void) {
  return proc_create_single("zond_sample", 0444, NULL, sample_show) ? 0 : -ENOMEM;
}

static void __exit sample_stop(void) { remove_proc_entry("zond_sample", NULL); }

module_init(sample_start);
module_exit(sample_stop);
MODULE_DESCRIPTION("Known values for zond's tests");
MODULE_LICENSE("Dual MIT/GPL");
