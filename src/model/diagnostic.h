#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace zond {

// Something to tell the user beside the results. Programs go by its kind and its subject, and never read its words.
struct Diagnostic {
  enum class Kind : uint8_t {
    note,
    started,  // the capture is running
    saved,
    lost,    // the results show that too
    method,  // how the answer is reached
    interrupted,
    error,
  };

  std::string message;
  std::string hint;
  Kind kind = Kind::note;
  std::string subject;  // as Error::subject()

  void members(auto& visit) { visit(message, hint, kind, subject); }
};

using Tell = std::function<void(const Diagnostic&)>;

}  // namespace zond
