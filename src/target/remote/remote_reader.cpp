#include "target/remote/remote_reader.h"

#include <set>
#include <tuple>

#include "base/interruption.h"
#include "base/strings.h"
#include "target/agent.h"

namespace zond {

using Looking = wire::Look::Kind;

bool RemoteReader::Wish::operator<(const Wish& other) const {
  const auto key = [](const Wish& wish) {
    return std::tie(wish.look, wish.query.kind, wish.query.path, wish.query.offset, wish.query.size);
  };
  return key(*this) < key(other);
}

RemoteReader::RemoteReader(Agent& agent, const std::string& target)
    : agent_(agent), cache_(target, agent.surroundings()) {}

bool RemoteReader::lasts(const wire::FileQuery& query) const {
  return lasts_ != nullptr && lasts_(query, agent_.surroundings().dynamic_groups);
}

bool RemoteReader::is_cacheable(const Wish& wish) const { return is_setting_up_ && !wish.look && lasts(wish.query); }

const RemoteReader::Answer* RemoteReader::find(const Wish& wish) {
  if (const auto known = known_.find(wish); known != known_.end()) return &known->second;
  auto cached = is_cacheable(wish) ? cache_.load(wish.query.path) : std::nullopt;
  if (cached) return &(known_[wish] = std::move(cached->files));
  if (missed_) missed_->push_back(wish);
  return nullptr;
}

void RemoteReader::post(const Wish& wish, bool is_guess) {
  if (!wish.look) return posted_.push_back({wish, agent_.post(wire::Query{{wish.query}})});
  wire::Look request{*wish.look, wish.query.path, is_guess};
  if (wish.look == Looking::copy && !std::exchange(has_sent_stamps_, true)) request.known_stamps = cache_.stamps();
  posted_.push_back({wish, agent_.post(request), is_guess});
}

// A copy is known by its stamp.
void RemoteReader::take_look(const Wish& wish, Answer files, bool is_guess) {
  if (files.empty()) throw Error("zond-agent gave no answer about " + wish.query.path);
  wire::FileAnswer file = std::move(files.back());
  files.pop_back();
  if (file.error == EFBIG && is_guess) return;
  for (wire::FileAnswer& other : files) {
    if (!other.path.empty()) known_[{Looking::link, {other.path}}] = {other};
    if (other.path.empty() && other.error == 0)
      cache_.store_copy(parse_number(file.content).value_or(0), other.content);
  }
  known_[{wish.look, {file.path}}] = known_[wish] = {file};
}

void RemoteReader::collect() {
  for (const auto& [wish, ticket, is_guess] : std::exchange(posted_, {})) {
    auto answers = agent_.reply_to<wire::Answers>(ticket);
    if (wish.look) {
      take_look(wish, std::move(answers.files), is_guess);
      continue;
    }
    const auto is_whole = [](const wire::FileAnswer& file) { return file.error == 0 && !file.content.empty(); };
    if (is_cacheable(wish) && !answers.files.empty() && std::ranges::all_of(answers.files, is_whole))
      cache_.store(wish.query.path, answers);
    known_[wish] = std::move(answers.files);
  }
}

Files RemoteReader::read(const std::vector<wire::FileQuery>& queries) {
  // What was not asked for ahead may be the kernel's changing state, so it is not kept.
  std::vector<Wish> fetched_now;
  std::set<Wish> on_the_way;
  for (const Posted& posted : posted_) on_the_way.insert(posted.wish);
  for (const wire::FileQuery& query : queries) {
    const Wish wish{.query = query};
    if (!missed_ && !on_the_way.contains(wish) && find(wish) == nullptr) post(fetched_now.emplace_back(wish), false);
  }
  collect();
  Files files;
  for (const wire::FileQuery& query : queries) {
    if (const Answer* answer = find({.query = query})) files.add({*answer});
  }
  for (const Wish& wish : fetched_now) known_.erase(wish);
  return files;
}

std::optional<std::string> RemoteReader::look(Looking kind, const std::string& path) {
  const Wish wish{kind, {path.starts_with('/') ? path : agent_.surroundings().directory + "/" + path}};
  collect();
  if (!is_setting_up_ && (kind != Looking::link || path.starts_with("/proc/"))) known_.erase(wish);
  if (!missed_ && find(wish) == nullptr) {
    post(wish, false);
    collect();
  }
  const Answer* answer = find(wish);
  if (answer == nullptr || answer->front().error != 0) return std::nullopt;
  std::string content = answer->front().content;
  if (!is_setting_up_ && kind != Looking::link) known_.clear();
  return content;
}

std::optional<std::string> RemoteReader::read(const std::string& path) {
  if (!lasts({path})) return look(Looking::content, path);
  Files files = read(std::vector<wire::FileQuery>{{path}});
  return files.has(path) ? std::optional(files.take(path)) : std::nullopt;
}

std::optional<std::string> RemoteReader::read_part(const std::string& path, uint64_t offset, uint32_t size) {
  Files files = read(std::vector<wire::FileQuery>{{path, wire::FileQuery::Kind::part, offset, size}});
  return files.has(path) ? std::optional(files.take(path)) : std::nullopt;
}

std::optional<std::string> RemoteReader::read_link(const std::string& path) {
  return path == "/proc/self/cwd" ? agent_.surroundings().directory : look(Looking::link, path);
}

std::vector<std::string> RemoteReader::list(const std::string& directory) {
  const std::string joined = look(Looking::list, directory).value_or("");
  const std::vector<std::string_view> names = split(joined, '/');
  return {names.begin(), names.end()};
}

Fd RemoteReader::open(const std::string& path) {
  const auto stamp = parse_number(look(Looking::copy, path).value_or(""));
  return stamp ? cache_.open_copy(*stamp) : Fd();
}

std::string RemoteReader::environment(const std::string& name) {
  const wire::Surroundings& surroundings = agent_.surroundings();
  return name == "PATH" ? surroundings.path : name == "LD_LIBRARY_PATH" ? surroundings.library_path : "";
}

void RemoteReader::ask_ahead(const std::function<void()>& work) {
  collect();
  missed_.emplace();
  try {
    work();
  } catch (const Error&) {
    if (missed_->empty() || agent_.is_lost() || is_interrupted()) {
      missed_.reset();
      throw;
    }
  }
  // Only the first is sure to be needed. The others may have been tried just because it seemed to be missing.
  std::set<Wish> asked;
  const std::vector<Wish> missed = *std::exchange(missed_, std::nullopt);
  for (const Wish& wish : missed) {
    if (asked.insert(wish).second) post(wish, asked.size() > 1);
  }
}

void RemoteReader::ask_ahead(const std::vector<wire::FileQuery>& queries) {
  for (const wire::FileQuery& query : queries) {
    const Wish wish{.query = query};
    if (!is_cacheable(wish) || find(wish) == nullptr) post(wish, false);
  }
}

void RemoteReader::run_until_fetched(const std::function<void()>& work) {
  do {
    ask_ahead(work);
  } while (!posted_.empty());
}

void RemoteReader::end_set_up() {
  collect();
  known_.clear();
  is_setting_up_ = false;
}

}  // namespace zond
