#include "recording/text/text_survey.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace zond {
namespace {

constexpr size_t kMostTextEvents = 16384;
constexpr size_t kMostTextFunctions = 1 << 20;
constexpr size_t kMostTextInstances = 1024;
constexpr uint32_t kTextPageSize = 128 * 1024;  // so that the longest line fits, should the events be saved

std::string field_line(std::string_view declaration, uint32_t offset, uint32_t size, bool is_signed = false) {
  return fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n", declaration, offset, size, is_signed);
}

uint64_t hash_of_name(std::string_view name) {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  uint64_t hash = name.size();
  if (name.size() < 8) {
    for (const char c : name) hash = hash << 8 | static_cast<uint8_t>(c);
    return hash * kMixer >> 32;
  }
  for (size_t at = 0; at + 8 < name.size(); at += 8) hash = std::rotl((hash ^ load<uint64_t>(&name[at])) * kMixer, 29);
  hash = (hash ^ load<uint64_t>(&name[name.size() - 8])) * kMixer;
  return (hash ^ hash >> 32) * kMixer >> 32;
}

}  // namespace

size_t NameIndex::slot_of(std::string_view name) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash_of_name(name) & mask;
  while (slots_[slot].number != kMissing && slots_[slot].name != name) slot = (slot + 1) & mask;
  return slot;
}

uint32_t NameIndex::add(std::string_view name) {
  if (const uint32_t number = find(name); number != kMissing) return number;
  names_.emplace_back(name);
  const bool is_crowded = 2 * names_.size() > slots_.size();
  if (is_crowded) slots_.assign(2 * slots_.size(), {});
  for (uint32_t i = is_crowded ? 0 : names_.size() - 1; i < names_.size(); ++i)
    slots_[slot_of(names_[i])] = {names_[i], i};
  return names_.size() - 1;
}

void TextSurvey::take_head(const LineHead& head, TextSchema::Id id) {
  seen_ids_ |= 1U << id;
  has_flags_ |= head.has_flags;
  has_times_ |= head.has_time;
  has_only_counters_ &= head.is_counter;
  if (!span_) span_ = {head.ts_ns, head.ts_ns};
  is_in_time_order_ &= head.ts_ns >= span_->to_ns;
  span_ = {std::min(span_->from_ns, head.ts_ns), std::max(span_->to_ns, head.ts_ns)};
  if (!head.instance.empty() && schema_.instances.names().size() < kMostTextInstances)
    schema_.instances.add(head.instance);

  if (tasks_.size() <= head.cpu) tasks_.resize(head.cpu + 1);
  const Tid tid = head.tid.value_or(0);
  if (tid == 0 || head.comm == "<...>") return;
  TaskSpan& task = tasks_[head.cpu];
  if (!info_.tasks.still_holds(task, tid, UINT64_MAX - 1)) task = info_.tasks.span(tid, UINT64_MAX - 1);
  if (task.state != nullptr && task.state->name == head.comm &&
      (head.process == 0 || task.state->process == head.process))
    return;
  info_.tasks.set(tid, {head.ts_ns, std::string(head.comm), head.process});
}

void TextSurvey::add_function(std::string_view name) {
  if (!name.empty() && schema_.functions.names().size() < kMostTextFunctions) schema_.functions.add(name);
}

void TextSurvey::on_event(const LineHead& head, std::string_view name, std::string_view text) {
  take_head(head, TextSchema::kFirstEvent);
  uint32_t number = schema_.events.find(name);
  if (number == NameIndex::kMissing) {
    if (columns_.size() >= kMostTextEvents) name = kUnnamedTextEvent;
    number = schema_.events.add(name);
    columns_.resize(schema_.events.names().size());
  }
  if (!schema_.has_fields || name == kUnnamedTextEvent) return;

  std::vector<Column>& columns = columns_[number];
  split_text_fields(name, text, fields_);
  size_t expected = 0;
  for (const TextField& field : fields_) {
    auto column = columns.begin() + std::min(expected++, columns.size());
    if (column == columns.end() || column->name != field.name)
      column = std::ranges::find_if(columns, [&](const Column& known) { return known.name == field.name; });
    if (column == columns.end()) {
      if (columns.size() == kMostTextFields || field.name.starts_with("common_") || field.name.starts_with("__probe_"))
        continue;
      column = columns.insert(column, {std::string(field.name)});
    }
    column->is_string |= !field.number;
    if (field.number.value_or(0) >> 63 == 0) continue;
    // The kernel prints a system call's result in hexadecimal, and it is signed all the same.
    (field.value[0] == '-' || field.name == "ret" ? column->has_negative : column->has_huge) = true;
    column->is_pointer |= field.value.starts_with("0xffff") && field.name != "ret";
  }
}

void TextSurvey::on_function(const LineHead& head, std::string_view function, std::string_view caller) {
  take_head(head, TextSchema::kFunction);
  add_function(function);
  add_function(caller);
}

void TextSurvey::on_call(const LineHead& head, std::string_view function, uint32_t /*depth*/) {
  take_head(head, TextSchema::kCall);
  add_function(function);
}

void TextSurvey::on_return(const LineHead& head, const TextReturn& call) {
  on_call(head, call.function, call.depth);
  has_durations_ |= call.duration_ns.has_value();
  has_return_values_ |= call.value.has_value();
}

void TextSurvey::on_message(const LineHead& head, EventKind kind, std::string_view function,
                            std::string_view /*text*/) {
  take_head(head, kind == EventKind::marker ? TextSchema::kMarker : TextSchema::kPrintk);
  add_function(function);
}

void TextSurvey::on_stack(const LineHead& head, bool is_user, const std::vector<std::string>& frames) {
  take_head(head, is_user ? TextSchema::kUserStack : TextSchema::kKernelStack);
  for (const std::string& frame : frames) add_function(frame);
}

void TextSurvey::add_format(uint32_t id, std::string_view system, std::string_view name, const std::string& fields,
                            std::string_view print_format) {
  const std::string common =
      field_line("unsigned short common_type", 0, 2) + field_line("unsigned char common_flags", 2, 1) +
      field_line("unsigned char common_preempt_count", 3, 1) + field_line("int common_pid", 4, 4, true);
  const std::string text =
      fmt::format("name: {}\nID: {}\nformat:\n{}\n{}\nprint fmt: {}\n", name, id, common, fields, print_format);
  info_.formats.add(EventFormat::parse(system, text, info_.layout));
}

// These are laid out as a 64-bit kernel's own.
void TextSurvey::add_tracer_formats() {
  const auto word = [](std::string_view name, uint32_t offset) {
    return field_line(fmt::format("unsigned long {}", name), offset, 8);
  };
  const auto add = [this](TextSchema::Id id, std::string_view name, const std::string& fields, std::string_view print) {
    const TextSchema::Id seen_as = id == TextSchema::kReturn ? TextSchema::kCall : id;
    if ((seen_ids_ >> seen_as & 1) != 0) add_format(id, "ftrace", name, fields, print);
  };
  const std::string call = word("func", 8) + field_line("int depth", 16, 4, true);
  const std::string stack = field_line("int size", 8, 4, true) + field_line("unsigned long caller[]", 16, 0);
  add(TextSchema::kFunction, "function", word("ip", 8) + word("parent_ip", 16), R"("%ps", (void *)REC->ip)");
  add(TextSchema::kCall, "funcgraph_entry", call, R"("--> %ps", (void *)REC->func)");
  add(TextSchema::kReturn, "funcgraph_exit",
      call + word("calltime", 24) + word("rettime", 32) + (has_return_values_ ? word("retval", 40) : ""),
      R"("<-- %ps", (void *)REC->func)");
  add(TextSchema::kMarker, "print", word("ip", 8) + field_line("char buf[]", 16, 0),
      R"("%ps: %s", (void *)REC->ip, REC->buf)");
  add(TextSchema::kPrintk, "bprint", word("ip", 8) + word("fmt", 16) + field_line("char buf[]", 24, 0),
      R"("%ps: %s", (void *)REC->ip, REC->buf)");
  add(TextSchema::kKernelStack, "kernel_stack", stack, R"("%d", REC->size)");
  add(TextSchema::kUserStack, "user_stack", stack, R"("%d", REC->size)");
}

void TextSurvey::add_event_format(uint32_t number) {
  std::string fields = field_line(fmt::format("__data_loc char[] {}", kVerbatimField), TextSchema::kTextOffset, 4) +
                       field_line(fmt::format("u8 {}[8]", kPresenceField), TextSchema::kPresenceOffset, 8);
  uint32_t offset = TextSchema::kFieldsOffset;
  for (const Column& column : columns_[number]) {
    const bool is_signed = column.has_negative || !column.has_huge;
    if (column.is_string) {
      fields += field_line("__data_loc char[] " + column.name, offset, 4);
    } else {
      fields += field_line((is_signed           ? "s64 "
                            : column.is_pointer ? "void * "
                                                : "u64 ") +
                               column.name,
                           offset, 8, is_signed);
    }
    offset += 8;
  }
  add_format(TextSchema::kFirstEvent + number, kTextSystem, schema_.events.names()[number], fields,
             fmt::format(R"("%s", __get_str({}))", kVerbatimField));
}

void TextSurvey::finish(const TextRemarks& remarks) {
  info_.layout = {.big_endian = !needs_swap(true), .page_size = kTextPageSize};
  info_.cpu_count = std::max<uint32_t>(remarks.cpu_count, tasks_.size());
  info_.clock = has_times_ && has_only_counters_ ? "counter" : "";
  info_.has_flags = has_flags_;
  info_.has_times = has_times_;
  info_.has_durations = has_durations_ || (seen_ids_ >> TextSchema::kCall & 1) == 0;
  if (schema_.instances.names().size() > 1)
    info_.instances.assign(schema_.instances.names().begin(), schema_.instances.names().end());
  for (const auto& [cpu, task] : remarks.foresight.first_tasks) {
    if (info_.tasks.find(task.tid, 0) == nullptr) info_.tasks.set(task.tid, {.name = task.comm});
  }

  add_tracer_formats();
  for (uint32_t number = 0; number < columns_.size(); ++number) add_event_format(number);
  std::string symbols;
  uint32_t number = 0;
  for (const std::string& name : schema_.functions.names())
    symbols += fmt::format("{:x} {}\n", TextSchema::address_of(number++), name);
  info_.symbols = KernelSymbols::from_call_sites(std::move(symbols));
}

}  // namespace zond
