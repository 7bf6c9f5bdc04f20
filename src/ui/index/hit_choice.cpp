#include "ui/index/hit_choice.h"

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "analysis/activity/function_stacks.h"
#include "analysis/hist/hit_keys.h"
#include "output/histogram_writer.h"

namespace zond {
namespace {

// The page has numbers as strings where JavaScript would round them.
std::vector<std::string> texts_of_key(const nlohmann::json& key) {
  std::vector<std::string> texts;
  for (const nlohmann::json& value : key) texts.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  return texts;
}

class BucketChoice {
 public:
  BucketChoice(const Parameters& query, const TraceInfo& info, const HistogramSpec& spec)
      : info_(info),
        spec_(spec),
        keys_(info, spec),
        is_negative_(query.text("high") == "-1"),
        low_(query.number("low")),
        high_(is_negative_ ? 0 : query.number("high", UINT64_MAX)) {
    const auto key = nlohmann::json::parse(query.text("key"), nullptr, false);
    if (!key.is_object()) throw FieldError("key", "expected a key of the histogram");
    wanted_ = texts_of_key(key);
  }

  bool holds(const Hit& hit) {
    HitKeys::Sample* sample = keys_.sample_of(hit);
    if (sample == nullptr || !sample->value) return false;
    const uint64_t value = *sample->value;
    const bool is_negative = sample->is_signed && static_cast<int64_t>(value) < 0;
    if (is_negative_ ? !is_negative : value < low_ || value > high_) return false;
    if (verdicts_.size() >= HistogramSpec::kMostCells) {
      verdicts_.clear();
      stacks_.clear();
    }
    const auto [known, is_new] = verdicts_.try_emplace(sample->key.bytes());
    if (!is_new) return known->second;
    stacks_.insert({hold(hit.stack), hold(hit.user_stack)});
    return known->second = texts_of(sample->key) == wanted_;
  }

 private:
  // As `hist --json` writes it.
  std::vector<std::string> texts_of(PackedKey& key) const {
    HistogramTable table(spec_);
    table.add_value(key, 0, false);
    Output records(-1, Format::json);
    HistogramWriter(records, spec_, false).write(table.result(info_.symbols), std::nullopt);
    const std::string_view text = records.text().view();
    return texts_of_key(nlohmann::json::parse(text.substr(0, text.find('\n'))).at("key"));
  }

  const TraceInfo& info_;
  const HistogramSpec& spec_;
  HitKeys keys_;
  bool is_negative_;
  uint64_t low_;
  uint64_t high_;
  std::vector<std::string> wanted_;
  std::unordered_map<std::string, bool> verdicts_;
  std::unordered_set<HeldStack> stacks_;
};

// A flame graph of hits, and one of a profile, name their boxes each in its own way.
class FrameChoice {
 public:
  FrameChoice(std::string name, const TraceInfo& info)
      : name_(std::move(name)), info_(info), functions_(info.symbols) {}

  bool holds(const Hit& hit) {
    return hit.site->name == name_ || hit.task_name(info_.tasks) == name_ || is_in(hit.stack) || is_in(hit.user_stack);
  }

 private:
  bool is_in(StackId stack) {
    const auto is_frame = [&](const Frame& frame) {
      return (frame.user ? frame.user->flame_label : function_name(info_.symbols, frame.address)) == name_;
    };
    const auto is_function = [&](const StackFunction* function) { return function->name == name_; };
    return std::ranges::any_of(functions_.stack_of(stack).functions(), is_function) ||
           std::ranges::any_of(frames_of(stack), is_frame);
  }

  std::string name_;
  const TraceInfo& info_;
  FunctionStacks functions_;
};

// What `slow` has saved only to explain its hits is what a profile of that recording is made of.
void show_activity(TraceInfo& info) {
  for (ProbeEvent& probe : info.probes) {
    if (probe.system == kOwnSystem && !probe.name.empty()) probe.role = ProbeEvent::Role::hit;
  }
}

template <typename Choice>
HitChoice made_of(auto&&... arguments) {
  return [choice = std::make_shared<Choice>(arguments...)](const Hit& hit) { return choice->holds(hit); };
}

}  // namespace

HitChoice hit_choice(const Parameters& query, TraceInfo& info, const Question& question) {
  if (const auto* hist = question.as<HistQuestion>()) return made_of<BucketChoice>(query, info, hist->spec);
  if (const std::string frame = query.text("frame"); !frame.empty()) {
    show_activity(info);
    return made_of<FrameChoice>(frame, info);
  }
  return [name = query.text("name"), typed = query.text("typed")](const Hit& hit) {
    return (name.empty() || hit.site->name == name) && (typed.empty() || hit.site->typed == typed);
  };
}

std::string describe_hit_choice(const Parameters& query) {
  std::string all;
  for (const char* name : {"name", "typed", "frame", "key", "low", "high"}) all += query.text(name) + "\n";
  return all;
}

}  // namespace zond
