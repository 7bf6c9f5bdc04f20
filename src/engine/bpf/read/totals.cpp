#include "engine/bpf/read/totals.h"

#include "engine/bpf/read/stacks.h"

namespace zond::bpf {
namespace {

using KeyForm = Total::Key::Form;

const ProbeEvent* event_in(const TraceInfo& info, const ProbedSite& site, const Column& column) {
  return &info.probes[site.first_probe + (column.is_of_exit ? 1 : 0)];
}

Total::Key key_of(const Column& column, const ProbedSite& site, const TakenCell& cell, const TraceInfo& info) {
  using Kind = Column::Kind;
  const ByteView bytes = cell.key.substr(column.offset, column.size);
  if (column.is_text)
    return {.form = KeyForm::text,
            .text = std::string(bytes.substr(0, bytes.find('\0'))),
            .event = column.kind == Kind::field ? event_in(info, site, column) : nullptr};
  const uint64_t number = bytes.empty() ? 0 : word_at(bytes, 0);
  switch (column.kind) {
    case Kind::thread:
    case Kind::process: return {KeyForm::task_id, number};
    case Kind::cpu: return {KeyForm::number, cell.head.cpu};
    case Kind::probe: return {.form = KeyForm::text, .text = site.first.event.name};
    case Kind::caller:
    case Kind::stack: break;
    default:
      return {column.names_function ? KeyForm::function : KeyForm::value, number, "", event_in(info, site, column)};
  }
  const bool is_at_return = site.hook.at_return || site.waits_for_exit;
  std::vector<uint64_t> frames =
      frames_in(cell.key.substr(site.key_size - site.frames * kWord, site.frames * kWord), site, info.symbols);
  if (is_at_return && site.function != 0) frames.front() = site.function;
  if (column.kind == Kind::stack && !frames.empty()) return {.form = KeyForm::stack, .frames = std::move(frames)};
  return frames.size() > 1 ? Total::Key{KeyForm::function, frames[1]} : Total::Key{KeyForm::unknown};
}

}  // namespace

Total total_of(const TakenCell& cell, const std::deque<ProbedSite>& sites, const TraceInfo& info) {
  const ProbedSite& site = sites[cell.site_among(sites.size())];
  Total total = cell.total();
  total.name = site.first.event.name;
  total.typed = site.first.event.typed;
  if (site.has_self_time && total.durations) total.self_ns = cell.spread->self;
  for (size_t i = 0; i < site.keys.size(); ++i)
    total.keys.push_back((cell.head.unknown >> i & 1) != 0 ? Total::Key{KeyForm::unknown}
                                                           : key_of(site.keys[i], site, cell, info));
  if (!site.value) return total;
  total.has_value = (cell.head.flags & KeyHead::has_value) != 0;
  total.bucket = word_at(cell.key, site.value->offset);
  total.sum = cell.sums.sum;
  if (site.value->kind == Column::Kind::field) total.value_event = event_in(info, site, *site.value);
  return total;
}

}  // namespace zond::bpf
