#include <grp.h>

#include <cstdlib>
#include <filesystem>

#include "capture/capture.h"
#include "output/record_writer.h"
#include "output/table.h"
#include "run/tools/tools.h"
#include "share/member.h"
#include "share/service.h"

namespace zond {
namespace {

uint32_t gid_of(const std::string& name) {
  if (const group* found = ::getgrnam(name.c_str())) return found->gr_gid;
  if (const auto number = parse_number<uint32_t>(name)) return *number;
  throw Error("there is no group named " + name, "`groupadd " + shell_quote(name) + "` makes it");
}

// "hits of 1 probe, with count, ret"
std::string what_it_shows(const TraceInfo& info, const std::string& typed) {
  std::set<std::string> names;
  std::vector<std::string> fields;
  const auto add_field = [&](const std::string& name) {
    if (!name.empty() && !name.starts_with("zond_") && !name.starts_with("__probe_") && !includes(fields, name))
      fields.push_back(name);
  };
  for (const ProbeEvent& event : info.probes) {
    if (event.typed != typed) continue;
    if (event.system == "ftrace") return "calls of these functions, their callers and their durations";
    names.insert(event.name);
    for (const ProbeValue& value : event.values) add_field(value.name);
    const EventFormat* format = info.formats.find(event.system, event.event);
    for (size_t i = 0; format != nullptr && i < format->fields.size(); ++i) add_field(format->fields[i].name);
  }
  return "hits of " + count_of(names.size(), "probe") + (fields.empty() ? "" : ", with " + join(fields, ", "));
}

// A probe that the kernel refuses is root's to see now, and not a member's later. Returns what members will see.
std::string try_probes(const ToolSettings& settings, share::Definition& definition) {
  Question question;
  for (const std::string& probe : definition.probes) question.probes.push_back(Probe::parse(probe));
  const auto transport = settings.targets.transport();
  Capture capture(*transport, {question, settings.command_line});
  capture.set_up();
  capture.tear_down();
  for (const ResolvedProbe& probe : capture.sites().probes)
    definition.has_user_probes |= std::ranges::any_of(probe.sites, &Site::is_user);
  std::string text =
      "Members of " + definition.group + " can now run `zond trace --shared " + definition.name +
      "`, and count and hist likewise.\nOf every task, other users' too, they will see its name, id, CPU and times" +
      (definition.allows_stacks ? ", its kernel stack" : "") + ", and:\n";
  for (const Probe& probe : question.probes)
    text += "  " + probe.typed + ": " + what_it_shows(capture.info(), probe.typed) + "\n";
  return text + "Values are shown as they are, file names and kernel addresses included.\n";
}

}  // namespace

int create_share(const ToolSettings& settings, share::Definition definition, bool starts_service) {
  definition.gid = gid_of(definition.group);
  definition.target_options = settings.targets.as_arguments();
  definition.directory = std::filesystem::current_path();
  if (const char* path = std::getenv("PATH")) definition.search_path = path;
  const std::string disclosure = try_probes(settings, definition);
  share::save_definition(definition);
  try {
    if (starts_service) share::Service(definition).run_in_background();
  } catch (const Error&) {
    share::remove_share_files(definition.name);
    throw;
  }
  Output(STDOUT_FILENO, Format::text).write(disclosure);
  return 0;
}

int serve_share(const std::string& name) {
  share::Service(share::load_definition(name)).run();
  return 0;
}

int remove_share(const std::string& name) {
  share::check_name(name);
  if (!includes(share::share_names(), name))
    throw Error("there is no share named " + name, "`zond share --list` shows them all");
  share::stop_service(name);
  share::remove_share_files(name);
  return 0;
}

int list_shares(Format format) {
  Output output(STDOUT_FILENO, format);
  RecordWriter records(output, "share", {"name", "group", "running", "probes"});
  using enum Table::Align;
  Table table({{"Name", left}, {"Group", left}, {"Running", left}, {"Probes", left}});
  for (const std::string& name : share::share_names()) {
    const share::Definition definition = share::load_definition(name);
    const bool is_running = !share::try_lock_share(name);
    table.add({name, definition.group, is_running ? "yes" : "no", join(each_of(definition.probes, shell_quote), " ")});
    if (output.format() != Format::text)
      records.begin().text(name).text(definition.group).boolean(is_running).texts(definition.probes).end();
  }
  if (output.format() == Format::text) table.print(output);
  output.flush();
  return 0;
}

}  // namespace zond
