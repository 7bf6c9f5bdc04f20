#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_buffer.h"
#include "decode/event_format.h"
#include "model/probe_event.h"

namespace zond {

struct Form;
struct TraceInfo;

// A ProbeValue whose fields have been looked up in its event's format.
class TypedValue {
 public:
  TypedValue(const ProbeValue& value, const EventFormat& format);

  const ProbeValue& value() const { return *value_; }
  const std::string& name() const { return value_->name; }
  const ValueStyle& style() const { return value_->style; }
  const Field* field() const { return field_; }
  bool is_path() const { return value_->is_path; }
  bool is_appended() const { return field_ != nullptr && field_->storage == Field::Storage::appended; }
  // Whether only the call's exit is sure to have it; see LateValues.
  bool may_come_late() const { return is_path() || is_appended() || value_->form.argv_index; }
  const Form* form() const { return form_; }  // null for none
  // Null where there is no such part.
  const Field* part(size_t index) const { return index < parts_.size() ? parts_[index] : nullptr; }

  // False if it cannot be known at this place, or if a pointer on the way to it was null or an error.
  bool is_known(ByteView record) const;

  // Nothing for what is not known.
  std::optional<uint64_t> number(ByteView record) const;
  uint64_t number_of(uint64_t fetched) const;
  std::optional<double> real_number(ByteView record) const;
  std::optional<std::string_view> text(ByteView record) const;

  // Of text that a pointer leads to: the pointer itself.
  std::optional<uint64_t> address(ByteView record) const;
  bool has_address() const { return value_->is_behind_pointer && !guards_.empty(); }

  // Whether text() is only the start of as many bytes as its length says.
  bool is_cut(ByteView record) const;

  // Gives a path that could not be read its text, if `address` is where it was to be read from.
  void fill_in_path(std::string& record, uint64_t address, std::string_view path) const;

  // As its form has it, which it must have. False, with nothing written, if it is not known.
  bool show(TextBuffer& out, ByteView record, const TraceInfo& info) const;

  // Whether more may be fetched for it than it shows, which the next makes zeros of.
  bool may_have_excess() const;
  void erase_excess(std::string& record) const;

 private:
  const ProbeValue* value_;
  const Form* form_;
  const Field* result_;
  std::vector<const Field*> parts_;
  const Field* field_;
  const Field* length_;
  const Field* high_;
  std::vector<const Field*> guards_;
};

std::vector<TypedValue> typed_values(const ProbeEvent& probe, const EventFormat& format);

// For a field that could not be read. Any other stays as it is.
void fill_in_text(std::string& record, const Field& field, ByteView text);

// Neither null, nor a field of a null pointer, nor one of the kernel's error pointers.
bool is_plausible_pointer(const Field& field, ByteView record);

}  // namespace zond
