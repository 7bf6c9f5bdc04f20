#include "run/export_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "base/strings.h"

namespace zond {

ExportFile::ExportFile(const RunSettings& settings, const TraceInfo& info, const Recording* recording)
    : file_(settings.exported.path, {settings.input.path, settings.save.path}, settings.exported.format->records),
      facts_of_capture_{.command = settings.command_line} {
  if (settings.exported.format->is_binary && file_.output().is_terminal())
    throw UsageError("this format is binary, and would garble a terminal", "name a file with -o");
  const std::string& source = settings.input.path;
  const std::string title = source.empty()  ? settings.command_line
                            : source == "-" ? "trace"
                                            : std::string(base_name(source));
  exporter_ = settings.exported.format->make(
      {file_.output(), info, recording != nullptr ? recording->facts() : facts_of_capture_, title});
}

void ExportFile::finish(const TraceTotals& totals) {
  exporter_->finish(totals);
  file_.finish();
}

int ResultFile::open(const std::string& path, const std::vector<std::string>& recordings) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the file's size is then an error like a full disk.
  if (path == "-") return STDOUT_FILENO;
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  for (const std::string& recording : recordings) {
    struct stat input {};
    const bool is_there = (recording == "-" ? ::fstat(STDIN_FILENO, &input) : ::stat(recording.c_str(), &input)) == 0;
    if (path == recording || (exists && is_there && old.st_dev == input.st_dev && old.st_ino == input.st_ino))
      throw UsageError(path + " is the recording itself, which the export would replace");
  }
  if (!exists || S_ISREG(old.st_mode)) return file_.emplace(path).fd();
  device_ = open_file(path, O_WRONLY);
  return device_.get();
}

void ResultFile::finish() {
  output_.flush();
  if (file_) file_->put_in_place();
}

}  // namespace zond
