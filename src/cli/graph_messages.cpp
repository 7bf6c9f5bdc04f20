#include "cli/graph_messages.h"

namespace zond {

void GraphMessages::show(const Event& event) {
  if (output_.format() == Format::json) {
    if (!records_) records_.emplace(output_, info_);
    const HitSite site{.name = plain_name_of(*event.format)};
    return records_->on_hit({.event = &event, .site = &site});
  }
  if (!printer_) printer_.emplace(info_);
  comment_.clear();
  comment_.put_printable(printer_->message(event));
  graph_.add_note(event, comment_.view());
}

}  // namespace zond
