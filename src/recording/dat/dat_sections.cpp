#include "recording/dat/dat_sections.h"

#include <fmt/core.h>

#include <map>

#include "base/strings.h"

namespace zond::dat {
namespace {

void encode_header_info(Writer& out, const PageLayout& layout) {
  out.string("header_page")
      .sized<uint64_t>(fmt::format("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                                   "\tfield: local_t commit;\toffset:8;\tsize:{};\tsigned:1;\n"
                                   "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                                   "\tfield: char data;\toffset:{};\tsize:{};\tsigned:0;\n",
                                   layout.long_size, layout.data_offset, layout.page_size - layout.data_offset));
  out.string("header_event")
      .sized<uint64_t>(fmt::format("# compressed entry header\n\ttype_len    : {:4} bits\n\ttime_delta  : {:4} bits\n"
                                   "\tarray       :   32 bits\n\n\tpadding     : type == {}\n"
                                   "\ttime_extend : type == {}\n\ttime_stamp : type == {}\n"
                                   "\tdata max type_len  == {}\n",
                                   ring::kTypeBits, ring::kDeltaBits, ring::kPadding, ring::kTimeExtend,
                                   ring::kTimeStamp, ring::kLongestShortRecord));
}

void encode_formats(Writer& out, Id id, const FormatTable& formats) {
  std::map<std::string_view, std::vector<const EventFormat*>> systems;
  for (const auto& format : formats.all()) systems[format->system].push_back(format.get());
  const auto put_system = [&](const std::vector<const EventFormat*>& events) {
    out.number<uint32_t>(events.size());
    for (const EventFormat* format : events) out.sized<uint64_t>(format->text);
  };
  if (id == kFtraceEvents) return put_system(systems["ftrace"]);
  systems.erase("ftrace");
  out.number<uint32_t>(systems.size());
  for (const auto& [name, events] : systems) {
    out.string(name);
    put_system(events);
  }
}

// Other readers know only the layout of kallsyms.
std::string as_kallsyms(const KernelSymbols& symbols) {
  if (!symbols.has_addresses()) return {};
  if (!symbols.knows_only_call_sites()) return std::string(symbols.text());
  std::string text;
  for (const KernelSymbol& symbol : symbols.all()) {
    text += fmt::format("{:016x} t {}", symbol.address, symbol.name);
    text += symbol.module.empty() ? "\n" : fmt::format("\t[{}]\n", symbol.module);
  }
  return text;
}

std::string as_cmdlines(const TaskTable& tasks) {
  std::map<Tid, std::string> last_names;
  for (const auto& [tid, states] : tasks.all()) last_names[tid] = states.back().name;
  std::string text;
  for (auto& [tid, name] : last_names) {
    std::ranges::replace(name, '\n', ' ');
    if (tid > 0 && !trim(name).empty()) text += fmt::format("{} {}\n", tid, name);
  }
  return text;
}

void decode_header_info(Reader& in, TraceInfo& info) {
  if (in.string() != "header_page") throw Damage("header_page is missing", in.offset());
  const std::string header_page = in.sized<uint64_t>();
  // Kernels before 2.6.31 or so have no such file.
  if (!header_page.empty()) info.layout = PageLayout::parse(header_page, info.layout.big_endian);
  if (in.string() != "header_event") throw Damage("header_event is missing", in.offset());
  in.skip(in.number<uint64_t>());
}

void decode_system(Reader& in, std::string_view system, TraceInfo& info) {
  for (auto count = in.number<uint32_t>(); count > 0; --count) {
    const std::string text = in.sized<uint64_t>();
    try {
      info.formats.add(EventFormat::parse(system, text, info.layout));
    } catch (const Error&) {
      // The others are still good. Events of this one are counted as not understood.
    }
  }
}

void decode_cmdlines(std::string_view text, TaskTable& tasks) {
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const std::optional<Tid> tid = parse_number<Tid>(take_until(line, ' '));
    if (tid && line != "<...>" && tasks.find(*tid, 0) == nullptr) tasks.set(*tid, {.name = std::string(line)});
  }
}

}  // namespace

std::string encode_section(Id id, const TraceInfo& info) {
  Writer out(info.layout.big_endian);
  switch (id) {
    case kHeaderInfo: encode_header_info(out, info.layout); break;
    case kKallsyms: out.sized<uint32_t>(as_kallsyms(info.symbols)); break;
    case kPrintk: out.sized<uint32_t>(info.strings.text()); break;
    case kCmdlines: out.sized<uint64_t>(as_cmdlines(info.tasks)); break;
    default: encode_formats(out, id, info.formats); break;
  }
  return out.content();
}

void decode_section(Id id, Reader& reader, TraceInfo& info) {
  switch (id) {
    case kHeaderInfo: return decode_header_info(reader, info);
    case kFtraceEvents: return decode_system(reader, "ftrace", info);
    case kKallsyms: info.symbols = KernelSymbols(reader.sized<uint32_t>()); return;
    case kPrintk: info.strings = KernelStrings(reader.sized<uint32_t>()); return;
    case kCmdlines: return decode_cmdlines(reader.sized<uint64_t>(), info.tasks);
    default:
      for (auto count = reader.number<uint32_t>(); count > 0; --count) decode_system(reader, reader.string(), info);
  }
}

}  // namespace zond::dat
