#pragma once

#include "model/question.h"
#include "output/output.h"
#include "run/targets.h"

namespace zond {

struct ExportFormat;

// Which recording to read, and which part of it.
struct Input {
  struct Time {
    uint64_t ns = 0;
    bool is_relative = false;  // to the first event
    bool is_rounded = false;   // as a line shows it
    std::optional<uint64_t> ticks;
  };

  std::string path;  // empty for a live capture
  std::optional<Time> from;
  std::optional<Time> to;

  bool has_range() const { return from || to; }
};

// A question, whom it is put to, and where the answer goes.
struct RunSettings {
  struct Save {
    std::string path;
    int version = 7;
  };
  struct Export {
    std::string path;  // "-" for stdout
    const ExportFormat* format = nullptr;
  };

  Question question;
  Targets targets;
  Input input;
  Save save;
  Export exported;
  Format format = Format::text;
  std::string command_line;  // zond's own, quoted for a shell
  std::string user;          // who runs the question's command
  bool is_dry_run = false;
};

// The life cycle of every question: on each target or from a recording, it starts, reads, saves and ends with the
// closing notes. Returns the exit status. Throws Error.
int answer(const RunSettings& settings);

}  // namespace zond
