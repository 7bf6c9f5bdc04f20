#include "ui/index/hit_list.h"

#include <bit>
#include <numeric>

#include "output/hits/event_line.h"
#include "output/hits/hit_values.h"
#include "ui/index/lanes.h"

namespace zond {
namespace {

constexpr uint64_t kLongestSearchStep = 100 * kMillisecond;
constexpr size_t kLongestRowText = 400;

// The texts of a row.
class RowTexts {
 public:
  explicit RowTexts(const TraceInfo& info) : info_(info), values_(info), times_(info) {}

  // "TASK-TID TEXT", which is what a search looks in.
  std::string_view line(const Hit& hit) {
    const Event& event = *hit.event;
    if (!info_.tasks.still_holds(task_, event.tid, event.ts_ns)) {
      task_ = info_.tasks.span(event.tid, event.ts_ns);
      line_.clear();
      line_.put_printable(info_.tasks.name(event.tid, event.ts_ns));
      if (event.tid >= 0) line_.put("-" + std::to_string(event.tid));
      task_size_ = line_.size();
    }
    line_.truncate(task_size_);
    line_.put(' ');
    values_.put_text(line_, hit);
    return line_.view();
  }

  void write(JsonWriter& json, const HitStore::Row& row, uint64_t origin_ns, size_t longest) {
    TextBuffer time;
    if (info_.is_stamp(row.ts_ns())) time.commit(times_.write(time.reserve(TimestampPrinter::kRoom), row.ts_ns()));
    json.member("at", row.ts_ns() - std::min(row.ts_ns(), origin_ns)).member("time", trim(time.view()));
    if (row.loss != nullptr) return void(json.member("cpu", row.loss->cpu).member("lost", row.loss->count));
    const Hit& hit = *row.hit;
    const Event& event = *hit.event;
    const std::string_view whole = line(hit);
    const auto flags = flag_letters(event);
    json.member("cpu", event.cpu).member("task", whole.substr(0, task_size_));
    json.member("flags", std::string_view(flags.data(), info_.has_flags ? flags.size() : 0));
    json.member("name", hit.site->name).member("text", whole.substr(task_size_ + 1, longest));
    json.member("hasStack", hit.has_stack());
  }

  HitValues& values() { return values_; }

 private:
  const TraceInfo& info_;
  HitValues values_;
  TimestampPrinter times_;
  TaskSpan task_;
  TextBuffer line_;
  size_t task_size_ = 0;
};

}  // namespace

HitList::HitList(std::shared_ptr<Pass> pass, const Parameters& query)
    : pass_(std::move(pass)),
      is_chosen_(hit_choice(query, pass_->info(), pass_->question())),
      store_(pass_->info()),
      joiner_(pass_->info(), *this),
      assembler_(pass_->info(), pass_->question().scope.cpus, joiner_) {
  pass_->run(assembler_);
  store_.finish();
}

void HitList::on_hit(const Hit& hit) {
  if (is_chosen_(hit)) store_.add(hit);
}

size_t HitList::Search::rank_of(size_t number) const {
  size_t rank = 0;
  for (size_t word = 0; word < matches.size() && word * 64 < number; ++word)
    rank += std::popcount(number - word * 64 < 64 ? matches[word] << (64 - number % 64) : matches[word]);
  return rank;
}

std::vector<size_t> HitList::Search::numbers(size_t first, size_t count) const {
  std::vector<size_t> all;
  for (size_t word = 0, rank = 0; word < matches.size() && all.size() < count; ++word) {
    if (const size_t next = rank + std::popcount(matches[word]); next <= first) {
      rank = next;
      continue;
    }
    for (uint64_t bits = matches[word]; bits != 0 && all.size() < count; bits &= bits - 1) {
      if (rank++ >= first) all.push_back(word * 64 + std::countr_zero(bits));
    }
  }
  return all;
}

// A gap always matches, since what it hides might have.
void HitList::search_on(const std::string& text) const {
  if (search_.text != text) search_ = {text, std::vector<uint64_t>(store_.size() / 64 + 1)};
  const std::vector<std::string_view> words = split_words(text);
  const uint64_t until_ns = monotonic_ns() + kLongestSearchStep;
  RowTexts texts(pass_->info());
  HitStore::Cursor cursor(store_);
  for (size_t& number = search_.searched; number < store_.size(); ++number) {
    if (number % 4096 == 4095 && monotonic_ns() > until_ns) return;
    if (const Hit* hit = cursor.at(number).hit) {
      const std::string_view line = texts.line(*hit);
      if (!std::ranges::all_of(words, [&](std::string_view word) { return contains(line, word); })) continue;
    }
    search_.matches[number / 64] |= uint64_t{1} << number % 64;
    ++search_.found;
  }
}

std::string HitList::rows_json(const Parameters& query, uint64_t origin_ns) const {
  const std::string text = query.text("search");
  const std::lock_guard lock(search_mutex_);
  if (!text.empty()) search_on(text);
  const size_t total = text.empty() ? store_.size() : search_.found;
  const size_t count = query.number("count", 50, kMostRowsAsked);
  const size_t first = query.flag("last") ? total - std::min(total, count) : query.number("first", 0, total);
  std::vector<size_t> numbers(std::min(count, total - first));
  text.empty() ? std::iota(numbers.begin(), numbers.end(), first) : void(numbers = search_.numbers(first, count));

  JsonWriter json;
  json.open('{')
      .member("total", total)
      .member("first", first)
      .member("all", store_.size())
      .member("gaps", store_.gap_count());
  const size_t chosen = query.number("chosen", store_.size());
  json.key("chosen");
  chosen < store_.size() ? json.value(text.empty() ? chosen : search_.rank_of(chosen)) : json.value(-1);
  json.member("unsearched", text.empty() ? 0 : store_.size() - search_.searched).key("rows").open('[');
  RowTexts texts(pass_->info());
  HitStore::Cursor cursor(store_);
  for (const size_t number : numbers) {
    texts.write(json.open('{').member("number", number), cursor.at(number), origin_ns, kLongestRowText);
    json.close('}');
  }
  return json.close(']').close('}').text();
}

// Several CPUs may have an event at one time.
size_t HitList::number_at(uint64_t ts_ns, std::string_view lane) const {
  HitStore::Cursor cursor(store_);
  for (size_t number = store_.first_at(ts_ns); number < store_.size(); ++number) {
    const HitStore::Row row = cursor.at(number);
    if (row.ts_ns() > ts_ns) break;
    if (row.hit == nullptr) continue;
    const Event& event = *row.hit->event;
    using enum Lanes::Group::Is;
    if (lane == Lanes::key_of(task, event.task_key()) || lane == Lanes::key_of(cpu, event.cpu)) return number;
  }
  return store_.size();
}

std::string HitList::row_json(const Parameters& query, uint64_t origin_ns) const {
  const std::string lane = query.text("lane");
  const uint64_t at_ns = origin_ns + query.number("at");
  const size_t number =
      lane.empty() ? query.number("number", store_.first_at(at_ns), store_.size() - 1) : number_at(at_ns, lane);
  if (number >= store_.size()) throw FieldError("number", "the list has no such row");
  HitStore::Cursor cursor(store_);
  const HitStore::Row row = cursor.at(number);
  RowTexts texts(pass_->info());
  JsonWriter json;
  texts.write(json.open('{').member("number", number), row, origin_ns, SIZE_MAX);
  if (row.hit == nullptr) return json.close('}').text();

  // As text, because JavaScript would round a 64-bit number.
  JsonWriter details;
  texts.values().put_details(details, *row.hit);
  json.member("tid", row.hit->event->tid).member("duration", row.hit->duration_ns);
  JsonWriter fields;
  texts.values().put_json(fields, *row.hit);
  texts.values().put_frames(json.member("fields", fields.text()).key("stack"), {row.hit->stack, row.hit->user_stack});
  return json.member("details", details.text()).close('}').text();
}

}  // namespace zond
