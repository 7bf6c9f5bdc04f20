#pragma once

#include <string>
#include <vector>

#include "cli/option_values.h"
#include "cli/recording_options.h"
#include "cli/target_options.h"
#include "cli/verb.h"
#include "target/capture.h"

namespace zond {

// The probes and the options that every capturing verb takes.
struct CaptureOptions {
  Request request;  // a verb sets its own parts of it
  std::vector<std::string> probes;
  uint64_t duration_ns = 0;
  std::string user;
  bool all = false;
  bool dry_run = false;
  bool no_markers = false;
  FormatOptions format;
  TargetOptions target;

  InputOptions input;
  SaveOptions save;
  bool uses_fields = false;  // the verb reads events' fields, even without a condition
  bool is_report = false;    // it only prints, and takes a recorded graph by its roots
  bool keeps_roots = false;  // only the latter

  void declare(Options& options, bool with_save = true);

  // For the verbs that show text among their events: marks, and --printk.
  void declare_text(Options& options);

  // The part of it that chooses among events: -p, -t, --comm, --cpu and --filter.
  void declare_narrowing(Options& options);

  // Parses the probes, and checks the options against each other. Throws UsageError.
  CaptureSettings settings(const Invocation& invocation) const;

  // The same options for one of several targets.
  CaptureOptions narrowed_to(const TargetOptions& one) const;
};

}  // namespace zond
