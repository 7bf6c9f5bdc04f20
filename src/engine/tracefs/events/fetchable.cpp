#include "engine/tracefs/events/fetchable.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/strings.h"
#include "decode/forms/paths.h"
#include "engine/kernel_structs.h"
#include "engine/tracefs/events/descriptors.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/state.h"
#include "resolve/site_values.h"
#include "symbols/architecture.h"
#include "target/sources.h"

namespace zond {
namespace {

using Arguments = std::vector<FetchArgument>;

// A probe has no loops, so it fetches a fixed chain of dentries and mounts, as far as one argument can reach.
class PathChain {
 public:
  PathChain(const Btf& btf, Arguments& arguments) : structs_(btf), arguments_(arguments) {}

  void fill_in(ProbeValue& value, const FetchArgument& argument) {
    Operand base = argument.operand;
    int64_t offset = base.loads.back().offset + (argument.type == kFileType ? at("file", "f_path") : 0);
    base.loads.pop_back();
    const bool has_mount = argument.type != kDentryType;
    // A dentry may be at an offset from the pointer, which only the first load can add.
    Operand dentry = has_mount ? base.load(offset + at("path", "dentry")) : base;
    Operand mount = has_mount ? base.load(offset + at("path", "mnt")) : Operand();
    if (!has_mount && offset != 0) return;
    add(value, dentry.load(at("dentry", "d_sb")).load(at("super_block", "s_magic")));
    add(value, dentry.load(at("dentry", "d_inode")).load(at("inode", "i_ino")));
    offset = -(value.style.addend = at("mount", "mnt"));
    for (const uint32_t dentries : file_path::kDentriesByMount) {
      add(value, mount);
      add(value, has_mount && dentries > 0 ? mount.load(offset + at("mount", "mnt.mnt_root")) : Operand());
      for (uint32_t i = 0; i < dentries; ++i, dentry = dentry.load(at("dentry", "d_parent"))) {
        add(value, dentry);
        add(value, dentry.load(at("dentry", "d_name.name")).load(0), "string");
      }
      if (!has_mount) return;
      dentry = mount.load(offset + at("mount", "mnt_mountpoint"));
      mount = mount.load(std::exchange(offset, 0) + at("mount", "mnt_parent"));
    }
  }

 private:
  int64_t at(std::string_view record, std::string_view path) const {
    if (const auto offset = structs_.find(record, path)) return *offset;
    throw Error(fmt::format("this kernel's struct {} has no {}, so zond cannot find paths", record, path));
  }

  void add(ProbeValue& value, const Operand& operand, const std::string& type = {}) {
    constexpr size_t kMostLoads = 8;  // as of Linux 7.3
    const bool fits =
        operand.loads.size() <= kMostLoads && definition_of({"", operand, type}).size() <= kLongestKernelName;
    value.form.parts.push_back(fits ? helper_field(arguments_, operand, type) : "");
  }

  KernelStructs structs_;
  Arguments& arguments_;
};

void fetch_nothing(FetchArgument& argument) {
  argument.operand = {};
  if (argument.value) argument.value->field.clear();
}

void expand_paths(const Selecting& selecting, const Site& site, Arguments& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const FetchArgument argument = arguments[i];
    if (!argument.value || !is_path_type(argument.type)) continue;
    fetch_nothing(arguments[i]);
    if (argument.type == kDescriptorType) {
      if (add_file_event(selecting, site, argument)) {
        arguments[i].value->field = kAppendedField;
      } else {
        selecting.selection.note(
            "some descriptors have no path: without BPF that needs BTF, and one of the commonest system calls");
      }
      continue;
    }
    const Btf* btf = selecting.kernel.sources->btf("");
    if (btf == nullptr)
      throw Error("'" + argument.typed + "' needs BTF (CONFIG_DEBUG_INFO_BTF), and this kernel has none");
    Arguments with_chain = arguments;
    ProbeValue value = *arguments[i].value;
    PathChain(*btf, with_chain).fill_in(value, argument);
    with_chain[i].value = value;
    if (with_chain.size() <= kMostValues) {
      arguments = std::move(with_chain);
    } else if (!argument.is_decoding()) {
      throw Error("'" + argument.typed + "' is one path more than a probe of tracefs has room for",
                  "BPF has no such limit");
    }
  }
}

// Empty if a return probe cannot have it.
Operand as_at_return(const Selecting& selecting, const Site& site, const Operand& operand) {
  const Architecture& architecture = selecting.kernel.sources->architecture();
  const auto entry = std::ranges::find(site.at_entry, operand.name, &FetchArgument::name);
  if (site.is_user() || entry == site.at_entry.end() || !returns_have_arguments(selecting.kernel)) return {};
  Operand start = entry->operand;
  for (size_t i = 0; i < architecture.argument_registers.size(); ++i) {
    if (start.base == Operand::Base::in_register &&
        start.name == architecture.registers[architecture.argument_registers[i]])
      start = start.based_on({.base = Operand::Base::argument, .number = i + 1});
  }
  return start.base == Operand::Base::argument ? operand.based_on(start) : Operand();
}

void read_entry_fields_at_return(const Selecting& selecting, Site& site) {
  for (FetchArgument& argument : site.at_exit) {
    if (argument.operand.base != Operand::Base::entry_field) continue;
    argument.operand = as_at_return(selecting, site, argument.operand);
    if (!argument.operand.empty() || !argument.value) continue;
    argument.value->style.kind = ValueStyle::Kind::unknown;
    selecting.selection.note(site.is_user() ? "what a program's function fills in is not shown: only BPF can read that"
                                            : "what calls fill in is not shown: that needs BPF, or Linux 6.9");
  }
}

// Of the kernel's arrays, which have at most 64 elements.
void spell_bytes(FetchArgument& argument) {
  std::string_view type = argument.type;
  if (!take_prefix(type, kBytesType) || !take_prefix(type, "[")) return;
  const uint32_t size = parse_number<uint32_t>(take_until(type, ']')).value_or(0);
  argument.type = size % 8 == 0 || size > 64 ? fmt::format("x64[{}]", (size + 7) / 8) : fmt::format("x8[{}]", size);
}

}  // namespace

Site as_fetchable(const Selecting& selecting, Site site) {
  read_entry_fields_at_return(selecting, site);
  for (Arguments* arguments : {&site.at_entry, &site.at_exit}) {
    expand_paths(selecting, site, *arguments);
    std::ranges::for_each(*arguments, spell_bytes);
  }
  return site;
}

void read_from_fields(std::vector<FetchArgument>& arguments, const std::map<std::string, std::string>& fields) {
  for (FetchArgument& argument : arguments) {
    if (!argument.value) continue;
    argument.value->for_each_field([&](std::string& name) {
      if (const auto field = fields.find(name); field != fields.end()) name = field->second;
    });
  }
}

}  // namespace zond
