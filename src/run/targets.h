#pragma once

#include "target/remote/remote_transport.h"

namespace zond {

// Which machines a verb works on.
class Targets {
 public:
  struct Target {
    std::string name;
    bool is_command = false;
    bool operator==(const Target&) const = default;
  };

  // These throw UsageError.
  void add(const Target& target);
  void add_list(const std::string& path);
  void add_ssh_option(const std::string& option) { ssh_options_.push_back(option); }
  void set_sysroot(const std::string& folder);

  bool is_remote() const { return !targets_.empty(); }

  // A list from --hosts counts as several however short it is, so that a script always sees the same columns.
  bool are_several() const { return targets_.size() > 1 || has_list_; }
  std::vector<Targets> one_by_one() const;

  // These are for one target. transport() throws UsageError if there are more.
  std::unique_ptr<Transport> transport() const;
  const std::string& name() const { return targets_.front().name; }

  // As options again, for another zond.
  std::vector<std::string> as_arguments() const;

  // "trace.web1.dat" for "trace.dat" if this is one of several, each of which needs a file of its own.
  std::string own_file(const std::string& path) const;

 private:
  Route route_to(const Target& target) const;

  std::vector<Target> targets_;
  std::vector<std::string> ssh_options_;
  std::string sysroot_;
  std::string file_tag_;
  bool has_list_ = false;
};

}  // namespace zond
