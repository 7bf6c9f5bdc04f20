#pragma once

#include "ui/session.h"
#include "ui/target_catalog.h"

namespace zond {

// All that the page can do, without the HTTP. Several threads may call it.
class Workbench {
 public:
  // Throws Error if the file is no recording.
  explicit Workbench(UiSettings settings);
  Workbench(const Workbench&) = delete;
  ~Workbench();

  // These give JSON, or nothing for a name that they do not know. They throw Error.
  std::optional<std::string> look(std::string_view name, const Parameters& query);
  std::optional<std::string> act(std::string_view name, const Parameters& query);

  std::string state() const;

  // False if there are too many pages. A capture ends when the page that started it leaves.
  bool page_comes(const std::string& page);
  void page_leaves(const std::string& page);

  // The recording of the capture that has ended. Throws Error.
  Fd open_saved() const;

 private:
  std::shared_ptr<UiSession> session() const;
  TargetCatalog& catalog(const Parameters& query);
  std::vector<std::shared_ptr<UiSession>> worth_showing() const;
  std::shared_ptr<const Snapshot> earlier_snapshot() const;
  std::string view_command(const Parameters& query) const;
  void start(const Parameters& query);
  void show_files();

  UiSettings settings_;
  std::deque<TargetCatalog> catalogs_;
  std::string folder_;  // private, for the captures

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<UiSession>> files_;
  std::vector<std::shared_ptr<UiSession>> sessions_;  // the latest last
  std::multiset<std::string> pages_;
  uint64_t capture_count_ = 0;
};

}  // namespace zond
