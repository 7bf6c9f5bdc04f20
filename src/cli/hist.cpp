#include <bit>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/hist_views.h"
#include "cli/intervals.h"
#include "cli/run_capture.h"
#include "cli/verbs.h"

namespace zond {
namespace {

std::string field_name_value(std::string_view text) {
  if (!is_identifier(text)) throw UsageError("expected the name of a field, not '" + std::string(text) + "'");
  return std::string(text);
}

class HistVerb : public Verb {
 public:
  Description describe() const override {
    return {"hist", "How is a field, or the duration, distributed?", R"(
sudo zond hist kmem:kmalloc --by comm --of bytes_req -d 4
sudo zond hist vfs_read --of duration --interval 1
sudo zond hist 'libc:malloc size=%di' --of size -- make
sudo zond hist watch:jiffies:rw --by caller -d 2)",
            true};
  }

  void declare(Options& options) override {
    options.positionals("PROBE", capture_.probes, "WHERE [VALUE...] [if CONDITION], each as one word");
    options.value(
        "--by", "KEY,...", [&](auto& text) { add_keys(text); }, "Fields, comm, pid, tid, cpu, caller, stack or probe");
    options.value(
        "--of", "FIELD", [&](auto& text) { spec_.of = field_name_value(text); },
        "Put this field, or `duration`, in buckets of powers of two");
    options.value(
        "--step,--linear", "WIDTH", [&](auto& text) { step_ = text; }, "Buckets of this width instead: 100, 50us");
    options.value(
        "--top", "N", [&](auto& text) { hist_.top = positive_value(text); }, "Only the N keys with the most hits");
    options.value(
        "--interval", "TIME", [&](auto& text) { hist_.interval_ns = interval_value(text); },
        "Show each interval's results as it ends; a terminal is redrawn");
    options.value(
        "--max-keys", "N", [&](auto& text) { set_most_cells(text); },
        "Room for N keys, or with --of N buckets in all: 16384, up to 131072");
    options.value(
        "--engine", "NAME", [&](auto& text) { set_engine(text); }, "Where hits are added up: auto, kernel or host");
    capture_.declare(options);
  }

  int run(const Invocation& invocation) override {
    Request& request = capture_.request;
    if (!step_.empty()) spec_.step = step_value();
    if (request.needs_kernel_aggregation && !capture_.input.path.empty())
      throw UsageError("--engine kernel is for a live capture, and -i reads a recording");
    if ((request.stack || request.user_stack) && !spec_.uses("stack") && !spec_.uses("caller")) add_keys("stack");
    if (spec_.keys.empty() && spec_.of.empty()) add_keys("probe");
    request.histogram = spec_;
    request.may_aggregate_in_kernel = true;
    capture_.uses_fields = true;
    return run_capture(capture_, invocation,
                       [&](const ViewContext& context) { return make_hist_view(context, hist_); });
  }

 private:
  void add_keys(const std::string& text) {
    const std::string list = text + ",";
    for (const std::string_view name : split(list, ',')) {
      if (includes(spec_.keys, name)) throw UsageError("'" + std::string(name) + "' is a key already");
      spec_.keys.push_back(field_name_value(name));
    }
    if (spec_.keys.size() > HistogramSpec::kMostKeys)
      throw UsageError("there may be at most " + count_of(HistogramSpec::kMostKeys, "key"));
  }

  // The kernel's tables come in powers of two, and the host's are to fill up when they do.
  void set_most_cells(const std::string& text) {
    const uint32_t cells = positive_value(text);
    if (cells > HistogramSpec::kMostCells) throw UsageError("the most is " + std::to_string(HistogramSpec::kMostCells));
    spec_.most_cells = std::bit_ceil(std::max(cells, 128U));
  }

  void set_engine(const std::string& text) {
    if (text != "auto" && text != "kernel" && text != "host")
      throw UsageError("expected auto, kernel or host, not '" + text + "'");
    capture_.request.needs_kernel_aggregation = text == "kernel";
    capture_.request.why_events_are_needed = text == "host" ? "--engine asks for that" : "";
  }

  uint64_t step_value() const {
    if (spec_.of.empty()) throw UsageError("--step is the width of the buckets of --of, and there is none");
    const auto step = spec_.of == "duration" && !parse_number(step_) ? parse_duration(step_, 1) : parse_size(step_);
    if (step.value_or(0) == 0)
      throw UsageError("--step: expected a width, such as 100, 4K or 50us, not '" + step_ + "'");
    return *step;
  }

  CaptureOptions capture_;
  HistogramSpec spec_;
  HistOptions hist_;
  std::string step_;
};

}  // namespace

std::unique_ptr<Verb> make_hist_verb() { return std::make_unique<HistVerb>(); }

}  // namespace zond
