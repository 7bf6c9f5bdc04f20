#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace zond {

// Where a verb declares its arguments. It keeps the parser, which is slow to compile, in one file.
class Options {
 public:
  using Take = std::function<void(const std::string&)>;

  virtual ~Options() = default;

  // The heading in --help for the options that follow.
  virtual void group(const std::string& title) = 0;

  virtual void flag(const std::string& names, bool& is_set, const std::string& help) = 0;

  // `take` is called each time the option is given. A UsageError from it gets the option's name in front.
  virtual void value(const std::string& names, const std::string& placeholder, Take take, const std::string& help) = 0;

  virtual void positionals(const std::string& placeholder, std::vector<std::string>& words,
                           const std::string& help) = 0;
};

struct Invocation {
  std::string command_line;          // zond's own, quoted for a shell
  std::vector<std::string> command;  // what followed `--`
};

class Verb {
 public:
  struct Description {
    std::string name;
    std::string summary;
    std::string examples;
    bool takes_command = false;
  };

  virtual ~Verb() = default;

  virtual Description describe() const = 0;
  virtual void declare(Options& options) = 0;

  // Returns the exit status. Throws Error.
  virtual int run(const Invocation& invocation) = 0;
};

// In the order of --help.
std::vector<std::unique_ptr<Verb>> all_verbs();

}  // namespace zond
