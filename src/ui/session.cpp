#include "ui/session.h"

#include <fcntl.h>

#include "recording/recorder.h"
#include "ui/child_output.h"

namespace zond {
namespace {

constexpr uint64_t kShortestRefresh = 300 * kMillisecond;
constexpr uint64_t kMostEventsCaptured = 100'000'000;  // A forgotten capture must not fill the disk.

}  // namespace

UiSession::UiSession(const UiSettings& settings, std::string path)
    : settings_(settings), name_(base_name(path)), path_(std::move(path)) {
  const std::optional<FileStamp> seen = stamp_of(path_);
  thread_ = std::thread(&UiSession::follow, this, open_snapshot(), seen);
}

UiSession::UiSession(const UiSettings& settings, const UiTarget& target, CaptureForm form, std::string path,
                     std::string page)
    : settings_(settings),
      name_(target.name),
      path_(std::move(path)),
      page_(std::move(page)),
      command_line_(form.command_line(target)),
      form_(std::move(form)),
      child_(std::make_unique<Child>(settings.program, form_->capturing(path_, target))) {
  thread_ = std::thread(&UiSession::follow, this, nullptr, std::nullopt);
}

UiSession::~UiSession() {
  progress_->is_cancelled = true;
  thread_.join();
  if (!child_) return;
  child_.reset();
  ::unlink(path_.c_str());
}

bool UiSession::is_capturing() const { return child_ && !child_->status().has_ended; }

void UiSession::stop(const std::string& why) {
  if (!is_capturing() || child_->is_stopping()) return;
  child_->stop();
  const std::lock_guard lock(mutex_);
  note_ = why;
}

std::shared_ptr<const Snapshot> UiSession::snapshot() const {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

std::shared_ptr<Snapshot> UiSession::open_snapshot() const {
  return std::make_shared<Snapshot>(HeldFile(path_, child_ ? "the capture" : path_), settings_, progress_);
}

// Without `next`, it opens the file anew.
void UiSession::refresh(std::shared_ptr<Snapshot> next) {
  std::optional<Error> failure;
  try {
    if (!next) next = open_snapshot();
    next->survey();
    if (next->event_count() >= kMostEventsCaptured) stop("The page ends a capture at 100 million events.");
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(error.what());
  }
  std::shared_ptr<const Snapshot> old;  // It goes after the lock, because that may take a while.
  const std::lock_guard lock(mutex_);
  failure_ = failure;
  if (!child_ && is_complete_) note_ = failure ? "" : name_ + " has changed, and the page shows it as it is now.";
  if (!failure || !child_) old = std::exchange(snapshot_, failure ? nullptr : next);
}

// What a capture that has died has left.
void UiSession::finish_spool() {
  const auto last = snapshot();
  if (!last || !last->is_spool()) return;
  try {
    finish_recording(path_, path_, RunSettings::Save().version);
    refresh(nullptr);
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    failure_ = error;
  }
}

// Reading takes at most a third of the time, so a long capture refreshes less often.
void UiSession::follow(std::shared_ptr<Snapshot> first, std::optional<FileStamp> seen) {
  const auto complete = [this] {
    const std::lock_guard lock(mutex_);
    is_complete_ = true;
  };
  if (first) {
    refresh(std::move(first));
    complete();
  }
  uint64_t next_ns = 0;
  for (; !progress_->is_cancelled; ::usleep(20'000)) {
    const bool has_ended = child_ && !is_capturing();
    const uint64_t start_ns = monotonic_ns();
    if (!has_ended && start_ns < next_ns) continue;
    const std::optional<FileStamp> now = stamp_of(path_);
    if (now && std::exchange(seen, now) != now) refresh(nullptr);
    if (now) next_ns = start_ns + std::max(kShortestRefresh, 3 * (monotonic_ns() - start_ns));
    if (!has_ended) continue;
    finish_spool();
    return complete();
  }
}

bool UiSession::has_begun(const Child::Outcome& outcome) const {
  return snapshot_ != nullptr || includes(each_of(outcome.diagnostics, &Diagnostic::kind), Diagnostic::Kind::started);
}

std::string_view UiSession::phase(const Child::Outcome& outcome) const {
  // One that is stopped before it has begun ends with an error, which is none to the user.
  const bool was_given_up = child_ && child_->is_stopping() && !has_begun(outcome);
  if (is_complete_) return (outcome.has_failed && !was_given_up) || failure_ ? "failed" : "done";
  if (!child_ || outcome.has_ended) return "loading";
  if (child_->is_stopping()) return "stopping";
  return has_begun(outcome) ? "capturing" : "starting";
}

bool UiSession::came_to_nothing() const {
  const std::lock_guard lock(mutex_);
  return child_ && is_complete_ && !snapshot_ && child_->status().has_failed;
}

void UiSession::write_state(JsonWriter& json) const {
  const std::lock_guard lock(mutex_);
  const Child::Outcome outcome = child_ ? child_->status() : Child::Outcome();
  const std::string_view now = phase(outcome);
  json.open('{').member("name", name_).member("isLive", child_ != nullptr).member("phase", now);
  json.member("id", child_ ? base_name(path_) : "").member("read", snapshot_ ? 0 : progress_->events.load());
  json.member("verb", form_ ? form_->given().text("verb") : "").member("file", child_ ? "" : path_);
  json.member("command", child_ || !snapshot_ ? command_line_ : snapshot_->command()).key("form");
  form_ ? form_->write(json) : void(json.null());
  json.key("error");
  if (now == "failed") {
    const Diagnostic failure = outcome.has_failed ? outcome.failure() : Diagnostic{failure_->what(), failure_->hint()};
    write_problem(json, failure, form_ ? form_->field_of(failure.subject) : "");
  } else {
    json.null();
  }
  std::vector<std::string> notes = notes_among(outcome.diagnostics);
  if (!note_.empty()) notes.push_back(note_);
  json.member("notes", notes).key("index");
  snapshot_ ? snapshot_->write_overview(json) : void(json.null());
  json.close('}');
}

const Parameters& UiSession::own_question() const {
  if (!form_) throw FieldError("verb", "expected hist, latency, slow or diff");
  return form_->given();
}

std::string UiSession::own_answer() const {
  if (!child_ || is_capturing()) throw UsageError("there is nothing to show yet");
  return json_lines_of(child_->wait(0));
}

Fd UiSession::open_saved() const {
  const std::lock_guard lock(mutex_);
  if (!child_ || !is_complete_ || !snapshot_) throw UsageError("only a capture that has ended can be saved");
  if (snapshot_->is_spool())
    throw Error("the recording could not be finished", "it is in " + path_ + " until the page ends");
  return open_file(path_, O_RDONLY);
}

}  // namespace zond
