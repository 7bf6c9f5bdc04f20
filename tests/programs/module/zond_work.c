// Reading /proc/zond_work queues two work items on one worker, each of which takes 20 ms, and waits for both.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/workqueue.h>

__attribute__((noipa)) static void first_work(struct work_struct* work) { msleep(20); }
__attribute__((noipa)) static void second_work(struct work_struct* work) { msleep(20); }

static DECLARE_WORK(first, first_work);
static DECLARE_WORK(second, second_work);
static struct workqueue_struct* queue;

static int work_show(struct seq_file* file, void* unused) {
  preempt_disable();
  queue_work(queue, &first);
  queue_work(queue, &second);
  preempt_enable();
  flush_workqueue(queue);
  return 0;
}

static int __init work_start(void) {
  queue = alloc_ordered_workqueue("zond_work", 0);
  return queue && proc_create_single("zond_work", 0444, NULL, work_show) ? 0 : -ENOMEM;
}

static void __exit work_stop(void) {
  remove_proc_entry("zond_work", NULL);
  destroy_workqueue(queue);
}

module_init(work_start);
module_exit(work_stop);
MODULE_DESCRIPTION("Work of a known length for zond's tests");
MODULE_LICENSE("Dual MIT/GPL");
