#include "cli/option_values.h"

namespace zond {
namespace {

class ShareVerb final : public ToolVerb {
 public:
  Description describe() const override {
    return {"share", "Let a group use chosen probes without root", R"(
sudo zond share opens --group perf syscall:openat 'vfs_read $retval'
zond trace --shared opens --comm make
sudo zond share --list
sudo zond share --remove opens)"};
  }

  void declare(Options& options) override {
    options.positionals("NAME PROBE", words_, "The share's name, then its probes");
    options.value("--group", "GROUP", definition_.group, text_value, "Whose members may use it");
    options.flag("--stack", definition_.allows_stacks, "Let them see kernel stacks too");
    options.flag("--no-start", defines_only_, "Only define it, for systemd to start: zond-share@NAME");
    options.flag("--list", lists_, "Show the shares");
    options.value("--remove", "NAME", removed_, text_value, "End its captures, and remove it");
    options.value("--serve", "NAME", served_, text_value, "Run its service in the foreground");
    formats_.declare(options);
    declare_targets(options, targets_);
  }

  Command command(const Invocation& invocation) override {
    const int jobs = int{lists_} + int{!removed_.empty()} + int{!served_.empty()} + int{!words_.empty()};
    if (jobs != 1)
      throw UsageError("expected one of: NAME --group GROUP PROBE..., --list, --remove NAME, --serve NAME");
    if (::geteuid() != 0) throw Error("shares are managed by root", "run it as:  sudo " + invocation.command_line);
    if (lists_) return std::bind_front(list_shares, formats_.format());
    if (!removed_.empty()) return std::bind_front(remove_share, removed_);
    if (!served_.empty()) return std::bind_front(serve_share, served_);
    definition_.name = words_.front();
    definition_.probes.assign(words_.begin() + 1, words_.end());
    share::check_name(definition_.name);
    if (definition_.probes.empty()) throw UsageError("expected the probes to share, after the share's name");
    if (definition_.group.empty()) throw UsageError("expected --group, to say whom it is shared with");
    return std::bind_front(create_share, settings(invocation), definition_, !defines_only_);
  }

 private:
  std::vector<std::string> words_;
  share::Definition definition_;
  bool defines_only_ = false;
  bool lists_ = false;
  std::string removed_;
  std::string served_;
};

}  // namespace

std::unique_ptr<Verb> make_share_verb() { return std::make_unique<ShareVerb>(); }

}  // namespace zond
