#include "ui/workbench.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "ui/index/views.h"

namespace zond {
namespace {

// Each holds a connection open, and a browser has only six for all its pages of one server.
constexpr size_t kMostPages = 4;

constexpr std::pair<std::string_view, std::string (*)(const TraceIndex&, const Parameters&)> kIndexViews[] = {
    {"counts", counts_json}, {"rows", rows_json},   {"row", row_json},
    {"tree", tree_json},     {"flame", flame_json}, {"timeline", timeline_json}};

std::string make_private_folder() {
  const char* base = std::getenv("TMPDIR");
  std::string path = std::string(base != nullptr && *base != '\0' ? base : "/tmp") + "/zond-ui.XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw SystemError("cannot make " + path, errno, "TMPDIR names another place");
  return path;
}

}  // namespace

Workbench::Workbench(const UiSettings& settings) : program_(settings.program) {
  for (const UiTarget& target : settings.targets) catalogs_.emplace_back(program_, target);
  if (settings.file.empty()) return;
  struct stat status {};
  if (settings.file == "-" || (::stat(settings.file.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)))
    throw UsageError("the page reads its recording more than once, so it needs a file and not a pipe");
  auto recording = open_recording(InputFile::open(settings.file));
  if (recording->is_profile())
    throw Error(settings.file + " holds the profiler's tables, and no events", "`zond report` prints those");
  shown_ = file_ = std::make_shared<UiSession>(program_, settings.file.substr(settings.file.rfind('/') + 1),
                                               settings.file, std::move(recording));
}

Workbench::~Workbench() {
  shown_.reset();
  if (!folder_.empty()) ::rmdir(folder_.c_str());
}

std::shared_ptr<UiSession> Workbench::session() const {
  const std::lock_guard lock(mutex_);
  if (!shown_) throw UsageError("nothing has been captured yet");
  return shown_;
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
  if (name == "command")
    return JsonWriter().value(command_line_for(CaptureForm(query), catalog(query).target())).text();
  if (name == "answer") {
    if (query.text("verb").empty()) return session()->answer(std::nullopt);
    const CaptureForm form(query);
    if (!form.is_charted()) throw FieldError("verb", "expected hist or latency");
    return session()->answer(form);
  }
  for (const auto& [view, write] : kIndexViews) {
    if (view != name) continue;
    const auto index = session()->index();
    if (!index) throw UsageError("there is nothing to show yet");
    return write(*index, query);
  }
  return std::nullopt;
}

std::optional<std::string> Workbench::act(std::string_view name, const Parameters& query) {
  if (name == "start") {
    start(query);
  } else if (name == "stop") {
    session()->stop();
  } else if (name == "show-file" && file_) {
    const std::lock_guard lock(mutex_);
    if (shown_->is_capturing()) throw UsageError("a capture is running", "stop it first");
    shown_ = file_;
  } else {
    return std::nullopt;
  }
  return state();
}

void Workbench::start(const Parameters& query) {
  CaptureForm form(query);
  const UiTarget& target = catalog(query).target();
  const std::string page = query.text("page");
  std::shared_ptr<UiSession> before;  // It goes after the lock, because that may take a while.
  const std::lock_guard lock(mutex_);
  if (!pages_.contains(page)) throw UsageError("this page has lost its connection to zond", "load it again");
  if (shown_ && shown_->is_capturing()) throw UsageError("a capture is running", "stop it first");
  if (folder_.empty()) folder_ = make_private_folder();
  const std::string path = folder_ + "/capture-" + std::to_string(++capture_count_) + ".dat";
  before = std::exchange(shown_, std::make_shared<UiSession>(program_, target, std::move(form), path, page));
}

std::string Workbench::state() const {
  JsonWriter json;
  json.open('{').key("targets").open('[');
  for (const TargetCatalog& catalog : catalogs_) json.value(catalog.target().name);
  json.close(']').member("hasFile", file_ != nullptr).key("session");
  const std::lock_guard lock(mutex_);
  shown_ ? shown_->write_state(json) : void(json.raw("null"));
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
  if (shown_ && shown_->page() == page && !pages_.contains(page)) shown_->stop();
}

Fd Workbench::open_saved() const {
  const auto shown = session();
  if (shown == file_ || shown->is_capturing()) throw UsageError("only a capture that has ended can be saved");
  return open_file(shown->path(), O_RDONLY);
}

}  // namespace zond
