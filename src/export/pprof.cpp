#include <zlib.h>

#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "base/unicode.h"
#include "export/merging_exporter.h"

namespace zond {
namespace {

// The field numbers of pprof's profile.proto, a struct for each message.
struct PprofProfile {
  enum { sample_type = 1, sample = 2, mapping = 3, location = 4, function = 5, string_table = 6, comment = 13 };
};
struct PprofValueType {
  enum { type = 1, unit = 2 };
};
struct PprofSample {
  enum { location_id = 1, value = 2 };
};
struct PprofMapping {
  enum { id = 1, has_functions = 7 };
};
struct PprofLocation {
  enum { id = 1, mapping_id = 2, line = 4 };
};
struct PprofLine {
  enum { function_id = 1 };
};
struct PprofFunction {
  enum { id = 1, name = 2 };
};

std::string gzipped(std::string& bytes) {
  constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWindowWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int status = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw Error("cannot compress the profile");
  packed.resize(stream.total_out);
  return packed;
}

// A function, its one location and its name all have the same number.
class PprofExporter final : public MergingExporter {
  using MergingExporter::MergingExporter;

  static constexpr uint64_t kOnlyMapping = 1;

  uint64_t add_string(std::string_view text) {
    profile_.add_string(PprofProfile::string_table, plain_text(text));
    return string_count_++;
  }

  void add_sample_type(std::string_view type, std::string_view unit) {
    const uint64_t type_id = add_string(type);
    const uint64_t unit_id = add_string(unit);
    protozero::pbf_writer message(profile_, PprofProfile::sample_type);
    message.add_uint64(PprofValueType::type, type_id);
    message.add_uint64(PprofValueType::unit, unit_id);
  }

  uint64_t location_of(std::string_view name) {
    uint64_t& id = locations_[name];
    if (id != 0) return id;
    id = add_string(name);
    {
      protozero::pbf_writer function(profile_, PprofProfile::function);
      function.add_uint64(PprofFunction::id, id);
      function.add_uint64(PprofFunction::name, id);
    }
    protozero::pbf_writer location(profile_, PprofProfile::location);
    location.add_uint64(PprofLocation::id, id);
    location.add_uint64(PprofLocation::mapping_id, kOnlyMapping);
    protozero::pbf_writer(location, PprofLocation::line).add_uint64(PprofLine::function_id, id);
    return id;
  }

  void write(const Flame& flame, const TraceTotals& /*totals*/) override {
    const Measure& measure = flame.measure;
    add_string("");
    profile_.add_uint64(PprofProfile::comment, add_string(context_.title));
    add_sample_type(measure.hit + "s", "count");
    if (!measure.quantity.empty()) add_sample_type(measure.quantity, measure.is_time ? "nanoseconds" : "count");
    {
      protozero::pbf_writer mapping(profile_, PprofProfile::mapping);
      mapping.add_uint64(PprofMapping::id, kOnlyMapping);
      mapping.add_bool(PprofMapping::has_functions, true);
    }
    for_each_path(flame, [&](std::span<const FlameNode* const> path, uint64_t own) {
      std::vector<uint64_t> locations;
      for (const FlameNode* node : path) locations.push_back(location_of(node->name));
      const uint64_t values[] = {path.back()->self_hits, own};
      protozero::pbf_writer sample(profile_, PprofProfile::sample);
      sample.add_packed_uint64(PprofSample::location_id, locations.rbegin(), locations.rend());
      sample.add_packed_uint64(PprofSample::value, values, values + (measure.quantity.empty() ? 1 : 2));
    });
    context_.output.write(gzipped(bytes_));
  }

  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  std::unordered_map<std::string_view, uint64_t> locations_;
  uint64_t string_count_ = 0;
};

}  // namespace

std::unique_ptr<Exporter> make_pprof_exporter(const ExportContext& context) {
  return std::make_unique<PprofExporter>(context);
}

}  // namespace zond
