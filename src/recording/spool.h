#pragma once

#include <map>
#include <string>
#include <string_view>

#include "recording/dat/dat_format.h"
#include "recording/dat/paged_recording.h"

namespace zond {

// A spool is what a capture writes while it runs. It is only ever appended to, and every frame stands by itself, so
// whatever part of it reached the disk can be read. See docs/recordings.md.
constexpr std::string_view kSpoolMagic = "zond-spool ";

std::string spool_header(const PageLayout& layout);

// `id` is that of a metadata section, dat::kZondNotes, or dat::kBuffer for pages of `cpu`.
void append_spool_frame(TextBuffer& out, dat::Id id, uint32_t cpu, ByteView content);

// The streams, notes and layout of a spool. Its sections are found but not decoded.
struct Spool {
  PagedFile parts;
  std::map<dat::Id, Block> sections;  // the last of each kind
  std::string notes;

  // Throws Error.
  explicit Spool(InputFile file);
};

std::unique_ptr<Recording> open_spool(InputFile file);

}  // namespace zond
