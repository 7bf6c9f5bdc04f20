#include "output/record_writer.h"
#include "output/tool_writers.h"

namespace zond {
namespace {

void put_listed_fields(JsonWriter& json, const std::vector<ListedField>& fields) {
  json.open('[');
  for (const ListedField& field : fields)
    json.open('{').member("name", field.name).member("type", field.type).close('}');
  json.close(']');
}

void print_listed_probe(Output& output, const ListedProbe& probe) {
  output.text().put_line(probe.probe);
  if (!probe.prototype.empty()) return output.text().put_line("    " + probe.prototype);
  for (const ListedField& field : probe.fields.value_or(std::vector<ListedField>()))
    output.text().put_line("    " + field.type + " " + field.name);
}

}  // namespace

void print_listing(Output& output, const std::set<ListedProbe>& listed) {
  RecordWriter records(output, "probe", {"probe", "kind", "fields", "module", "prototype"});
  for (const ListedProbe& probe : listed) {
    if (output.format() == Format::text) {
      print_listed_probe(output, probe);
      continue;
    }
    records.begin().text(probe.probe).text(probe.kind);
    probe.fields ? records.nested([&](JsonWriter& json) { put_listed_fields(json, *probe.fields); }) : records.null();
    probe.module.empty() ? records.omit() : records.text(probe.module);
    if (!probe.prototype.empty()) records.text(probe.prototype);
    records.end();
  }
  output.flush();
}

}  // namespace zond
