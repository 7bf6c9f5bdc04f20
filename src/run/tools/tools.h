#pragma once

#include "output/output.h"
#include "run/targets.h"
#include "share/definition.h"

namespace zond {

// The verbs that ask no question of events. Each returns the exit status, and throws Error.

// What they all take.
struct ToolSettings {
  Targets targets;
  Format format = Format::text;
  std::string command_line;
};

struct ListOptions {
  std::vector<std::string> patterns;
  bool with_fields = false;
  std::vector<Tid> processes;
  std::vector<std::string> kernel_debug_files;
};

int list_probes(const ToolSettings& settings, const ListOptions& options);
int examine_targets(const ToolSettings& settings);
int measure_overhead(const ToolSettings& settings);
int clean_targets(const ToolSettings& settings);
int mark_captures(const ToolSettings& settings, std::string text, bool starts, bool stops);

int create_share(const ToolSettings& settings, share::Definition definition, bool starts_service);
int serve_share(const std::string& name);
int list_shares(Format format);
int remove_share(const std::string& name);

int describe_recording(const std::string& path, Format format);
// Makes a trace.dat of a spool.
int finish_spool(const std::string& path, const std::string& destination, int version);

}  // namespace zond
