#include "unit/support/made_up_trace.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/strings.h"
#include "decode/print/print_format.h"
#include "recording/dat/dat_format.h"

namespace zond {

std::string format_file(std::string_view name, int id, const std::vector<std::string>& fields, std::string_view print) {
  const auto lines = [](const std::vector<std::string>& descriptions) {
    std::string text;
    for (const std::string& description : descriptions) {
      const std::vector<std::string_view> parts = split(description, ';');
      text += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n", parts[0], parts[1], parts[2], parts[3]);
    }
    return text;
  };
  return fmt::format("name: {}\nID: {}\nformat:\n{}\n{}\nprint fmt: {}\n", name, id,
                     lines({"unsigned short common_type;0;2;0", "unsigned char common_flags;2;1;0",
                            "unsigned char common_preempt_count;3;1;0", "int common_pid;4;4;1"}),
                     lines(fields), print);
}

MadeUpTrace::MadeUpTrace(const PageLayout& layout) {
  info.layout = layout;
  info.cpu_count = 4;
  info.formats.add(EventFormat::parse(
      "test", format_file("ping", 300, {"u32 n;8;4;0", "char text[];12;0;0"}, R"("n=%u text=%s", REC->n, REC->text)"),
      layout));
}

void MadeUpTrace::ping(EventSink& sink, uint64_t ts_ns, uint32_t cpu, Tid tid, uint32_t n,
                       std::string_view text) const {
  dat::Writer record(info.layout.big_endian);
  record.number<uint16_t>(300).number<uint16_t>(0).number<uint32_t>(tid).number<uint32_t>(n).string(text);
  Event event{.ts_ns = ts_ns, .cpu = cpu};
  info.formats.decode(record.content(), event);
  sink.on_event(event);
}

void Transcript::on_event(const Event& event) {
  TextBuffer text;
  const EventFormat& format = *event.format;
  if (format.kind == EventKind::tracepoint && shows_fields) {
    text.put(format.name + " ");
    put_raw_fields(text, format, event.data);
  } else if (format.kind == EventKind::tracepoint || is_message(format.kind)) {
    printer_.put(text, event);
  } else {
    text.put(format.name);
    for (const Field& field : format.fields) {
      const ByteView content = field.bytes(event.data);
      if (includes(std::vector<std::string>{"ip", "parent_ip", "func", "caller"}, field.name)) {
        for (size_t at = 0; at + 8 <= content.size(); at += 8) {
          text.put(' ');
          info_.symbols.put_name(text, load<uint64_t>(&content[at]));
        }
      } else if (field.name == "rettime") {
        text.put(fmt::format(" {}ns", field.integer(event.data) - format.find("calltime")->integer(event.data)));
      } else if (field.name == "retval" && field.is_in(event.data)) {
        text.put(fmt::format(" ={}", static_cast<int64_t>(field.integer(event.data))));
      }
    }
  }
  lines.push_back(fmt::format("{} [{}] {}-{} {}", event.ts_ns, event.cpu, info_.tasks.name(event.tid, event.ts_ns),
                              event.tid, text.view()));
}

void Transcript::on_loss(const Loss& loss) {
  lines.push_back(fmt::format("[{}] lost {}", loss.cpu, loss.count ? std::to_string(*loss.count) : "?"));
}

std::unique_ptr<Recording> open_bytes(std::string_view bytes) {
  return open_recording(InputFile::from_bytes(bytes, "FILE"));
}

std::vector<std::string> transcript_of(const Recording& recording, const TimeRange& range) {
  Transcript transcript(recording.info());
  recording.read(transcript, range);
  return transcript.lines;
}

ScratchFolder::ScratchFolder() {
  if (::mkdtemp(path_.data()) == nullptr) throw SystemError("cannot make a folder", errno);
}

ScratchFolder::~ScratchFolder() {
  std::vector<std::string> names;
  try_list_directory(path_, names);
  for (const std::string& name : names) std::remove(path(name).c_str());
  std::remove(path_.c_str());
}

std::string output_of(const std::string& command) {
  FILE* pipe = ::popen(command.c_str(), "r");
  std::string output;
  if (pipe == nullptr || try_read_all(::fileno(pipe), output) + ::pclose(pipe) != 0) throw Error("failed: " + command);
  return output;
}

}  // namespace zond
