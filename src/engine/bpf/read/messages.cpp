#include "engine/bpf/read/messages.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include "decode/preempt_count.h"
#include "engine/bpf/read/cells.h"
#include "engine/bpf/read/stacks.h"
#include "recording/dat/page_packer.h"
#include "wire/codec.h"

namespace zond::bpf {
namespace {

constexpr bool kSwap = needs_swap(false);

[[noreturn]] void refuse_message() { throw Error("zond-agent sent a record that no BPF program has made"); }

}  // namespace

MessageDecoder::MessageDecoder(const std::deque<ProbedSite>& sites, const TraceInfo& info)
    : sites_(sites), info_(info), stack_format_(info.formats.find("ftrace", "kernel_stack")) {
  for (const ProbedSite& site : sites) {
    const EventFormat* format = info.formats.find(site.first.event.system, site.first.event.event);
    first_format_ids_.push_back(format != nullptr ? format->id : site.first.format.id);
    if (site.reads && site.first.event.event == kPathCopyEvent) late_copy_ = &site.first;
  }
}

const ProbedSite& MessageDecoder::site_of(const Beginning& beginning) const {
  if (beginning.site >= sites_.size()) refuse_message();
  return sites_[beginning.site];
}

void MessageDecoder::begin_record(uint32_t format_id, Tid tid, uint64_t preempt_count) {
  store<uint16_t>(record_.data(), format_id, kSwap);
  record_[2] = static_cast<char>(preempt::event_flags_of(preempt_count));
  record_[3] = static_cast<char>(preempt_count & preempt::kDepth);
  store<uint32_t>(record_.data() + 4, tid, kSwap);
}

void MessageDecoder::put(const EventFormat& format, std::string_view field, uint64_t number) {
  const Field* found = find_field(format.fields, field);
  for (uint32_t at = 0; found != nullptr && at < found->size; ++at)
    record_[found->offset + at] = static_cast<char>(number >> 8 * at);
}

ByteView MessageDecoder::make_record(const ProbedSite& site, bool is_exit, ByteView bytes, const Message& message,
                                     uint64_t caller) {
  const Record& record = is_exit ? *site.exit : site.first;
  const bool is_late = !is_exit && record.format.find(kAgeField) != nullptr;
  record_.assign(bytes.substr(0, record.fixed_size));
  begin_record(is_exit ? record.format.id : first_format_ids_[site.number], message.tid,
               is_late ? message.beginning.preempt_count : message.preempt_count);
  for (const Field& field : record.format.fields) {
    if (field.storage != Field::Storage::data_loc) continue;
    const uint32_t length =
        std::min<uint32_t>(load<uint16_t>(bytes.data() + field.offset + 2, kSwap), record.text_size);
    store<uint32_t>(record_.data() + field.offset, length << 16 | record_.size(), kSwap);
    record_ += bytes.substr(record.text_offset(field), length);
  }
  if (is_late) {
    put(record.format, kAgeField, message.ts_ns - std::min(message.ts_ns, message.beginning.ts_ns));
    put(record.format, kFirstCpuField, message.beginning.cpu);
  }
  for (const FetchArgument& constant : site.constants) put(record.format, constant.name, constant.operand.number);
  if (site.function == 0) return record_;
  put(record.format, kPlaceField, site.function);
  put(record.format, kReturnedField, site.function);
  put(record.format, kReturnedToField, caller);
  if (site.hook.kind == Hook::Kind::trampoline) put(record.format, kCallerField, caller);
  return record_;
}

void MessageDecoder::append(const Field& field, ByteView content) {
  if (field.storage == Field::Storage::fixed) return void(content.copy(&record_[field.offset], field.size));
  store<uint32_t>(&record_[field.offset], content.size() << 16 | record_.size(), kSwap);
  record_ += content;
}

void MessageDecoder::decode_system_call(const ProbedSite& site, const Message& message, ByteView bytes,
                                        const Take& take) {
  const bool is_exit = message.parts == Message::exit;
  if (bytes.size() < sizeof message + kCallWordsSize || (is_exit && !site.exit)) refuse_message();
  const auto word_of = [&](const SystemCallRead& read) {
    return bytes.substr(sizeof message + read.argument * kWord, kWord);
  };
  const auto begin = [&](const Record& record) {
    record_.assign(record.fixed_size, '\0');
    begin_record(record.format.id, message.tid, message.preempt_count);
  };
  chunks_.clear();
  for (ByteView rest = bytes.substr(sizeof message + kCallWordsSize); rest.size() >= sizeof(Chunk);) {
    Chunk chunk;
    wire::Decoder{rest}(chunk);
    if (chunk.read >= site.reads->size() || chunk.length > kLongestText ||
        sizeof chunk + in_words(chunk.length) > rest.size())
      refuse_message();
    const SystemCallRead& read = (*site.reads)[chunk.read];
    const ByteView content = rest.substr(sizeof chunk, chunk.length);
    rest.remove_prefix(sizeof chunk + in_words(chunk.length));
    if (read.is_of_exit == is_exit) chunks_.emplace_back(&read, content);
    if (read.is_of_exit == is_exit || late_copy_ == nullptr) continue;
    begin(*late_copy_);
    for (const char* name : {"result", "address"}) append(*late_copy_->format.find(name), word_of(read));
    append(*late_copy_->format.find("text"), content);
    take(record_);
  }
  begin(is_exit ? *site.exit : site.first);
  for (const SystemCallRead& read : *site.reads) {
    if (read.kind == SystemCallRead::Kind::word && read.is_of_exit == is_exit) append(read.field, word_of(read));
  }
  for (const auto& [read, content] : chunks_) append(read->field, content);
  take(record_);
}

void MessageDecoder::take_stack(const Message& message, std::span<const uint64_t> frames, const Take& take) {
  if (stack_format_ == nullptr || frames.empty()) return;
  record_.assign(stack_format_->find("caller")->offset, '\0');
  begin_record(stack_format_->id, message.tid, message.preempt_count);
  put(*stack_format_, "size", frames.size());
  for (const uint64_t frame : frames) wire::Encoder{record_}(frame);
  take(record_);
}

void MessageDecoder::decode(ByteView bytes, const std::function<void(uint64_t, ByteView)>& take) {
  Message message;
  wire::Decoder{bytes}(message);
  const ProbedSite& site = site_of(message.beginning);
  const bool has_exit = (message.parts & Message::exit) != 0;
  if (site.reads)
    return decode_system_call(site, message, bytes, [&](ByteView record) { take(message.ts_ns, record); });
  if (bytes.size() < site.message_size() || (has_exit && !site.exit)) refuse_message();
  const std::vector<uint64_t> frames =
      site.frames == 0 ? std::vector<uint64_t>() : frames_in(bytes.substr(site.message_size()), site, info_.symbols);
  const uint64_t caller = frames.size() > 1 ? frames[1] : 0;
  if ((message.parts & Message::first) != 0)
    take(message.ts_ns, make_record(site, false, bytes.substr(sizeof message), message, caller));
  if (has_exit) take(message.ts_ns, make_record(site, true, bytes.substr(site.exit_offset()), message, caller));
  if (site.frames != kMostFrames) return;
  // A return probe fires in the caller.
  const bool is_in_caller = site.function != 0 && (has_exit || site.hook.at_return);
  take_stack(message, std::span(frames).subspan(is_in_caller ? 1 : 0),
             [&](ByteView record) { take(message.ts_ns, record); });
}

void MessageDecoder::decode_open_call(const Beginning& beginning, ByteView record, const std::vector<uint64_t>& frames,
                                      uint64_t ts_ns, const Take& take) {
  const Message message{.ts_ns = ts_ns,
                        .preempt_count = static_cast<uint32_t>(beginning.preempt_count),
                        .tid = beginning.tid,
                        .beginning = beginning};
  take(make_record(site_of(beginning), false, record, message, frames.size() > 1 ? frames[1] : 0));
  take_stack(message, frames, take);
}

Readout::Repack make_repacker(std::shared_ptr<MessageDecoder> decoder, const PageLayout& layout) {
  struct Progress {
    PagePacker packer;
    uint64_t last_ts_ns = 0;
    uint64_t lost = 0;
  };
  return [decoder = std::move(decoder), progress = std::make_shared<Progress>(Progress{PagePacker(layout)}), layout](
             ByteView records, const std::function<void(ByteView)>& take_page) {
    // A program that was interrupted sends its message after a later one.
    const auto pack = [&](uint64_t ts_ns, ByteView record) {
      progress->last_ts_ns = std::max(progress->last_ts_ns, ts_ns);
      if (progress->lost != 0) progress->packer.add_gap(progress->last_ts_ns, std::exchange(progress->lost, 0));
      progress->packer.add(progress->last_ts_ns, record);
    };
    while (!records.empty()) {
      uint32_t type = 0;
      uint16_t misc = 0;
      uint16_t size = 0;
      wire::Decoder{records}(type, misc, size);
      if (size < 3 * kWord || size > records.size()) refuse_message();
      if (type == PERF_RECORD_SAMPLE) decoder->decode(records.substr(kWord + 4, size - 2 * kWord), pack);
      if (type == PERF_RECORD_LOST) progress->lost += word_at(records, 2 * kWord);
      records.remove_prefix(size);
    }
    progress->packer.close_page();
    progress->packer.drain([&](ByteView pages) {
      for (; !pages.empty(); pages.remove_prefix(layout.page_size)) take_page(pages.substr(0, layout.page_size));
    });
  };
}

void deliver_open_calls(Agent& agent, const TableSizes& sizes, MessageDecoder& decoder, const TraceInfo& info,
                        uint64_t ts_ns, EventSink& sink) {
  const wire::BpfCells sets{static_cast<uint8_t>(Map::calls), 0, sizes.set_size(), sizes.call_sets, kWays * kWord};
  const wire::BpfCells marks{static_cast<uint8_t>(Map::state), state::kMarked, state::kBitmapSize};
  const auto contents = agent.call<wire::BpfContents>(wire::BpfRead{.parts = {sets, marks}});
  const ByteView exited = part_of(contents, 1, state::kBitmapSize);

  std::vector<std::pair<Beginning, ByteView>> calls;
  std::vector<wire::FileQuery> queries;
  const auto stack_path = [](const Beginning& call) { return fmt::format("/proc/{}/stack", call.tid); };
  for (ByteView set = part_of(contents, 0, sets.cell_size); !set.empty(); set.remove_prefix(sets.cell_size)) {
    for (uint32_t way = 0; way < kWays; ++way) {
      if (word_at(set, way * kWord) == 0) continue;
      const ByteView slot = set.substr(kWays * kWord + way * sizes.slot_size, sizes.slot_size);
      Beginning call;
      wire::Decoder{slot}(call);
      const ProbedSite& site = decoder.site_of(call);
      const size_t byte = static_cast<uint32_t>(call.tid) / 8;
      const bool has_exited = byte < exited.size() && (exited[byte] >> call.tid % 8 & 1) != 0;
      if (!site.waits_for_exit || (has_exited && site.is_decided_at_exit())) continue;
      calls.emplace_back(call, slot.substr(sizeof call));
      if ((site.frames == kMostFrames || contents.skipped > 0) && !agent.welcome().is_in_pid_namespace)
        queries.push_back({stack_path(call)});
    }
  }
  const Files stacks = queries.empty() ? Files() : agent.read(queries);
  std::ranges::sort(calls, {}, [](const auto& call) { return call.first.ts_ns; });
  for (const auto& [call, record] : calls) {
    Event event{.ts_ns = ts_ns, .cpu = call.cpu};
    const std::vector<uint64_t> frames =
        frames_in_text(stacks.text(stack_path(call)), decoder.site_of(call), info.symbols);
    // If its exit was skipped, a call only seems to be open.
    if (contents.skipped > 0 && frames.empty()) continue;
    decoder.decode_open_call(call, record, frames, ts_ns, [&](ByteView made) {
      if (info.formats.decode(made, event)) sink.on_event(event);
    });
  }
}

}  // namespace zond::bpf
