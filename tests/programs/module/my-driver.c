// A character device, /dev/mydriver, whose functions say what they do through trace_printk.
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

static int mydriver_open(struct inode* inode, struct file* file) {
  trace_printk("opened\n");
  return 0;
}

static ssize_t mydriver_read(struct file* file, char __user* buffer, size_t size, loff_t* position) {
  trace_printk("asked for %zu bytes\n", size);
  return 0;
}

static ssize_t mydriver_write(struct file* file, const char __user* buffer, size_t size, loff_t* position) {
  trace_printk("%s %zu bytes\n", "given", size);
  return size;
}

static int mydriver_release(struct inode* inode, struct file* file) {
  trace_printk("released\n");
  return 0;
}

static const struct file_operations operations = {.owner = THIS_MODULE,
                                                  .open = mydriver_open,
                                                  .read = mydriver_read,
                                                  .write = mydriver_write,
                                                  .release = mydriver_release};

static struct miscdevice device = {.minor = MISC_DYNAMIC_MINOR, .name = "mydriver", .fops = &operations};

static int __init mydriver_init(void) {
  trace_printk("loading\n");
  return misc_register(&device);
}

static void __exit mydriver_exit(void) { misc_deregister(&device); }

module_init(mydriver_init);
module_exit(mydriver_exit);
MODULE_DESCRIPTION("A device for zond's tests");
MODULE_LICENSE("Dual MIT/GPL");
