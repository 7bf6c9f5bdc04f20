#include "cli/capture_options.h"

namespace zond {
namespace {

class WhyVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"why", "Which kernel function produced this error?", R"(
sudo zond why syscall:mount --rerun -- mount --move a b
sudo zond why syscall:connect -p 917
sudo zond why 'syscall:openat if filename ~ "*.conf"' -- myserver
sudo zond why vfs_rename -d 10)"};
  }

  void declare(Options& options) override {
    options.positionals("PROBE", capture_.probes,
                        "System calls or kernel functions that fail, each with any condition");
    options.flag("--rerun", why_.may_rerun, "Run COMMAND a second time, if this kernel needs two failing calls");
    capture_.declare(options);
  }

  Command command(const Invocation& invocation) override {
    if (!capture_.question.filter.empty())
      throw UsageError("why takes no --filter", "a probe takes a condition, and -p, -t and --comm narrow it");
    return capture_.settings(why_, invocation);
  }

 private:
  WhyQuestion why_;
};

}  // namespace

std::unique_ptr<Verb> make_why_verb() { return std::make_unique<WhyVerb>(); }

}  // namespace zond
