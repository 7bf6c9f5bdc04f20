#pragma once

#include <functional>

#include "symbols/file_source.h"
#include "target/files.h"
#include "target/remote/target_cache.h"

namespace zond {

class Agent;

// Reads another machine's files in few round trips.
//
// Code that looks for a library asks for one file after another. So it is run with every file that is not
// here yet taken as missing, after which all those are fetched at once, until a run misses none.
class RemoteReader : public FileSource {
 public:
  RemoteReader(Agent& agent, const std::string& target);

  Files read(const std::vector<wire::FileQuery>& queries);

  std::optional<std::string> read(const std::string& path) override;
  std::optional<std::string> read_part(const std::string& path, uint64_t offset, uint32_t size) override;
  std::optional<std::string> read_link(const std::string& path) override;
  std::vector<std::string> list(const std::string& directory) override;
  Fd open(const std::string& path) override;
  std::string environment(const std::string& name) override;

  // `work` must start afresh each time. Only the last run's Error gets out.
  void run_until_fetched(const std::function<void()>& work);

  // These ask for files with the next round trip, for later reads: what one run of `work` misses, or those named.
  void ask_ahead(const std::function<void()>& work);
  void ask_ahead(const std::vector<wire::FileQuery>& queries);

  // Says which of the kernel's files may be kept from one run to the next.
  using Lasts = bool(const wire::FileQuery& query, const std::vector<std::string>& dynamic_groups);
  void cache_where(Lasts* lasts) { lasts_ = lasts; }

  // From the start of a capture on, nothing that was read before is taken to be still true.
  void end_set_up();

 private:
  struct Wish {
    std::optional<wire::Look::Kind> look;  // without one, it is a Query
    wire::FileQuery query;

    bool operator<(const Wish& other) const;
  };
  struct Posted {
    Wish wish;
    uint64_t ticket = 0;
    bool is_guess = false;
  };
  using Answer = std::vector<wire::FileAnswer>;

  bool lasts(const wire::FileQuery& query) const;
  bool is_cacheable(const Wish& wish) const;
  const Answer* find(const Wish& wish);
  std::optional<std::string> look(wire::Look::Kind kind, const std::string& path);
  void post(const Wish& wish, bool is_guess);
  void collect();
  void take_look(const Wish& wish, Answer files, bool is_guess);

  Agent& agent_;
  TargetCache cache_;
  Lasts* lasts_ = nullptr;
  std::map<Wish, Answer> known_;
  std::optional<std::vector<Wish>> missed_;  // during such a run
  std::vector<Posted> posted_;
  bool has_sent_stamps_ = false;
  bool is_setting_up_ = true;
};

}  // namespace zond
