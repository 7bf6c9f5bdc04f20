#pragma once

#include <mutex>

#include "base/json_writer.h"
#include "ui/held_file.h"
#include "ui/index/call_views.h"
#include "ui/index/count_table.h"
#include "ui/index/hit_list.h"
#include "ui/index/lanes.h"
#include "ui/settings.h"
#include "ui/view_question.h"

namespace zond {

// A recording as it was at one moment, and the answers of all views about it. It is read again for each question, so
// that memory does not grow with it. After survey(), several threads may ask.
class Snapshot {
 public:
  // Throws Error if the file is no recording of events.
  Snapshot(HeldFile file, const UiSettings& settings, std::shared_ptr<IndexProgress> progress);

  // Reads it all, and on the way makes the view that the page is likely to show first. Throws Error.
  void survey();

  const HeldFile& file() const { return file_; }
  const std::string& command() const { return command_; }
  uint64_t event_count() const { return seen_.events; }
  bool is_spool() const { return is_spool_; }
  void write_overview(JsonWriter& json) const;

  // JSON with only the part that is on the screen, or nothing for an unknown name. web/src/api.ts has the shapes.
  // Throws Error.
  std::optional<std::string> look(std::string_view name, const Parameters& query) const;

  // The same for a view that another zond answers. Only diff needs `before`.
  std::string answer(const Parameters& query, const Snapshot* before) const;

  // Gives back the memory of the last answers.
  void forget() const;

 private:
  // What the last question of one kind has made.
  template <typename Made>
  struct Kept {
    std::mutex mutex;
    std::string key;
    std::shared_ptr<const Made> made;
  };

  template <typename Made>
  std::shared_ptr<const Made> read(Kept<Made>& kept, const ViewQuestion& question, const std::string& choice = {},
                                   const auto&... more) const;
  std::string key_of(const ViewQuestion& question, const std::string& choice = {}) const;
  void require_unchanged() const;

  HeldFile file_;
  const UiSettings& settings_;
  std::shared_ptr<IndexProgress> progress_;
  std::unique_ptr<Recording> unread_;  // until survey()
  uint64_t version_;
  bool is_spool_ = false;
  std::string command_;
  std::string description_;  // members of the overview
  TimeRange span_;
  Pass::Seen seen_;
  std::string damage_;

  mutable Kept<CountTable> counts_;
  mutable Kept<HitList> hits_;
  mutable Kept<CallViews> calls_;
  mutable Kept<Lanes> lanes_;
};

}  // namespace zond
