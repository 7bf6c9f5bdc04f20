#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/interruption.h"
#include "base/near_matches.h"
#include "base/out_of_memory.h"
#include "cli/version.h"
#include "output/diagnostics.h"
#include "share/approval.h"
#include "share/member.h"

namespace zond {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

class ParserOptions : public Options {
 public:
  explicit ParserOptions(CLI::App& app) : app_(app) {}

  void group(const std::string& title) override { group_ = title; }

  void flag(const std::string& names, bool& is_set, const std::string& help) override {
    app_.add_flag(names, is_set, help)->group(group_);
  }

  void value(const std::string& names, const std::string& placeholder, Take take, const std::string& help) override {
    const auto take_all = [take = std::move(take),
                           name = names.substr(names.rfind(',') + 1)](const CLI::results_t& given) {
      try {
        for (const std::string& text : given) take(text);
      } catch (const UsageError& error) {
        throw UsageError(name + ": " + error.what(), error.hint(), name);
      }
      return true;
    };
    app_.add_option(names, take_all, help)->type_name(placeholder)->take_all()->group(group_);
  }

  void positionals(const std::string& placeholder, std::vector<std::string>& words, const std::string& help) override {
    app_.add_option(placeholder, help)->expected(0, -1)->group("Arguments");
    words_ = &words;
  }

  // The parser would take a word such as '[ab]*[cd]' for a list, so it only sees the options.
  std::vector<std::string> take_positionals(const std::vector<std::string>& arguments) {
    std::vector<std::string> options;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if (word.size() < 2 || word[0] != '-') {
        if (words_ == nullptr) throw UsageError("unexpected argument '" + word + "'");
        words_->push_back(word);
        continue;
      }
      options.push_back(word);
      if (takes_next_word(word) && i + 1 < arguments.size()) options.push_back(arguments[++i]);
    }
    return options;
  }

 private:
  bool takes_next_word(const std::string& word) const {
    if (word.starts_with("--")) return !contains(word, "=") && find(word)->get_items_expected_max() > 0;
    for (size_t i = 1; i < word.size(); ++i) {
      if (find({'-', word[i]})->get_items_expected_max() > 0) return i + 1 == word.size();
    }
    return false;
  }

  const CLI::Option* find(const std::string& name) const {
    if (const CLI::Option* option = std::as_const(app_).get_option_no_throw(name)) return option;
    NearMatches near(name);
    for (const CLI::Option* option : std::as_const(app_).get_options()) {
      for (const std::string& long_name : option->get_lnames()) near.consider("--" + long_name);
    }
    const std::string advice = "`" + app_.get_name() + " --help` lists them all";
    throw UsageError("unknown option " + name, name.size() > 2 ? near.question(advice) : advice);
  }

  CLI::App& app_;
  std::string group_ = "Options";
  std::vector<std::string>* words_ = nullptr;
};

std::string overview() {
  std::string text =
      "zond shows what your Linux kernel or program is doing right now.\n\n"
      "Usage: zond VERB [PROBE...] [OPTION...] [-- COMMAND...]\n\nVerbs:\n";
  for (const auto make : kVerbs) {
    Verb::Description description = make()->describe();
    description.name.resize(9, ' ');
    text += "  " + description.name + description.summary + "\n";
  }
  return text + R"(
`zond VERB --help` gives a verb's options, and `zond --version` the version.

Examples:
  sudo zond count 'icmp*' -d 4 --per-cpu
  sudo zond trace icmp_out_count --returns --stack -p 917
  sudo zond graph vfs_read --over 1ms -- cat big.iso
)";
}

std::string help_for(const CLI::App& app, const Verb& verb) {
  const std::string examples = verb.describe().examples;
  std::string text = app.help();
  if (verb.takes_command()) text.insert(text.find('\n', text.find("Usage: ")), " [-- COMMAND...]");
  text = std::string(trim(text)) + "\n\nExamples:\n";
  for (const std::string_view line : split(trim(examples), '\n')) text += "  " + std::string(line) + "\n";
  return text;
}

// Takes `--shared NAME` out of a verb's words. The share's service judges the rest, so they are not parsed here.
std::optional<std::string> take_share_name(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    std::string_view value = *word;
    const bool is_apart = value == "--shared" && word + 1 != words.end();
    if (!is_apart && !take_prefix(value, "--shared=")) continue;
    const std::string name(is_apart ? std::string_view(word[1]) : value);
    words.erase(word, word + (is_apart ? 2 : 1));
    return name;
  }
  return std::nullopt;
}

Command printing(std::string text, int status = 0) {
  return [text = std::move(text), status] {
    std::fputs(text.c_str(), status == 0 ? stdout : stderr);
    return status;
  };
}

Command parse_verb(Verb& verb, const std::vector<std::string>& arguments) {
  const Verb::Description description = verb.describe();
  const bool is_shareable = share::is_shareable(description.name);
  if (std::vector words(arguments.begin() + 1, arguments.end()); is_shareable) {
    if (const auto name = take_share_name(words))
      return [name = *name, words] { return share::run_shared(name, words); };
  }
  const auto separator = std::find(arguments.begin() + 2, arguments.end(), "--");
  Invocation invocation;
  for (const std::string& word : arguments)
    invocation.command_line += (&word == &arguments[0] ? "" : " ") + shell_quote(word);
  if (separator != arguments.end()) {
    invocation.command.assign(separator + 1, arguments.end());
    if (!verb.takes_command()) throw UsageError(description.name + " runs no command");
    if (invocation.command.empty()) throw UsageError("expected a command after --");
  }

  CLI::App app(description.summary + "\n", "zond " + description.name);
  app.get_formatter()->column_width(26);
  app.set_help_flag("-h,--help", "Show this");
  ParserOptions options(app);
  verb.declare(options);
  if (is_shareable)
    options.value("--shared", "NAME", Options::Take([](auto&) {}), "Without root: the probes of that share");
  std::vector<std::string> reversed = options.take_positionals({arguments.begin() + 2, separator});
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return printing(help_for(app, verb));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), "see `zond " + description.name + " --help`");
  }
  return verb.command(invocation);
}

}  // namespace

Command parse_command_line(std::vector<std::string> arguments) {
  if (arguments.size() == 3 && arguments[1] == "help") arguments = {arguments[0], arguments[2], "--help"};
  const std::string word = arguments.size() > 1 ? arguments[1] : "";
  if (word.empty() || word == "--help" || word == "-h" || word == "help")
    return printing(overview(), word.empty() ? kWrongUsage : 0);
  if (word == "--version") return printing(version_text() + std::string("\n"));
  NearMatches near(word);
  for (const auto make : kVerbs) {
    const std::unique_ptr<Verb> verb = make();
    if (verb->describe().name == word) return parse_verb(*verb, arguments);
    near.consider(verb->describe().name);
  }
  throw UsageError(word.starts_with('-') ? "the verb comes first, before " + word : "unknown verb '" + word + "'",
                   near.question("`zond --help` lists the verbs"));
}

int run_command_line(const std::vector<std::string>& arguments) {
  using enum Diagnostic::Kind;
  explain_running_out_of_memory("zond",
                                "out of memory: free some or raise `ulimit -v`, or ask for less, with narrower "
                                "probes, --from and --to for a recording, or ZOND_THREADS=1");
  try {
    const Command command = parse_command_line(arguments);
    const auto* settings = std::get_if<RunSettings>(&command);
    return settings != nullptr ? answer(*settings) : std::get<1>(command)();
  } catch (const Error& failure) {
    const bool is_interruption = dynamic_cast<const Interrupted*>(&failure) != nullptr;
    tell_user({failure.what(), failure.hint(), is_interruption ? interrupted : error, failure.subject()});
    return dynamic_cast<const UsageError*>(&failure) != nullptr ? kWrongUsage : kFailed;
  } catch (const std::exception& failure) {
    tell_user({failure.what(), "", error});
    return kFailed;
  }
}

}  // namespace zond
