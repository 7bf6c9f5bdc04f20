#pragma once

#include <sys/types.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace zond {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

// What a program did.
struct Outcome {
  int status = 0;  // as a shell gives it
  std::string out;
  std::string err;

  // The JSON lines of that type. Every line of `out` must be JSON.
  std::vector<Json> rows(const std::string& type) const;
  std::vector<Json> rows(const std::string& type, const std::string& name) const;

  // These throw, and so fail the test, unless there is exactly one.
  Json only(const std::string& type) const;
  Json only(const std::string& type, const std::string& name) const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Checks every 20 ms. Throws after four minutes, so that a hang fails one test and not the whole boot.
void wait_until(const std::string& what, const std::function<bool()>& is_true);

// A program in a process group of its own, with its output in files. If it outlives this object it gets SIGTERM.
class Process {
 public:
  explicit Process(const Words& arguments);
  Process(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool is_running();
  void signal(int number) const;

  // So far.
  std::string out() const;
  std::string err() const;

  // Until stdout or stderr has the text. Throws if the program ends first.
  void wait_for(const std::string& text);

  Outcome finish();
  Outcome interrupt();

 private:
  std::string files_;
  std::string name_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

Outcome run_program(const Words& arguments);

std::vector<pid_t> children_of(pid_t parent);

// Runs it with bash. Throws if it fails, and returns its stdout.
std::string shell(const std::string& script);

}  // namespace zond
