#include "ui/session.h"

#include <sys/stat.h>

#include "ui/target_catalog.h"

namespace zond {
namespace {

constexpr uint64_t kShortestRefresh = 300 * kMillisecond;
constexpr uint64_t kLongestAnswer = 300 * kSecond;

std::atomic<uint64_t> last_index_version = 0;

// The page shows the other kinds in its own way, or they are about options that the user did not choose.
std::vector<std::string> notes_among(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> notes;
  for (const Diagnostic& told : diagnostics) {
    if (told.kind == Diagnostic::Kind::note)
      notes.push_back(told.message + (told.hint.empty() ? "" : "\n" + told.hint));
  }
  return notes;
}

}  // namespace

std::string command_line_for(const CaptureForm& form, const UiTarget& target) {
  std::string line = target.is_local ? "sudo zond" : "zond";
  for (const std::string& word : form.typed()) line += " " + shell_quote(word);
  for (const std::string& word : target.options) line += " " + shell_quote(word);
  return line;
}

UiSession::UiSession(std::string program, std::string name, std::string path, std::unique_ptr<Recording> recording)
    : program_(std::move(program)), name_(std::move(name)), path_(std::move(path)) {
  thread_ = std::thread([this, recording = std::move(recording)]() mutable {
    make_index(std::move(recording));
    const std::lock_guard lock(mutex_);
    is_complete_ = true;
  });
}

UiSession::UiSession(std::string program, const UiTarget& target, CaptureForm form, std::string path, std::string page)
    : program_(std::move(program)),
      name_(target.name),
      path_(std::move(path)),
      page_(std::move(page)),
      command_line_(command_line_for(form, target)),
      form_(std::move(form)) {
  std::vector<std::string> arguments = form_->capturing(path_);
  arguments.insert(arguments.end(), target.options.begin(), target.options.end());
  child_ = std::make_unique<Child>(program_, std::move(arguments));
  thread_ = std::thread([this] { follow_capture(); });
}

UiSession::~UiSession() {
  progress_.is_cancelled = true;
  stop();
  thread_.join();
  if (child_) ::unlink(path_.c_str());
}

bool UiSession::is_capturing() const { return child_ && !child_->status().has_ended; }

void UiSession::stop() {
  if (is_capturing()) child_->stop();
}

std::shared_ptr<const TraceIndex> UiSession::index() const {
  const std::lock_guard lock(mutex_);
  return index_;
}

// Without a recording, it opens the capture's.
void UiSession::make_index(std::unique_ptr<Recording> recording) {
  std::shared_ptr<const TraceIndex> index;
  std::optional<Error> failure;
  try {
    if (!recording) recording = open_recording(InputFile::open(path_));
    index =
        std::make_shared<TraceIndex>(std::move(recording), form_ ? form_->graph_options() : GraphOptions(), progress_);
    if (index->is_cut_short) stop();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(error.what());
  }
  const std::lock_guard lock(mutex_);
  failure_ = failure;
  if (failure) return;
  index_.swap(index);
  version_ = ++last_index_version;
}

// Indexing takes at most a third of the time, so a long capture refreshes less often.
void UiSession::follow_capture() {
  std::pair<ino_t, off_t> indexed{0, 0};
  uint64_t next_ns = 0;
  for (bool has_ended = false; !has_ended; ::usleep(20'000)) {
    has_ended = child_->status().has_ended;
    const uint64_t start_ns = monotonic_ns();
    struct stat file {};
    if (progress_.is_cancelled || (!has_ended && start_ns < next_ns) || ::stat(path_.c_str(), &file) != 0) continue;
    if (std::exchange(indexed, {file.st_ino, file.st_size}) != std::pair(file.st_ino, file.st_size))
      make_index(nullptr);
    next_ns = start_ns + std::max(kShortestRefresh, 3 * (monotonic_ns() - start_ns));
  }
  const std::lock_guard lock(mutex_);
  is_complete_ = true;
}

std::string_view UiSession::phase(const Child::Outcome& outcome) const {
  const auto is_start = [](const Diagnostic& told) { return told.kind == Diagnostic::Kind::started; };
  const bool has_begun = index_ != nullptr || std::ranges::any_of(outcome.diagnostics, is_start);
  // One that is stopped before it has begun ends with an error, which is none to the user.
  const bool was_given_up = child_ && child_->is_stopping() && !has_begun;
  if (is_complete_) return (outcome.has_failed && !was_given_up) || failure_ ? "failed" : "done";
  if (!child_ || outcome.has_ended) return "loading";
  if (child_->is_stopping()) return "stopping";
  return has_begun ? "capturing" : "starting";
}

void UiSession::write_index_state(JsonWriter& json) const {
  const TraceIndex& index = *index_;
  json.open('{').member("version", version_).member("events", index.event_count).member("rows", index.hits.size());
  json.member("length", index.span.to_ns - index.span.from_ns).member("cpus", index.info.cpu_count);
  json.member("kernel", trim(index.info.release + " " + index.info.machine));
  json.member("hasTimes", index.info.has_times && index.info.counts_nanoseconds());
  json.member("lost", index.totals.lost).member("gaps", index.gaps).member("missed", index.totals.missed);
  json.member("unparsed", index.totals.unparsed)
      .member("damage", index.damage)
      .member("isCutShort", index.is_cut_short);
  json.member("hasTree", !index.flame.nodes.empty()).member("isTreeTime", index.flame.measure.is_time);
  json.member("treeHit", index.flame.measure.hit);
  json.member("hasOffCpu", index.has_off_cpu).member("leftOutOfTree", index.flame.left_out).close('}');
}

void UiSession::write_state(JsonWriter& json) const {
  const std::lock_guard lock(mutex_);
  const Child::Outcome outcome = child_ ? child_->status() : Child::Outcome();
  const std::string_view now = phase(outcome);
  json.open('{').member("name", name_).member("isLive", child_ != nullptr).member("phase", now);
  json.member("id", child_ ? path_.substr(path_.rfind('/') + 1) : "file")
      .member("read", index_ ? 0 : progress_.events.load());
  json.member("verb", form_ ? form_->verb() : "").member("file", child_ ? "" : path_);
  json.member("command", child_ || !index_ ? command_line_ : index_->source.recording().facts().command).key("error");
  if (now == "failed") {
    const Diagnostic failure = outcome.has_failed ? outcome.failure() : Diagnostic{failure_->what(), failure_->hint()};
    json.open('{').member("message", failure.message).member("hint", failure.hint);
    json.member("field", form_ && !index_ ? form_->field_of(failure.subject) : "").close('}');
  } else {
    json.raw("null");
  }
  json.member("notes", notes_among(outcome.diagnostics)).key("index");
  index_ ? write_index_state(json) : void(json.raw("null"));
  json.close('}');
}

std::string UiSession::answer(const std::optional<CaptureForm>& form) const {
  if (form) return json_lines_of(Child(program_, form->asking(path_)).wait(kLongestAnswer));
  if (!form_ || !form_->is_charted()) throw FieldError("verb", "expected hist or latency");
  if (!is_capturing()) return json_lines_of(child_->wait(kLongestAnswer));
  return index() != nullptr ? answer(form_) : json_lines_of({});
}

}  // namespace zond
