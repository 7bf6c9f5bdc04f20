#pragma once

#include "ui/child.h"
#include "ui/form.h"
#include "ui/snapshot.h"

namespace zond {

// What the page shows: a file, or a capture, which is a child zond that saves one. Either gets a new snapshot whenever
// the file has changed. So live and recorded views are the same code.
class UiSession {
 public:
  // Throws Error if the file is no recording.
  UiSession(const UiSettings& settings, std::string path);

  // `page` stands for the page that started it. The file at `path` is removed with the session.
  UiSession(const UiSettings& settings, const UiTarget& target, CaptureForm form, std::string path, std::string page);

  UiSession(const UiSession&) = delete;
  ~UiSession();

  const std::string& page() const { return page_; }
  bool is_capturing() const;

  // The page shows `why`, unless it is empty.
  void stop(const std::string& why = {});

  // Whether it is a capture that has failed, or was stopped, before it had anything to show.
  bool came_to_nothing() const;

  // Null until there is something to show.
  std::shared_ptr<const Snapshot> snapshot() const;

  void write_state(JsonWriter& json) const;

  // The form that the capture was started with. Throws FieldError for a file.
  const Parameters& own_question() const;

  // What the capture itself has printed. A tracer's latency has no recording to ask.
  std::string own_answer() const;

  // The trace.dat of a capture that has ended. Throws Error.
  Fd open_saved() const;

 private:
  std::shared_ptr<Snapshot> open_snapshot() const;
  void follow(std::shared_ptr<Snapshot> first, std::optional<FileStamp> seen);
  void refresh(std::shared_ptr<Snapshot> next);
  void finish_spool();
  bool has_begun(const Child::Outcome& outcome) const;
  std::string_view phase(const Child::Outcome& outcome) const;

  const UiSettings& settings_;
  std::string name_;
  std::string path_;
  std::string page_;
  std::string command_line_;
  std::optional<CaptureForm> form_;
  std::unique_ptr<Child> child_;
  const std::shared_ptr<IndexProgress> progress_ = std::make_shared<IndexProgress>();

  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::optional<Error> failure_;
  std::string note_;
  bool is_complete_ = false;
  std::thread thread_;
};

}  // namespace zond
