#pragma once

#include "base/json_writer.h"
#include "ui/child.h"
#include "ui/form.h"
#include "ui/index/trace_index.h"
#include "ui/settings.h"

namespace zond {

// What the page shows: a file, or a capture. A capture is a child zond that saves a recording, which is indexed again
// and again while it grows. So live and recorded views are the same code.
class UiSession {
 public:
  UiSession(std::string program, std::string name, std::string path, std::unique_ptr<Recording> recording);

  // `page` stands for the page that started it. The file at `path` is removed with the session.
  UiSession(std::string program, const UiTarget& target, CaptureForm form, std::string path, std::string page);

  UiSession(const UiSession&) = delete;
  ~UiSession();

  const std::string& page() const { return page_; }
  const std::string& path() const { return path_; }
  bool is_capturing() const;
  void stop();

  // Null until there is something to show.
  std::shared_ptr<const TraceIndex> index() const;

  void write_state(JsonWriter& json) const;

  // The output of hist or latency, for the recording. Without a form, for the capture's own.
  std::string answer(const std::optional<CaptureForm>& form) const;

 private:
  void follow_capture();
  void make_index(std::unique_ptr<Recording> recording);
  std::string_view phase(const Child::Outcome& outcome) const;
  void write_index_state(JsonWriter& json) const;

  std::string program_;
  std::string name_;
  std::string path_;
  std::string page_;
  std::string command_line_;
  std::optional<CaptureForm> form_;
  std::unique_ptr<Child> child_;
  IndexProgress progress_;

  mutable std::mutex mutex_;
  std::shared_ptr<const TraceIndex> index_;
  uint64_t version_ = 0;
  std::optional<Error> failure_;
  bool is_complete_ = false;
  std::thread thread_;
};

// What one would type to ask the same on that target.
std::string command_line_for(const CaptureForm& form, const UiTarget& target);

}  // namespace zond
