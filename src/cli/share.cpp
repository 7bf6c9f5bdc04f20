#include <grp.h>
#include <unistd.h>

#include <filesystem>

#include "base/json_string.h"
#include "base/strings.h"
#include "cli/option_values.h"
#include "cli/target_options.h"
#include "cli/verbs.h"
#include "output/record_writer.h"
#include "output/table.h"
#include "share/member.h"
#include "share/service.h"
#include "target/capture.h"

namespace zond {
namespace {

uint32_t gid_of(const std::string& name) {
  if (const group* found = ::getgrnam(name.c_str())) return found->gr_gid;
  if (const auto number = parse_number<uint32_t>(name)) return *number;
  throw Error("there is no group named " + name, "`groupadd " + shell_quote(name) + "` makes it");
}

// "vfs_read: 1 probe, with count, ret"
std::string what_it_shows(const Plan& plan, const Kernel& kernel, const std::string& typed) {
  std::set<std::string> names;
  std::vector<std::string> fields;
  const auto add_field = [&](const std::string& name) {
    if (!name.empty() && !name.starts_with("zond_") && !includes(fields, name)) fields.push_back(name);
  };
  for (const DynamicProbe& probe : plan.selection.dynamic_probes) {
    if (probe.event.typed != typed) continue;
    for (const FetchArgument& argument : probe.arguments) add_field(argument.shown_name());
  }
  for (const ProbeEvent& event : plan.events()) {
    if (event.typed != typed) continue;
    if (event.system == "ftrace") return "calls of these functions, their callers and their durations";
    names.insert(event.name);
    for (const ProbeValue& value : event.values) add_field(value.name);
    for (const Tracepoint& tracepoint : kernel.tracepoints) {
      if (tracepoint.name != event.event || tracepoint.system != event.system) continue;
      for (const Field& field : tracepoint.fields) add_field(field.name);
    }
  }
  return "hits of " + count_of(names.size(), "probe") + (fields.empty() ? "" : ", with " + join(fields, ", "));
}

class ShareVerb : public Verb {
 public:
  Description describe() const override {
    return {"share", "Let a group use chosen probes without root", R"(
sudo zond share opens --group perf syscall:openat 'vfs_read $retval'
zond trace --shared opens --comm make
sudo zond share --list
sudo zond share --remove opens)"};
  }

  void declare(Options& options) override {
    options.positionals("NAME PROBE", words_, "The share's name, then its probes");
    options.value(
        "--group", "GROUP", [&](auto& text) { definition_.group = text; }, "Whose members may use it");
    options.flag("--stack", definition_.allows_stacks, "Let them see kernel stacks too");
    options.flag("--no-start", defines_only_, "Only define it, for systemd to start: zond-share@NAME");
    options.flag("--list", lists_, "Show the shares");
    options.value(
        "--remove", "NAME", [&](auto& text) { removed_ = text; }, "End its captures, and remove it");
    options.value(
        "--serve", "NAME", [&](auto& text) { served_ = text; }, "Run its service in the foreground");
    format_.declare(options);
    target_.declare(options);
  }

  int run(const Invocation& invocation) override {
    const int jobs = int{lists_} + int{!removed_.empty()} + int{!served_.empty()} + int{!words_.empty()};
    if (jobs != 1)
      throw UsageError("expected one of: NAME --group GROUP PROBE..., --list, --remove NAME, --serve NAME");
    if (::geteuid() != 0) throw Error("shares are managed by root", "run it as:  sudo " + invocation.command_line);
    if (lists_) {
      list();
    } else if (!removed_.empty()) {
      remove();
    } else if (!served_.empty()) {
      share::Service(share::load_definition(served_)).run();
    } else {
      create(invocation);
    }
    return 0;
  }

 private:
  void create(const Invocation& invocation) {
    definition_.name = words_.front();
    definition_.probes.assign(words_.begin() + 1, words_.end());
    share::check_name(definition_.name);
    if (definition_.probes.empty()) throw UsageError("expected the probes to share, after the share's name");
    if (definition_.group.empty()) throw UsageError("expected --group, to say whom it is shared with");
    definition_.gid = gid_of(definition_.group);
    definition_.target_options = target_.as_arguments();
    definition_.directory = std::filesystem::current_path();
    if (const char* path = std::getenv("PATH")) definition_.search_path = path;

    const std::string disclosure = try_probes(invocation);
    share::save_definition(definition_);
    try {
      if (!defines_only_) share::Service(definition_).run_in_background();
    } catch (const Error&) {
      share::remove_share_files(definition_.name);
      throw;
    }
    Output output(STDOUT_FILENO, Format::text);
    output.write(disclosure);
  }

  // A probe that the kernel refuses is root's to see now, and not a member's later.
  std::string try_probes(const Invocation& invocation) {
    CaptureSettings settings{.command_line = invocation.command_line};
    for (const std::string& probe : definition_.probes) settings.request.probes.push_back(Probe::parse(probe));
    const auto transport = target_.transport();
    Capture capture(*transport, settings);
    capture.set_up();
    capture.tear_down();

    const auto& probes = capture.plan().selection.dynamic_probes;
    definition_.has_user_probes =
        std::any_of(probes.begin(), probes.end(), [](const DynamicProbe& probe) { return probe.is_user; });
    std::string text =
        "Members of " + definition_.group + " can now run `zond trace --shared " + definition_.name +
        "`, and count and hist likewise.\nOf every task, other users' too, they will see its name, id, CPU and times" +
        (definition_.allows_stacks ? ", its kernel stack" : "") + ", and:\n";
    for (const Probe& probe : settings.request.probes) {
      text += "  " + probe.typed + ": " + what_it_shows(capture.plan(), capture.kernel(), probe.typed) + "\n";
    }
    return text + "Values are shown as they are, file names and kernel addresses included.\n";
  }

  void remove() const {
    share::check_name(removed_);
    if (!includes(share::share_names(), removed_))
      throw Error("there is no share named " + removed_, "`zond share --list` shows them all");
    share::stop_service(removed_);
    share::remove_share_files(removed_);
  }

  void list() const {
    Output output(STDOUT_FILENO, format_.format());
    RecordWriter records(output, "share", {"name", "group", "running", "probes"});
    using enum Table::Align;
    Table table({{"Name", left}, {"Group", left}, {"Running", left}, {"Probes", left}});
    for (const std::string& name : share::share_names()) {
      const share::Definition definition = share::load_definition(name);
      const bool is_running = !share::try_lock_share(name);
      std::vector<std::string> words;
      TextBuffer json;
      for (const std::string& probe : definition.probes) {
        words.push_back(shell_quote(probe));
        json.put(json.size() == 0 ? '[' : ',');
        put_json_string(json, probe);
      }
      json.put(']');
      table.add({name, definition.group, is_running ? "yes" : "no", join(words, " ")});
      if (output.format() != Format::text)
        records.begin().text(name).text(definition.group).boolean(is_running).nested(json.view()).end();
    }
    if (output.format() == Format::text) table.print(output);
    output.flush();
  }

  std::vector<std::string> words_;
  share::Definition definition_;
  bool defines_only_ = false;
  bool lists_ = false;
  std::string removed_;
  std::string served_;
  FormatOptions format_;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_share_verb() { return std::make_unique<ShareVerb>(); }

}  // namespace zond
