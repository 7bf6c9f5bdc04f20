#include "recording/recorder.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/strings.h"
#include "recording/dat/dat_sections.h"
#include "recording/dat/dat_writer.h"

namespace zond {
namespace {

constexpr uint64_t kSaveInterval = 250 * kMillisecond;  // what `kill -9` can cost
constexpr size_t kChunksInAll = 8 * kMebibyte;
constexpr size_t kLongestChunk = 256 * kKibibyte;

// A pipe or a device must be written to, never replaced.
Fd open_if_not_regular(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return {};
  return open_file(path, O_WRONLY);
}

uint64_t replace_with_trace_dat(Spool& spool, const std::string& path, int version) {
  ReplacementFile file(path);
  write_trace_dat(spool, version, file.fd(), path);
  // The spool is about to go, so its content must be on the disk first.
  if (::fdatasync(file.fd()) != 0 && errno != EINVAL) throw SystemError("cannot write " + path, errno);
  file.put_in_place();
  return ::lseek(file.fd(), 0, SEEK_CUR);
}

std::string how_to_finish(const std::string& path) {
  return "`zond report` reads what was saved, and with room for a copy `zond record --finish " + shell_quote(path) +
         "` makes a trace.dat of it";
}

}  // namespace

Recorder::Recorder(RecorderOptions options, const TraceInfo& info)
    : options_(std::move(options)), info_(info), device_(open_if_not_regular(options_.path)) {
  if (device_) {
    device_spool_ = TemporaryFile().release();
  } else {
    spool_.emplace(options_.path);
  }
}

void Recorder::prepare() {
  if (std::exchange(is_prepared_, true)) return;
  chunk_size_ = std::min(kChunksInAll / std::max(info_.cpu_count, 1U), kLongestChunk);
  frames_.put(spool_header(info_.layout));
  notes_.note_news(info_);
  notes_.note_capture(options_.command, options_.cpus, options_.has_stacks, options_.is_of_command);
  save_metadata();
  write_frames();
}

void Recorder::start(uint64_t ts_ns) {
  prepare();
  now_ns_ = saved_until_ns_ = ts_ns;
  notes_.note_start(ts_ns);
  has_started_ = true;
  write_frames();
}

Recorder::Cpu& Recorder::cpu(uint32_t number) {
  while (cpus_.size() <= number) cpus_.push_back({PagePacker(info_.layout)});
  return cpus_[number];
}

void Recorder::on_event(const Event& event) {
  if (!has_started_) start(event.ts_ns);
  Cpu& state = cpu(event.cpu);
  if (!info_.tasks.still_holds(state.task, event.tid, event.ts_ns)) note_task(state, event);
  now_ns_ = std::max(now_ns_, event.ts_ns);
  if (state.packer.add(event.ts_ns, event.data)) {
    ++event_count_;
  } else {
    ++oversized_count_;
    state.packer.add_gap(event.ts_ns, 1);
  }
  save_if_full(event.cpu);
}

void Recorder::save_if_full(uint32_t number) {
  if (cpus_[number].packer.complete_size() < chunk_size_) return;
  save_metadata();
  save_pages(number);
  write_frames();
}

// A live capture forgets the tasks that have ended, so their names are noted as their events pass.
void Recorder::note_task(Cpu& cpu, const Event& event) {
  cpu.task = info_.tasks.span(event.tid, event.ts_ns);
  const TaskState* state = cpu.task.state;
  if (state == nullptr) return;
  const auto [noted, is_new] = noted_tasks_.try_emplace(event.tid);
  if (!is_new && noted->second.name == state->name && noted->second.process == state->process) return;
  noted->second = {std::min(state->since_ns, event.ts_ns), state->name, state->process};
  notes_.note_task(event.tid, noted->second);
}

void Recorder::on_loss(const Loss& loss) {
  if (!has_started_) start(loss.until_ns);
  cpu(loss.cpu).packer.add_gap(loss.until_ns, loss.count);
  save_if_full(loss.cpu);
}

void Recorder::on_task_change(const TaskChange& change) {
  if (noted_tasks_.contains(change.tid) || noted_tasks_.contains(change.old_tid)) notes_.note_task_change(change);
}

void Recorder::on_task_end(Tid tid) {
  if (noted_tasks_.erase(tid) != 0) notes_.note_task_end({now_ns_, tid});
}

void Recorder::on_time(uint64_t ts_ns) {
  if (!has_started_) start(ts_ns);
  now_ns_ = std::max(now_ns_, ts_ns);
  if (now_ns_ - saved_until_ns_ >= kSaveInterval) save_everything();
}

// It goes before the pages that need it.
void Recorder::save_metadata() {
  const auto save = [this](dat::Id id) { append_spool_frame(frames_, id, 0, dat::encode_section(id, info_)); };
  const std::array sizes{info_.formats.all().size(), info_.symbols.text().size(), info_.strings.text().size()};
  if (sizes[0] != saved_sizes_[0]) {
    save(dat::kFtraceEvents);
    save(dat::kEventFormats);
  }
  if (sizes[1] != saved_sizes_[1]) save(dat::kKallsyms);
  if (sizes[2] != saved_sizes_[2]) save(dat::kPrintk);
  saved_sizes_ = sizes;

  notes_.note_news(info_);
  if (const std::string notes = notes_.take(); !notes.empty()) append_spool_frame(frames_, dat::kZondNotes, 0, notes);
}

void Recorder::save_pages(uint32_t number) {
  cpus_[number].packer.drain([&](ByteView pages) { append_spool_frame(frames_, dat::kBuffer, number, pages); });
}

void Recorder::save_everything() {
  save_metadata();
  for (uint32_t number = 0; number < cpus_.size(); ++number) {
    cpus_[number].packer.close_page();
    save_pages(number);
  }
  write_frames();
  saved_until_ns_ = now_ns_;
}

void Recorder::write_frames() {
  try {
    if (!was_refused_) write_frames_now();
  } catch (const SystemError&) {
    if (!options_.holds_what_is_refused) throw;
    was_refused_ = true;
  }
}

void Recorder::write_frames_now() {
  if (was_refused_) ::lseek(spool_fd(), static_cast<off_t>(bytes_written_), SEEK_SET);
  if (const int error = try_write_all(spool_fd(), frames_.view()))
    throw SystemError("cannot write " + options_.path, error, is_in_place_ ? how_to_finish(options_.path) : "");
  bytes_written_ += frames_.size();
  frames_.clear();
  if (!spool_ || !has_started_ || is_in_place_) return;
  spool_->put_in_place();
  is_in_place_ = true;
}

bool Recorder::try_copy_to(int fd) const {
  for (off_t offset = 0; static_cast<uint64_t>(offset) < bytes_written_;) {
    if (::sendfile(fd, spool_fd(), &offset, std::min<uint64_t>(bytes_written_ - offset, kChunksInAll)) <= 0)
      return false;
  }
  return try_write_all(fd, frames_.view()) == 0;
}

void Recorder::finish(const TraceTotals& totals) {
  if (!has_started_) start(0);
  notes_.note_progress(now_ns_, {totals.lost + oversized_count_, totals.missed, totals.unparsed, totals.flaw});
  save_everything();
  write_frames_now();
  Spool spool(InputFile(Fd(::fcntl(spool_fd(), F_DUPFD_CLOEXEC, 0)), options_.path));
  if (device_) return write_trace_dat(spool, options_.version, device_.get(), options_.path);
  try {
    bytes_written_ = replace_with_trace_dat(spool, options_.path, options_.version);
  } catch (const Error& error) {
    throw Error(error.what(), how_to_finish(options_.path));
  }
}

std::string finish_recording(const std::string& path, const std::string& destination, int version) {
  InputFile file = InputFile::open(path);
  if (!file.read_some(0, kSpoolMagic.size()).starts_with(kSpoolMagic))
    throw Error(path + " is not an unfinished recording", "`zond report --info` tells what it is");
  Spool spool(std::move(file));
  if (const Fd device = open_if_not_regular(destination)) {
    write_trace_dat(spool, version, device.get(), destination);
  } else {
    replace_with_trace_dat(spool, destination, version);
  }
  return spool.parts.damage;
}

}  // namespace zond
