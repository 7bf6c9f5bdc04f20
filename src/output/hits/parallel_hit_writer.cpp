#include "output/hits/parallel_hit_writer.h"

#include <memory>

namespace zond {

ParallelHitWriter::ParallelHitWriter(Output& output, const TraceInfo& info)
    : own_(output.format(), info), text_(output, [format = output.format(), &info] {
        const auto writer = std::make_shared<WriterInMemory>(format, info);
        writer->output.text().clear();
        return [writer](const Batch& batch, TextBuffer& out) { print(batch, *writer, out); };
      }) {
  add_own_text();  // CSV's header
}

void ParallelHitWriter::print(const Batch& batch, WriterInMemory& writer, TextBuffer& out) {
  std::swap(writer.output.text(), out);
  const char* bytes = batch.bytes.view().data();
  Event event;
  Hit hit{&event};
  for (const Batch::Item& item : batch.items) {
    event = item.event;
    event.data = {bytes, item.event.data.size()};
    bytes += item.event.data.size();
    hit.site = item.site;
    item.site != nullptr ? writer.writer.on_hit(hit) : writer.output.text().put(event.data);
  }
  std::swap(writer.output.text(), out);
}

[[gnu::always_inline]] inline void ParallelHitWriter::add(const Event& event, const HitSite* site) {
  constexpr size_t kBatchItems = 2048;
  constexpr size_t kBatchBytes = 256 * 1024;
  Batch& batch = text_.batch();
  Batch::Item& item = batch.items.emplace_back();
  item.event = event;
  item.site = site;
  batch.bytes.put(event.data);
  if (batch.items.size() == kBatchItems || batch.bytes.size() >= kBatchBytes) text_.submit();
}

void ParallelHitWriter::add_own_text() {
  if (own_.output.text().size() != 0) add({.data = own_.output.text().view()}, nullptr);
  own_.output.text().clear();
}

void ParallelHitWriter::on_hit(const Hit& hit) {
  if (hit.is_only_an_event()) {
    ++queued_;
    return add(*hit.event, hit.site);
  }
  own_.writer.on_hit(hit);
  add_own_text();
}

void ParallelHitWriter::on_loss(const Loss& loss) {
  own_.writer.on_loss(loss);
  add_own_text();
}

void ParallelHitWriter::write_stack_record(const Event& event) {
  own_.writer.write_stack_record(event);
  add_own_text();
}

}  // namespace zond
