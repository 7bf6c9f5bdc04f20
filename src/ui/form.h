#pragma once

#include "base/json_writer.h"
#include "ui/arguments.h"
#include "ui/settings.h"

namespace zond {

// The page's form, checked.
class CaptureForm {
 public:
  // Throws FieldError.
  explicit CaptureForm(const Parameters& form);

  // What one would type to ask the same on that target.
  std::string command_line(const UiTarget& target) const;

  // The arguments that capture the same into `recording`, without printing each event.
  std::vector<std::string> capturing(const std::string& recording, const UiTarget& target) const;

  const Parameters& given() const { return given_; }
  std::string field_of(std::string_view subject) const { return arguments_.field_of(subject); }

  // As the page sent it, for another page to fill in: pairs of a name and a value.
  void write(JsonWriter& json) const;

 private:
  void take_probes();

  Parameters given_;
  std::string verb_;
  PageArguments arguments_;
};

}  // namespace zond
