#include "unit/support/sample_btf.h"

#include <bpf/btf.h>

#include <memory>

namespace zond {
namespace {

using OwnedBtf = std::unique_ptr<btf, decltype(&btf__free)>;

std::string bytes_of_btf(const OwnedBtf& types) {
  uint32_t size = 0;
  const void* data = btf__raw_data(types.get(), &size);
  return {static_cast<const char*>(data), size};
}

OwnedBtf build_kernel_btf() {
  btf* b = btf__new_empty();
  const int integer = btf__add_int(b, "int", 4, BTF_INT_SIGNED);
  const int signed_long = btf__add_int(b, "long", 8, BTF_INT_SIGNED);
  const int unsigned_long = btf__add_int(b, "unsigned long", 8, 0);
  const int character = btf__add_int(b, "char", 1, 0);
  const int text = btf__add_ptr(b, btf__add_const(b, character));
  const int buffer = btf__add_ptr(b, character);
  const int tag = btf__add_array(b, integer, character, 8);
  const int counts = btf__add_array(b, integer, integer, 4);

  const int state = btf__add_enum(b, "state", 4);
  btf__add_enum_value(b, "IDLE", 0);
  btf__add_enum_value(b, "BUSY", 5);
  btf__add_enum(b, "other", 4);
  btf__add_enum_value(b, "CLASH", 1);
  btf__add_enum(b, "another", 4);
  btf__add_enum_value(b, "CLASH", 2);

  btf__add_struct(b, "inode", 24);
  btf__add_field(b, "i_ino", unsigned_long, 0, 0);
  btf__add_field(b, "level", integer, 64, 3);
  btf__add_field(b, "mode", unsigned_long, 67, 9);
  btf__add_field(b, "state", state, 96, 0);
  btf__add_field(b, "tag", tag, 128, 0);
  const int inode_pointer = btf__add_ptr(b, btf__add_fwd(b, "inode", BTF_FWD_STRUCT));
  const int anonymous = btf__add_union(b, nullptr, 8);
  btf__add_field(b, "f_inode", inode_pointer, 0, 0);
  const int file = btf__add_struct(b, "file", 40);
  btf__add_field(b, "pad", unsigned_long, 0, 0);
  btf__add_field(b, nullptr, anonymous, 64, 0);
  btf__add_field(b, "name", text, 128, 0);
  btf__add_field(b, "counts", counts, 192, 0);
  const int file_pointer = btf__add_ptr(b, file);

  const int read = btf__add_func_proto(b, signed_long);
  btf__add_func_param(b, "file", file_pointer);
  btf__add_func_param(b, "buf", buffer);
  btf__add_func_param(b, "count", unsigned_long);
  btf__add_func(b, "vfs_read", BTF_FUNC_GLOBAL, read);

  const int open = btf__add_func_proto(b, file_pointer);
  btf__add_func_param(b, "path", text);
  for (const char* name : {"a", "b", "c", "d", "e"}) btf__add_func_param(b, name, integer);
  btf__add_func_param(b, "seventh", signed_long);
  btf__add_func_param(b, nullptr, 0);
  btf__add_func(b, "open_file", BTF_FUNC_GLOBAL, open);
  return {b, btf__free};
}

}  // namespace

std::string sample_kernel_btf() { return bytes_of_btf(build_kernel_btf()); }

std::string sample_module_btf() {
  const OwnedBtf kernel = build_kernel_btf();
  const OwnedBtf module(btf__new_empty_split(kernel.get()), btf__free);
  btf* b = module.get();
  const int file_pointer = btf__add_ptr(b, btf__find_by_name_kind(b, "file", BTF_KIND_STRUCT));
  const int open = btf__add_func_proto(b, btf__find_by_name(b, "int"));
  btf__add_func_param(b, "file", file_pointer);
  btf__add_func(b, "module_open", BTF_FUNC_GLOBAL, open);
  return bytes_of_btf(module);
}

}  // namespace zond
