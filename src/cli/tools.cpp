#include "cli/option_values.h"

namespace zond {
namespace {

class DoctorVerb final : public ToolVerb {
 public:
  Description describe() const override {
    return {"doctor", "What can this kernel do, and what is in the way?", R"(
sudo zond doctor
sudo zond doctor --overhead
zond doctor --on root@board)"};
  }

  void declare(Options& options) override {
    options.flag("--overhead", measures_overhead_, "Measure what one hit of each kind of probe costs there");
    formats_.declare(options);
    declare_targets(options, targets_);
  }

  Command command(const Invocation& invocation) override {
    return std::bind_front(measures_overhead_ ? measure_overhead : examine_targets, settings(invocation));
  }

 private:
  bool measures_overhead_ = false;
};

class MarkVerb final : public ToolVerb {
 public:
  Description describe() const override {
    return {"mark", "Put a note into the running captures", R"(
sudo zond mark 'plugging the cable in'
sudo zond mark --start 'the part that matters')"};
  }

  void declare(Options& options) override {
    options.positionals("TEXT", words_, "The note");
    options.flag("--start", starts_, "First switch their recording on, as after --paused");
    options.flag("--stop", stops_, "Then switch their recording off");
    declare_targets(options, targets_);
  }

  Command command(const Invocation& invocation) override {
    const std::string text = join(words_, " ");
    if (text.empty() && !starts_ && !stops_) throw UsageError("expected the text of the mark");
    return std::bind_front(mark_captures, settings(invocation), text, starts_, stops_);
  }

 private:
  std::vector<std::string> words_;
  bool starts_ = false;
  bool stops_ = false;
};

class CleanVerb final : public ToolVerb {
 public:
  Description describe() const override { return {"clean", "Remove what a killed zond left", "sudo zond clean"}; }

  void declare(Options& options) override { declare_targets(options, targets_); }

  Command command(const Invocation& invocation) override {
    return std::bind_front(clean_targets, settings(invocation));
  }
};

}  // namespace

std::unique_ptr<Verb> make_doctor_verb() { return std::make_unique<DoctorVerb>(); }
std::unique_ptr<Verb> make_mark_verb() { return std::make_unique<MarkVerb>(); }
std::unique_ptr<Verb> make_clean_verb() { return std::make_unique<CleanVerb>(); }

}  // namespace zond
