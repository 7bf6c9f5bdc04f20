#include "base/error.h"
#include "base/strings.h"
#include "cli/target_options.h"
#include "cli/verbs.h"
#include "ui/server.h"

namespace zond {
namespace {

uint16_t port_value(const std::string& text) {
  const uint64_t port = parse_number(text).value_or(0);
  if (port == 0 || port > UINT16_MAX) throw UsageError("expected a port from 1 to 65535, not '" + text + "'");
  return static_cast<uint16_t>(port);
}

class UiVerb : public Verb {
 public:
  Description describe() const override {
    return {"ui", "All of this in a browser", R"(
sudo zond ui
zond ui --on root@board --on web1
zond ui trace.dat --port 8080)"};
  }

  void declare(Options& options) override {
    options.positionals("FILE", files_, "A recording to show: a trace.dat or ftrace text");
    options.value(
        "--port", "PORT", [&](auto& text) { settings_.port = port_value(text); },
        "Listen on this port of 127.0.0.1; by default, on any free one");
    target_.declare(options);
  }

  int run(const Invocation& /*invocation*/) override {
    if (files_.size() > 1)
      throw UsageError("the page shows one recording, and there are " + count_of(files_.size(), "file"));
    if (!files_.empty() && files_.front().empty())
      throw UsageError("expected the name of a recording, and it is empty");
    if (!files_.empty()) settings_.file = files_.front();
    for (const TargetOptions& one : target_.one_by_one()) settings_.targets.push_back({one.name(), one.as_arguments()});
    if (!target_.is_remote()) {
      target_.transport();  // It refuses options that need another machine.
      if (files_.empty()) settings_.targets.push_back({"this machine", target_.as_arguments(), true});
    }
    serve_page(settings_);
    return 0;
  }

 private:
  std::vector<std::string> files_;
  UiSettings settings_;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_ui_verb() { return std::make_unique<UiVerb>(); }

}  // namespace zond
