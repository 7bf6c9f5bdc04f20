// What --decode has a system call's site fetch beside its values.
#include "base/strings.h"
#include "decode/forms/forms.h"
#include "decode/forms/system_call_table.h"
#include "resolve/kernel/kernel.h"
#include "resolve/site_values.h"

namespace zond {
namespace {

using Related = ArgumentForm::Related;

class SyscallDecoder {
 public:
  SyscallDecoder(const Syscall& call, const std::vector<Location>& locations, uint32_t word_size, Site& site)
      : call_(call), locations_(locations), word_size_(word_size), site_(site) {
    for (const FetchArgument& argument : site.at_exit) {
      if (argument.operand == Operand::result() && argument.value->form.name.empty()) result_ = argument.value;
    }
  }

  void add_argument(size_t index) {
    const std::optional<ProbeValue> value = plain_value(index);
    if (!value) return;
    const ArgumentForm how = form_of_argument(call_.kernel_name, word_size_, index, call_.parameters[index].name,
                                              value->style.kind == ValueStyle::Kind::pointer);
    const Form* form = find_form(how.form);
    if (form == nullptr || (how.is_filled_in && !result_)) return;
    const std::optional<ProbeValue> other = how.related == Related::result ? result_
                                            : how.related == Related::none ? std::nullopt
                                                                           : plain_value(how.related_index);
    if (how.related != Related::none && !other) return;
    if (how.form == "descriptor") return add_descriptor(site_.at_entry, *value, locations_[index]);

    std::vector<FetchArgument>& side = how.is_filled_in ? site_.at_exit : site_.at_entry;
    const std::string related = !other ? ""
                                : how.related == Related::pointee
                                    ? helper_field(side, as_at_entry(*other).load(0), std::string(kBytesType) + "[4]")
                                    : other->field;
    const Location pointer = how.is_filled_in ? Location::computed(as_at_entry(*value)) : locations_[index];
    ProbeValue& decoding = add_decoding(side, value->name, fetch_for(*form, *value, pointer));
    if (decoding.field.empty()) decoding.field = value->field;
    if (how.is_filled_in) decoding.form.result_field = result_->field;
    if (related.empty()) return;
    how.form == "buffer" || how.form == "text" ? void(decoding.length_field = related)
                                               : decoding.form.parts.push_back(related);
  }

  void add_result() {
    if (!result_) return;
    if (returns_descriptor(call_.kernel_name))
      return add_descriptor(site_.at_exit, *result_, Location::computed(Operand::result()));
    const auto command = call_.kernel_name.starts_with("fcntl") ? plain_value(1) : std::nullopt;
    if (!command) return;
    const std::string part = helper_field(site_.at_exit, as_at_entry(*command));
    ProbeValue& decoding =
        add_decoding(site_.at_exit, result_->name, {.style = result_->style, .form = "fcntl_result"});
    decoding.field = decoding.form.result_field = result_->field;
    decoding.form.parts.push_back(part);
  }

 private:
  static Operand as_at_entry(const ProbeValue& value) { return {Operand::Base::entry_field, value.field}; }

  // Nothing unless the probe shows the argument as the number that it is.
  std::optional<ProbeValue> plain_value(size_t index) const {
    for (const FetchArgument& argument : site_.at_entry) {
      if (index < locations_.size() && argument.value && !argument.is_decoding() && argument.value->form.name.empty() &&
          argument.operand == locations_[index].fetch())
        return argument.value;
    }
    return std::nullopt;
  }

  Fetch fetch_for(const Form& form, const ProbeValue& value, const Location& pointer) const {
    if (form.name == "strings") {
      Fetch fetch =
          fetch_pointee(pointer, {form.name, ValueType::Takes::strings, ValueType::kMostStrings + 1}, word_size_);
      fetch.parts.pop_back();  // The last pointer only says whether there are more.
      return fetch;
    }
    if (form.bytes == 0) return {.style = value.style, .form = std::string(form.name)};
    return fetch_pointee(pointer, {form.name, ValueType::Takes::bytes, form.bytes}, word_size_);
  }

  void add_descriptor(std::vector<FetchArgument>& side, const ProbeValue& value, const Location& location) const {
    ProbeValue& decoding = add_decoding(side, value.name, fetch_as(location, value.style, "path", word_size_));
    decoding.form = {"descriptor", {value.field}, value.name, &side == &site_.at_exit ? value.field : ""};
  }

  const Syscall& call_;
  const std::vector<Location>& locations_;
  uint32_t word_size_;
  Site& site_;
  std::optional<ProbeValue> result_;
};

}  // namespace

void add_syscall_decodings(const Syscall& call, const std::vector<Location>& locations, uint32_t word_size,
                           Site& site) {
  SyscallDecoder decoder(call, locations, word_size, site);
  for (size_t index = 0; index < call.parameters.size(); ++index) decoder.add_argument(index);
  decoder.add_result();
}

}  // namespace zond
