#include "cli/capture_options.h"

namespace zond {
namespace {

std::string picture_value(const std::string& path) {
  if (!path.ends_with(".svg")) throw UsageError("expected a name that ends in .svg, not '" + path + "'");
  return path;
}

DiffQuestion::Scaling scaling_value(const std::string& text) {
  using Scaling = DiffQuestion::Scaling;
  return choice_value<Scaling>(text,
                               {{"auto", Scaling::automatic}, {"always", Scaling::always}, {"never", Scaling::never}},
                               "auto, always or never");
}

class DiffVerb final : public RecordingVerb {
 public:
  Description describe() const override {
    return {"diff", "What changed between two recordings?", R"(
zond diff good.dat bad.dat
zond diff before.dat after.dat -o change.svg
zond diff works.txt fails.txt --event vfs_open --comm myserver)"};
  }

  void declare(Options& options) override {
    options.positionals("BEFORE AFTER", files_, "Two recordings of counts, graphs or profiles; - for stdin");
    options.value("--top", "N", diff_.top, positive_value, "Only the N largest changes");
    options.value("--scale", "WHEN", diff_.scaling, scaling_value,
                  "Bring AFTER to the length of BEFORE: auto, always or never");
    options.value("-o,--output", "FILE.svg", capture_.exported.path, picture_value,
                  "Also draw a flame graph, coloured by the change");
    capture_.formats.declare(options);
    declare_selection(options, "What to compare", "Only these events, or the calls of these functions");
  }

  Command command(const Invocation& invocation) override {
    if (files_.size() != 2 || includes(files_, ""))
      throw UsageError("expected two recordings", "as in `zond diff good.dat bad.dat`");
    if (files_[0] == "-" && files_[1] == "-") throw UsageError("only one of the two can be the standard input");
    diff_.before = files_[0];
    capture_.input.path = files_[1];
    return capture_.settings(diff_, invocation);
  }

 private:
  DiffQuestion diff_;
};

}  // namespace

std::unique_ptr<Verb> make_diff_verb() { return std::make_unique<DiffVerb>(); }

}  // namespace zond
