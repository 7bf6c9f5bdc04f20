#include "recording/dat/notes.h"

#include <fmt/core.h>

#include <type_traits>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "wire/codec.h"

namespace zond {
namespace {

// Raised only for a change that an older reader would get wrong. New kinds and keys need none.
constexpr int kNotesVersion = 3;

// Version 2 has spans and forms, and 3 the graphs of programs. A trace without them is still right for older readers.
int least_version_for(const TraceInfo& info) {
  if (info.has_program_graph()) return 3;
  const auto has_form = [](const ProbeValue& value) { return !value.form.name.empty(); };
  const auto is_newer = [&](const ProbeEvent& probe) {
    return probe.span || std::ranges::any_of(probe.values, has_form);
  };
  return std::ranges::any_of(info.probes, is_newer) ? 2 : 1;
}

std::string encoded(const auto& value) {
  std::string bytes;
  wire::Encoder{bytes}(value);
  return bytes;
}

// Each of these names the keys of one kind of note, for both writing and reading. Enums are kept as numbers.
void keys_of_probe(auto& note, auto& probe) {
  note("system", probe.system);
  note("event", probe.event);
  note("name", probe.name);
  note("typed", probe.typed);
  note("condition", probe.condition);
  note("role", probe.role);
  note("call", probe.call);
  note("silent", probe.is_silent);
  note("as_function", probe.as_function);
  note("pairing", probe.pairing);
  note("key_offset", probe.key_offset);
  note("jumps_to_itself", probe.jumps_to_itself);
  note("may_return_unseen", probe.may_return_unseen);
  note("display", probe.display);
}

void keys_of_trace(auto& note, auto& info) {
  note("cpus", info.cpu_count);
  note("machine", info.machine);
  note("release", info.release);
  note("clock", info.clock);
  note("graph_hides_sleep", info.graph_hides_sleep);
  note("has_flags", info.has_flags);
  note("has_times", info.has_times);
  note("has_durations", info.has_durations);
  note("has_cpus", info.has_cpus);
  note("untimed_from", info.untimed_from_ns);
}

void keys_of_task(auto& note, auto& state) {
  note("since", state.since_ns);
  note("name", state.name);
  note("process", state.process);
}

void keys_of_change(auto& note, auto& change) {
  note("kind", change.kind);
  note("ts", change.ts_ns);
  note("tid", change.tid);
  note("old_tid", change.old_tid);
}

void keys_of_totals(auto& note, auto& totals) {
  note("lost", totals.lost);
  note("missed", totals.missed);
  note("unparsed", totals.unparsed);
  note("flaw", totals.flaw);
}

// Appends one line.
class NoteOut {
 public:
  NoteOut(std::string& lines, std::string_view kind) : lines_(lines) { lines_ += kind; }
  ~NoteOut() { lines_ += '\n'; }

  template <typename T>
  NoteOut& operator()(std::string_view key, const T& value) {
    ((lines_ += ' ') += key) += '=';
    if constexpr (std::is_enum_v<T>) {
      lines_ += std::to_string(static_cast<int>(value));
    } else if constexpr (std::is_integral_v<T>) {
      lines_ += std::to_string(value);
    } else {
      for (const char c : std::string_view(value)) {
        if (c > ' ' && c <= '~' && c != '%') {
          lines_ += c;
        } else {
          lines_ += fmt::format("%{:02X}", static_cast<uint8_t>(c));
        }
      }
    }
    return *this;
  }

 private:
  std::string& lines_;
};

// Reads one line. A key that is missing leaves its variable as it is.
class NoteIn {
 public:
  explicit NoteIn(std::string_view line) : kind(take_until(line, ' ')), pairs_(split(line, ' ')) {}

  template <typename T>
  void operator()(std::string_view key, T& value) const {
    for (std::string_view pair : pairs_) {
      if (take_until(pair, '=') != key) continue;
      if constexpr (std::is_same_v<T, std::string>) {
        value = unescaped(pair);
      } else {
        value = static_cast<T>(pair.starts_with('-') ? parse_number<int64_t>(pair).value_or(0)
                                                     : parse_number(pair).value_or(0));
      }
    }
  }

  template <typename T>
  T get(std::string_view key) const {
    T value{};
    (*this)(key, value);
    return value;
  }

  std::string_view kind;

 private:
  static std::string unescaped(std::string_view text) {
    std::string plain(take_until(text, '%'));
    while (text.size() >= 2) {
      plain += static_cast<char>(parse_number<uint8_t>(text.substr(0, 2), 16).value_or('?'));
      text.remove_prefix(2);
      plain += take_until(text, '%');
    }
    return plain;
  }

  std::vector<std::string_view> pairs_;
};

ProbeEvent probe_in(const NoteIn& note) {
  const auto decode = [&](std::string_view key, auto& value) {
    if (const auto bytes = note.get<std::string>(key); !bytes.empty()) wire::Decoder{bytes}(value);
  };
  ProbeEvent probe;
  std::vector<ValueForm> forms;
  keys_of_probe(note, probe);
  decode("values", probe.values);
  decode("forms", forms);
  decode("places", probe.places);
  decode("span", probe.span);
  decode("graph", probe.graph);
  for (size_t i = 0; i < std::min(forms.size(), probe.values.size()); ++i) probe.values[i].form = forms[i];
  return probe;
}

KernelSymbols as_call_sites(const KernelSymbols& symbols) {
  std::string text;
  for (const KernelSymbol& symbol : symbols.all()) {
    text += fmt::format("{:x} {}", symbol.address, symbol.name);
    text += symbol.module.empty() ? "\n" : fmt::format(" [{}]\n", symbol.module);
  }
  return KernelSymbols::from_call_sites(std::move(text));
}

}  // namespace

void NoteWriter::note_news(const TraceInfo& info) {
  std::string trace_line;
  {
    NoteOut note(trace_line, "trace");
    note("version", least_version_for(info))("only_call_sites", info.symbols.knows_only_call_sites());
    keys_of_trace(note, info);
  }
  if (trace_line != trace_line_) lines_ += trace_line_ = trace_line;

  while (probes_noted_ < info.probes.size()) {
    NoteOut note(lines_, "probe");
    const ProbeEvent& probe = info.probes[probes_noted_++];
    keys_of_probe(note, probe);
    const std::vector<ValueForm> forms = each_of(probe.values, &ProbeValue::form);
    if (!probe.values.empty()) note("values", encoded(probe.values));
    if (forms != std::vector<ValueForm>(forms.size())) note("forms", encoded(forms));
    if (!probe.places.empty()) note("places", encoded(probe.places));
    if (probe.span) note("span", encoded(probe.span));
    if (probe.graph) note("graph", encoded(probe.graph));
  }
  while (roots_noted_ < info.graph_roots.size())
    NoteOut(lines_, "graph_root")("name", info.graph_roots[roots_noted_++]);
  while (own_tasks_noted_ < info.own_tasks.size())
    NoteOut(lines_, "own_task")("tid", info.own_tasks[own_tasks_noted_++]);
  if (std::exchange(constants_noted_, info.constants.size()) != info.constants.size()) {
    for (const auto& [name, value] : info.constants) NoteOut(lines_, "constant")("name", name)("value", value);
  }
  while (attachments_noted_ < info.attachments.size()) {
    const Attachment& attachment = info.attachments[attachments_noted_++];
    NoteOut(lines_, "attachment")("name", attachment.name)("data", attachment.data);
  }
}

void NoteWriter::note_capture(std::string_view command, const std::vector<uint32_t>& cpus, bool has_stacks,
                              bool is_of_command) {
  std::string cpu_list;
  for (const uint32_t cpu : cpus) cpu_list += (cpu_list.empty() ? "" : ",") + std::to_string(cpu);
  NoteOut(lines_, "capture")("command", command)("cpus", cpu_list)("stacks", has_stacks)("of_command", is_of_command);
}

void NoteWriter::note_start(uint64_t ts_ns) { NoteOut(lines_, "start")("ts", ts_ns); }

void NoteWriter::note_task(Tid tid, const TaskState& state) {
  NoteOut note(lines_, "task");
  keys_of_task(note("tid", tid), state);
}

void NoteWriter::note_task_change(const TaskChange& change) {
  NoteOut note(lines_, "task_change");
  keys_of_change(note, change);
}

void NoteWriter::note_task_end(const TaskEnd& end) { NoteOut(lines_, "task_end")("tid", end.tid)("ts", end.ts_ns); }

void NoteWriter::note_progress(uint64_t ts_ns, const TraceTotals& totals) {
  NoteOut note(lines_, "totals");
  keys_of_totals(note("ts", ts_ns), totals);
}

std::string NoteWriter::take() { return std::exchange(lines_, {}); }

bool notes_change_symbols(std::string_view notes) { return contains(notes, " only_call_sites=1"); }

void apply_notes(std::string_view notes, TraceInfo& info, RecordingFacts& facts) {
  if (notes.empty()) return;
  info.tasks = {};
  bool has_only_call_sites = false;
  while (!notes.empty()) {
    const NoteIn note(take_until(notes, '\n'));
    if (note.kind == "trace") {
      if (note.get<int>("version") > kNotesVersion)
        throw Error("a later zond wrote it, in a way that this one cannot read");
      note("only_call_sites", has_only_call_sites);
      keys_of_trace(note, info);
      info.cpu_count = std::min(info.cpu_count, kMaxCpus);
    } else if (note.kind == "probe") {
      info.probes.push_back(probe_in(note));
    } else if (note.kind == "graph_root") {
      info.graph_roots.push_back(note.get<std::string>("name"));
    } else if (note.kind == "own_task") {
      info.own_tasks.push_back(note.get<Tid>("tid"));
    } else if (note.kind == "constant") {
      note("value", info.constants[note.get<std::string>("name")]);
    } else if (note.kind == "attachment") {
      info.attachments.push_back({note.get<std::string>("name"), note.get<std::string>("data")});
    } else if (note.kind == "capture") {
      note("command", facts.command);
      note("stacks", facts.has_stacks);
      note("of_command", facts.is_of_command);
      facts.cpus = parse_cpu_list(note.get<std::string>("cpus")).value_or(std::vector<uint32_t>());
    } else if (note.kind == "start") {
      facts.started_ns = note.get<uint64_t>("ts");
    } else if (note.kind == "task") {
      TaskState state;
      keys_of_task(note, state);
      info.tasks.set(note.get<Tid>("tid"), std::move(state));
    } else if (note.kind == "task_change") {
      keys_of_change(note, facts.task_changes.emplace_back());
    } else if (note.kind == "task_end") {
      facts.task_ends.push_back({note.get<uint64_t>("ts"), note.get<Tid>("tid")});
    } else if (note.kind == "totals") {
      keys_of_totals(note, facts.totals);
      facts.ended_ns = note.get<uint64_t>("ts");
    }
  }
  if (!facts.ended_ns) facts.totals.flaw = "its capture had not ended when it was last written";
  if (has_only_call_sites) info.symbols = as_call_sites(info.symbols);
}

}  // namespace zond
