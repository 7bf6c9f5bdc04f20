#pragma once

#include <span>

#include "decode/trace_info.h"
#include "decode/typed_value.h"

// The ways to make a fetched value readable. Recordings name them, so none may be renamed or changed in what it takes.
namespace zond {

struct FormInput {
  const TypedValue& value;
  ByteView record;
  const TraceInfo& info;
  uint64_t number = 0;  // of a value that is a number
  ByteView bytes;       // of any other

  uint32_t word_size() const { return info.layout.long_size; }

  // 0 for what lies past the end of the bytes.
  uint64_t number_at(size_t offset, size_t size) const;
  uint64_t word_at(size_t index) const { return number_at(index * word_size(), word_size()); }

  // Of bytes, their first four are taken. Nothing if the part is not there.
  std::optional<uint64_t> part_number(size_t index) const;
  std::optional<std::string_view> part_text(size_t index) const;
};

struct Form {
  std::string_view name;
  // False if it makes no sense of the input. What it writes may have control characters.
  bool (*show)(TextBuffer& out, const FormInput& input);
  uint32_t bytes = 0;  // that a system call's argument must have fetched for it
  bool needs_only_parts = false;
  uint32_t network_bytes = 0;  // of a number in network order, which stays a number in JSON
  void (*erase_excess)(const TypedValue& value, std::string& record) = nullptr;
};

// Null for an empty name, and for one of a later zond.
const Form* find_form(std::string_view name);

// Each file of this folder has some.
std::span<const Form> plain_forms();
std::span<const Form> address_forms();
std::span<const Form> path_forms();
std::span<const Form> system_call_forms();

// Of the form "strings", up to the first null pointer.
struct Strings {
  std::vector<std::optional<std::string_view>> texts;
  bool has_more = false;
};
Strings strings_in(const TypedValue& value, ByteView record);

// "10.0.0.7:80" or "[::1]:443", by the size of the address.
void put_endpoint(TextBuffer& out, ByteView address, uint16_t port);

// Between double quotes, with C's escapes.
void put_c_string(TextBuffer& out, std::string_view text);

// Makes zeros of those bytes of the record, but for the first `kept`.
void erase_bytes(std::string& record, ByteView bytes, size_t kept);

}  // namespace zond
