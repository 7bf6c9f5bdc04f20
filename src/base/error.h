#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace zond {

// A failure to show to the user. The message says what failed and why; the hint says what to do.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {}, std::string subject = {})
      : std::runtime_error(message), hint_(std::move(hint)), subject_(std::move(subject)) {}

  const std::string& hint() const { return hint_; }
  // What to change on the command line: an option by its long name, or one of those below. Empty if it is not known.
  const std::string& subject() const { return subject_; }
  void suggest_subject(const std::string& subject) { subject_ = subject_.empty() ? subject : subject_; }

 private:
  std::string hint_;
  std::string subject_;
};

constexpr const char* kProbeSubject = "PROBE";

// Whichever condition tests that field: a probe's own, or --filter.
inline std::string subject_of_test(const std::string& field) { return "if " + field; }

// Does the work, and gives any Error of it that subject, unless it has one.
decltype(auto) about(const std::string& subject, const auto& work) {
  try {
    return work();
  } catch (Error& error) {
    error.suggest_subject(subject);
    throw;
  }
}

// The command line is wrong whatever the target: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A system call failed. Reads "WHAT: No such file or directory".
class SystemError : public Error {
 public:
  SystemError(const std::string& what, int error_number, std::string hint = {});

  int error_number() const { return error_number_; }

 private:
  int error_number_;
};

std::string describe_errno(int error_number);

// Two lines for a hint: `text`, and a caret under the byte at `offset`.
std::string point_at(const std::string& text, size_t offset);

}  // namespace zond
