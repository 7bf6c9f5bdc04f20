#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "agent/capture/perf_ring.h"
#include "wire/messages.h"

namespace zond::agent {

// The maps, programs and links of one capture. Closing their descriptors removes them, so a kill leaves nothing.
class BpfObjects {
 public:
  // These return errno, or 0.
  int create(const wire::BpfMap& map);
  int load(const wire::BpfProgram& program);
  int attach(const wire::BpfLink& link);
  // Runs the program that was loaded last once, here, with a descriptor of that file for its argument.
  int run_with_file(const std::string& path);
  int store(uint64_t offset, uint64_t word);  // in map 0
  void detach();
  // Skipped runs count from now until detach().
  void begin_counting_skips() { skips_before_ = all_skips(); }
  uint64_t skips() const { return all_skips() - skips_before_; }
  // If `add` succeeds, its programs have taken over, and the skips of the earlier ones count no longer.
  void hand_over(const std::function<bool()>& add);

  // The end of what the verifier said, if it refused the last program.
  const std::string& verifier_log() const { return verifier_log_; }
  const std::string& printed() const { return printed_; }

  // These throw Error.
  std::unique_ptr<PerfRing> open_ring(const wire::BpfRing& ring);
  wire::BpfContents read(const wire::BpfRead& request);

 private:
  struct Unmap {
    size_t size;
    void operator()(char* memory) const;
  };
  struct Map {
    Fd descriptor;
    std::unique_ptr<char, Unmap> memory;  // the bpf call would keep programs from running while it reads
  };

  std::span<char> memory_of(uint32_t map) const;
  uint64_t all_skips() const;
  void wait_for_running_programs();

  std::map<uint32_t, Map> maps_;
  std::vector<Fd> programs_;
  std::vector<Fd> links_;
  uint32_t attach_type_ = 0;
  uint64_t skips_before_ = 0;
  uint64_t settled_skips_ = 0;
  size_t first_counted_program_ = 0;
  Fd inner_map_;
  Fd outer_map_;
  std::string verifier_log_;
  std::string printed_;
};

}  // namespace zond::agent
