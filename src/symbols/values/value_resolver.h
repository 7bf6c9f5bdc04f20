#pragma once

#include "probe/value_type.h"
#include "symbols/values/source_scope.h"

#include <memory>

namespace zond {

// What a probe must fetch for one value, and what to make of it.
struct Fetch {
  Operand operand;  // empty for a constant, and for what is unknown
  std::string type;
  ValueStyle style;

  // The pointers on the way. Where the kernel cannot follow one, it leaves stale bytes in the event without a word.
  std::vector<Operand> guards;

  Operand length;     // of text that does not end with a NUL
  Operand high_half;  // of a 64-bit number in two 32-bit registers
  std::string why_unknown;

  std::string form;          // as ValueForm::name
  std::vector<Fetch> parts;  // of the form
  std::string length_name;   // the probe's value that is to be `length`
  // What its type says that it is, for --decode to fetch too.
  std::shared_ptr<const Fetch> decoded;
};

// Fetch types beside the kernel's. The last load of the operand says where the object is, as for "string".
constexpr std::string_view kBytesType = "bytes";  // "bytes[16]"
constexpr std::string_view kFileType = "file";    // these three give the path of that struct
constexpr std::string_view kPathType = "path";
constexpr std::string_view kDentryType = "dentry";
constexpr std::string_view kDescriptorType = "descriptor";  // the operand is the number itself

inline bool is_path_type(std::string_view type) {
  return type == kFileType || type == kPathType || type == kDentryType || type == kDescriptorType;
}

// The most bytes that are fetched of a Go or Rust string, and the most elements of an array.
constexpr uint64_t kLongestFetchedArray = 64;

// Resolves `name`, `$retval`, `a->b.c[2]`, `*p` or `&a->b`. `type` is a fetch type such as "x32", or empty for the
// value's own. Throws Error for a name or field that does not exist, listing those that do.
Fetch resolve_value(const SourceScope& scope, std::string_view expression, std::string_view type);

// The same where the scope's one variable stands for what `pointer` leads to, since the pointer has no type of its own.
Fetch resolve_behind(const SourceScope& scope, const Operand& pointer, std::string_view expression,
                     std::string_view type);

// The same for all of a parameter, as `$args` does: what has no single value is unknown, and no error.
Fetch resolve_parameter(const SourceScope& scope, const Variable& parameter);

// For a number or address that has no C type, such as a USDT argument.
Fetch fetch_as(const Location& location, const ValueStyle& style, std::string_view type, uint32_t word_size);

// For an object that is in memory there, with no C type. A path is taken to be that of a struct file.
Fetch fetch_object(const Location& location, const ValueType& type, uint32_t word_size);

// The same for what the pointer in that place leads to.
Fetch fetch_pointee(const Location& pointer, const ValueType& type, uint32_t word_size);

// The variable that an expression starts with: "file" of "*file->f_inode".
std::string_view root_of(std::string_view expression);

// Whether a `char *` of that name is better shown as an address than as text.
bool is_buffer_name(std::string_view name);

// Whether a number of that name is best read in hexadecimal.
bool is_flags_name(std::string_view name);

}  // namespace zond
