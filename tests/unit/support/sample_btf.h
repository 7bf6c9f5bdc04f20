#pragma once

#include <string>

namespace zond {

// BTF for a tiny kernel:
//   enum state { IDLE, BUSY = 5 };   enum other { CLASH = 1 };   enum another { CLASH = 2 };
//   struct inode { unsigned long i_ino; int level : 3; unsigned long mode : 9; enum state state; char tag[8]; };
//   struct file { unsigned long pad; union { struct inode *f_inode; }; const char *name; int counts[4]; };
//   long vfs_read(struct file *file, char *buf, unsigned long count);
//   struct file *open_file(const char *path, int a, int b, int c, int d, int e, long seventh, ...);
std::string sample_kernel_btf();

// And for a module of it:  int module_open(struct file *file);
std::string sample_module_btf();

}  // namespace zond
