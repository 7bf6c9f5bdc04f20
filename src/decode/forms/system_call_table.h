#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Which form --decode gives each argument of a system call.
namespace zond {

struct ArgumentForm {
  enum class Related : uint8_t { none, result, argument, pointee };

  std::string form;           // empty for none
  bool is_filled_in = false;  // by the call, so that it is read at the exit
  // What the form takes as its length or its part: the result, another argument, or the int that one points to.
  Related related = Related::none;
  size_t related_index = 0;
};

// `call` is the kernel's name for it. Where the table has nothing, the parameter's name may say what it is.
ArgumentForm form_of_argument(std::string_view call, uint32_t word_size, size_t index, std::string_view name,
                              bool is_pointer);

bool returns_descriptor(std::string_view call);

}  // namespace zond
