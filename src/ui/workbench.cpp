#include "ui/workbench.h"

#include <sys/stat.h>

#include <cstdlib>

#include "base/paths.h"

namespace zond {
namespace {

// Each holds a connection open, and a browser has only six for all its pages of one server.
constexpr size_t kMostPages = 4;

std::string make_private_folder() {
  std::string path = temporary_folder() + "/zond-ui.XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw SystemError("cannot make " + path, errno, "TMPDIR names another place");
  return path;
}

}  // namespace

Workbench::Workbench(UiSettings settings) : settings_(std::move(settings)) {
  for (const UiTarget& target : settings_.targets) catalogs_.emplace_back(settings_.program, target);
  for (const std::string& file : settings_.files) {
    struct stat status {};
    if (file == "-" || (::stat(file.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)))
      throw UsageError("the page reads its recording more than once, so it needs a file and not a pipe");
    files_.push_back(std::make_shared<UiSession>(settings_, file));
  }
  sessions_ = files_;
}

Workbench::~Workbench() {
  sessions_.clear();
  if (!folder_.empty()) ::rmdir(folder_.c_str());
}

// The last is shown, and compared with the one before it. So a start that fails costs nothing.
std::vector<std::shared_ptr<UiSession>> Workbench::worth_showing() const {
  std::vector<std::shared_ptr<UiSession>> some = sessions_;
  std::erase_if(some, [](const auto& session) { return session->came_to_nothing(); });
  return some;
}

std::shared_ptr<UiSession> Workbench::session() const {
  const std::lock_guard lock(mutex_);
  const auto some = worth_showing();
  if (some.empty()) throw UsageError("nothing has been captured yet");
  return some.back();
}

std::shared_ptr<const Snapshot> Workbench::earlier_snapshot() const {
  const std::lock_guard lock(mutex_);
  const auto some = worth_showing();
  return some.size() > 1 ? some.end()[-2]->snapshot() : nullptr;
}

std::string Workbench::view_command(const Parameters& query) const {
  const auto name_of = [](const auto& snapshot) { return snapshot ? snapshot->file().name() : "trace.dat"; };
  return ViewQuestion(query.text("verb"), query)
      .command_line(name_of(session()->snapshot()), name_of(earlier_snapshot()));
}

TargetCatalog& Workbench::catalog(const Parameters& query) {
  const uint64_t number = query.number("target");
  if (number >= catalogs_.size())
    throw FieldError("target", "there is no such target", "`zond ui --on HOST` names them");
  return catalogs_[number];
}

std::optional<std::string> Workbench::look(std::string_view name, const Parameters& query) {
  if (name == "state") return state();
  if (name == "check") return catalog(query).check();
  if (name == "search") return catalog(query).search(query.text("text"));
  if (name == "fields") return catalog(query).fields(query.text("probe"));
  if (name == "command") return JsonWriter().value(CaptureForm(query).command_line(catalog(query).target())).text();
  if (name == "view-command") return JsonWriter().value(view_command(query)).text();
  const auto shown = session();
  const auto snapshot = shown->snapshot();
  if (name == "answer") {
    return snapshot
               ? snapshot->answer(query.text("verb").empty() ? shown->own_question() : query, earlier_snapshot().get())
               : shown->own_answer();
  }
  if (!snapshot) throw UsageError("there is nothing to show yet");
  return snapshot->look(name, query);
}

std::optional<std::string> Workbench::act(std::string_view name, const Parameters& query) {
  if (name == "start") {
    start(query);
  } else if (name == "stop") {
    session()->stop();
  } else if (name == "show-file" && !files_.empty()) {
    show_files();
  } else {
    return std::nullopt;
  }
  return state();
}

void Workbench::show_files() {
  std::vector<std::shared_ptr<UiSession>> before;  // They go after the lock, because that may take a while.
  const std::lock_guard lock(mutex_);
  if (sessions_.back()->is_capturing()) throw UsageError("a capture is running", "stop it first");
  before = std::exchange(sessions_, files_);
}

void Workbench::start(const Parameters& query) {
  CaptureForm form(query);
  const UiTarget& target = catalog(query).target();
  const std::string page = query.text("page");
  std::vector<std::shared_ptr<UiSession>> before;  // They go after the lock, because that may take a while.
  const std::lock_guard lock(mutex_);
  if (!pages_.contains(page)) throw UsageError("this page has lost its connection to zond", "load it again");
  if (!sessions_.empty() && sessions_.back()->is_capturing()) throw UsageError("a capture is running", "stop it first");
  if (folder_.empty()) folder_ = make_private_folder();
  before = std::exchange(sessions_, worth_showing());
  if (sessions_.size() > 2) sessions_.erase(sessions_.begin(), sessions_.end() - 2);
  for (const auto& session : sessions_) {
    if (const auto snapshot = session->snapshot()) snapshot->forget();
  }
  const std::string path = folder_ + "/capture-" + std::to_string(++capture_count_) + ".dat";
  sessions_.push_back(std::make_shared<UiSession>(settings_, target, std::move(form), path, page));
}

std::string Workbench::state() const {
  JsonWriter json;
  json.open('{').key("targets").open('[');
  for (const TargetCatalog& catalog : catalogs_) json.value(catalog.target().name);
  json.close(']').member("hasFile", !files_.empty());
  const std::lock_guard lock(mutex_);
  const auto some = worth_showing();
  const auto write = [&](std::string_view key, const std::shared_ptr<UiSession>& session) {
    json.key(key);
    session ? session->write_state(json) : void(json.null());
  };
  const auto shown = some.empty() ? nullptr : some.back();
  write("session", shown);
  write("before", some.size() > 1 ? some.end()[-2] : nullptr);
  write("attempt", !sessions_.empty() && sessions_.back() != shown ? sessions_.back() : nullptr);
  return json.close('}').text();
}

bool Workbench::page_comes(const std::string& page) {
  const std::lock_guard lock(mutex_);
  if (pages_.size() >= kMostPages) return false;
  pages_.insert(page);
  return true;
}

void Workbench::page_leaves(const std::string& page) {
  const std::lock_guard lock(mutex_);
  pages_.erase(pages_.find(page));
  if (!sessions_.empty() && sessions_.back()->page() == page && !pages_.contains(page))
    sessions_.back()->stop("The capture ended because the page that started it was closed or reloaded.");
}

Fd Workbench::open_saved() const { return session()->open_saved(); }

}  // namespace zond
