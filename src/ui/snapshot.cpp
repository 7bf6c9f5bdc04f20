#include "ui/snapshot.h"

#include <malloc.h>

#include "decode/activity_events.h"
#include "ui/child_output.h"

namespace zond {
namespace {

constexpr uint64_t kLongestAnswer = 600 * kSecond;

std::atomic<uint64_t> last_snapshot_version = 0;

// `verb` is one of `views`, and by default the first.
ViewQuestion question_among(std::string_view views, const Parameters& query) {
  const std::vector<std::string_view> known = split_words(views);
  const std::string view = query.text("verb");
  if (!view.empty() && !includes(known, view)) throw FieldError("verb", "expected one of " + std::string(views));
  return {view.empty() ? std::string(known.front()) : view, query};
}

// Another tool's graph names no roots.
bool begins_with_calls(const Recording& recording) {
  struct Glance final : EventSink {
    void on_event(const Event& event) override {
      has_met_a_call = event.format->kind == EventKind::graph_entry;
      if (has_met_a_call || ++events == 1000) throw StopReading();
    }
    size_t events = 0;
    bool has_met_a_call = false;
  } glance;
  try {
    recording.read(glance);
    return false;
  } catch (const StopReading&) {
    return glance.has_met_a_call;
  }
}

}  // namespace

Snapshot::Snapshot(HeldFile file, const UiSettings& settings, std::shared_ptr<IndexProgress> progress)
    : file_(std::move(file)), settings_(settings), progress_(std::move(progress)), version_(++last_snapshot_version) {
  try {
    // Of a text's fields, the first view needs only those for a graph's off-CPU time.
    unread_ =
        open_recording(InputFile::open(file_.path()), {.fields = {.are_all = false, .names = {"pid", "next_pid"}}});
  } catch (const Error& error) {
    throw Error(file_.named(error.what()), file_.named(error.hint()));
  }
  if (unread_->is_profile())
    throw Error(file_.name() + " holds the profiler's tables, and no events", "`zond report` prints those");
  const TraceInfo& info = unread_->info();
  const ActivityFormats activity(info.formats);
  is_spool_ = unread_->facts().is_spool;
  command_ = unread_->facts().command;
  span_ = unread_->span().value_or(TimeRange{0, 0});

  JsonWriter json;
  json.member("version", version_).member("origin", std::to_string(span_.from_ns));
  json.member("length", span_.to_ns - span_.from_ns).member("cpus", info.cpu_count);
  json.member("kernel", trim(info.release + " " + info.machine)).member("hasTimes", info.is_time(span_.to_ns));
  json.member("hasSamples", activity.sample != nullptr).member("hasWaits", activity.has_waits());
  json.member("hasSpans", std::ranges::any_of(info.probes, [](auto& probe) { return static_cast<bool>(probe.span); }));
  description_ = json.text();
}

void Snapshot::survey() {
  const bool is_graph = !unread_->info().graph_roots.empty() || begins_with_calls(*unread_);
  const ViewQuestion question(is_graph ? "graph" : "count", {});
  const auto pass =
      std::make_shared<Pass>(std::move(unread_), settings_.parse(question.words(file_.path())), *progress_);
  if (is_graph) {
    calls_.made = std::make_shared<CallViews>(pass);
  } else {
    counts_.made = std::make_shared<CountTable>(pass);
  }
  (is_graph ? calls_.key : counts_.key) = key_of(question);
  seen_ = pass->seen();
  if (!is_spool_) damage_ = pass->damage();
  seen_.has_calls |= is_graph;
}

void Snapshot::write_overview(JsonWriter& json) const {
  json.open('{').raw(description_).member("events", seen_.events).member("hasCalls", seen_.has_calls);
  json.member("lost", seen_.totals.lost).member("gaps", seen_.gaps).member("missed", seen_.totals.missed);
  json.member("unparsed", seen_.totals.unparsed).member("flaw", seen_.totals.flaw);
  json.member("damage", damage_).member("isCutShort", false).close('}');  // The page leaves out no events.
}

std::string Snapshot::key_of(const ViewQuestion& question, const std::string& choice) const {
  return join(question.words(file_.path()), "\n") + "\n" + choice;
}

// A spool only grows. The session soon has a snapshot of whatever has been written over another file.
void Snapshot::require_unchanged() const {
  if (!is_spool_ && file_.has_changed()) throw Error(file_.name() + " has changed, and is being read anew");
}

template <typename Made>
std::shared_ptr<const Made> Snapshot::read(Kept<Made>& kept, const ViewQuestion& question, const std::string& choice,
                                           const auto&... more) const {
  const std::lock_guard lock(kept.mutex);
  const std::string key = key_of(question, choice);
  if (kept.made && kept.key == key) return kept.made;
  kept.made.reset();
  // Each request has a thread, whose heap would keep what it has freed.
  ::malloc_trim(0);
  try {
    auto made = std::make_shared<Made>(
        std::make_shared<Pass>(settings_.parse(question.words(file_.path())), *progress_), more...);
    require_unchanged();
    kept.key = key;
    return kept.made = std::move(made);
  } catch (const Error& error) {
    throw FieldError(question.field_of(error.subject()), file_.named(error.what()), file_.named(error.hint()));
  }
}

std::optional<std::string> Snapshot::look(std::string_view name, const Parameters& query) const {
  const auto hits = [&] { return read(hits_, question_among("trace hist", query), describe_hit_choice(query), query); };
  const auto calls = [&] {
    return read(calls_, question_among(seen_.has_calls ? "graph stacks profile" : "stacks graph profile", query));
  };
  if (name == "counts") return read(counts_, question_among("count", query))->rows_json(query);
  if (name == "rows") return hits()->rows_json(query, span_.from_ns);
  if (name == "row") return hits()->row_json(query, span_.from_ns);
  if (name == "flame") return calls()->flame_json(query);
  if (name == "tree") return calls()->tree_json(query);
  if (name == "functions") return calls()->functions_json(query);
  if (name == "neighbours") return calls()->neighbours_json(query);
  if (name == "timeline") return timeline_json(*read(lanes_, question_among("timeline", query)), span_, query);
  return std::nullopt;
}

std::string Snapshot::answer(const Parameters& query, const Snapshot* before) const {
  const ViewQuestion question = question_among("hist latency slow diff", query);
  if (before == nullptr && question.view() == "diff") throw UsageError("there is no other recording to compare with");
  const Snapshot& other = question.view() == "diff" ? *before : *this;
  Child::Outcome outcome =
      Child(settings_.program, question.words(file_.path(), other.file_.path())).wait(kLongestAnswer);
  require_unchanged();
  other.require_unchanged();
  for (Diagnostic& told : outcome.diagnostics) {
    for (std::string* text : {&told.message, &told.hint}) *text = other.file_.named(file_.named(*text));
  }
  return json_lines_of(outcome, question.field_of(outcome.failure().subject));
}

void Snapshot::forget() const {
  const auto drop = [](auto& kept) {
    if (const std::unique_lock lock(kept.mutex, std::try_to_lock); lock) kept.made.reset();
  };
  drop(counts_);
  drop(hits_);
  drop(calls_);
  drop(lanes_);
}

}  // namespace zond
