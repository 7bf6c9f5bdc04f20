#include "cli/command_line.h"
#include "cli/option_values.h"
#include "ui/server.h"

namespace zond {
namespace {

uint16_t port_value(const std::string& text) {
  const uint64_t port = parse_number(text).value_or(0);
  if (port == 0 || port > UINT16_MAX) throw UsageError("expected a port from 1 to 65535, not '" + text + "'");
  return static_cast<uint16_t>(port);
}

class UiVerb final : public Verb {
 public:
  Description describe() const override {
    return {"ui", "All of this in a browser", R"(
sudo zond ui
zond ui --on root@board --on web1
zond ui trace.dat --port 8080
zond ui good.dat bad.dat)"};
  }

  void declare(Options& options) override {
    options.positionals("FILE", settings_.files,
                        "A recording to show: a trace.dat, or the text of ftrace or perf. Of two, the second is "
                        "compared with the first");
    options.value("--port", "PORT", settings_.port, port_value,
                  "Listen on this port of 127.0.0.1; by default, on any free one");
    declare_targets(options, targets_);
  }

  Command command(const Invocation& /*invocation*/) override {
    const std::vector<std::string>& files = settings_.files;
    if (files.size() > 2)
      throw UsageError("the page shows one recording or compares two, and there are " + count_of(files.size(), "file"));
    if (includes(files, "")) throw UsageError("expected the name of a recording, and it is empty");
    settings_.parse = [](std::vector<std::string> words) {
      words.insert(words.begin(), "zond");
      return std::get<RunSettings>(parse_command_line(std::move(words)));
    };
    for (const Targets& one : targets_.one_by_one()) settings_.targets.push_back({one.name(), one.as_arguments()});
    if (!targets_.is_remote()) {
      targets_.transport();  // It refuses options that need another machine.
      if (files.empty()) settings_.targets.push_back({"this machine", targets_.as_arguments(), true});
    }
    return [settings = settings_] { return serve_page(settings), 0; };
  }

 private:
  UiSettings settings_;
  Targets targets_;
};

}  // namespace

std::unique_ptr<Verb> make_ui_verb() { return std::make_unique<UiVerb>(); }

}  // namespace zond
