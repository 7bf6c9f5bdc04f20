#include "cli/option_values.h"

namespace zond {
namespace {

class ListVerb final : public ToolVerb {
 public:
  Description describe() const override {
    return {"list", "What can be probed?", R"(
sudo zond list 'icmp*'
sudo zond list '*:mod:ext4'
sudo zond list 'sched:*' vfs_read 'syscall:open*' --fields
zond list 'libc:*alloc' usdt:python3 './app:main.c:*')"};
  }

  void declare(Options& options) override {
    options.positionals("PATTERN", list_.patterns, "A name or a glob; everything if there is none");
    options.flag("--fields", list_.with_fields, "Add their fields, prototypes or variables");
    options.value("--vmlinux", "FILE", list_.kernel_debug_files, text_value,
                  "The kernel, or a module, with debug information: for lines");
    options.value(
        "-p,--pid", "PID,...", [&](auto& text) { add_id_values(text, list_.processes); },
        "Find binaries as these processes see them");
    formats_.declare(options);
    declare_targets(options, targets_);
  }

  Command command(const Invocation& invocation) override {
    if (list_.patterns.empty()) list_.patterns = {"*"};
    return std::bind_front(list_probes, settings(invocation), list_);
  }

 private:
  ListOptions list_;
};

}  // namespace

std::unique_ptr<Verb> make_list_verb() { return std::make_unique<ListVerb>(); }

}  // namespace zond
