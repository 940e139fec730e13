#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/submit/advice.hpp"
#include "runtime/submit/attribute_table.hpp"
#include "runtime/submit/macro_table.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/submit/universe.hpp"

namespace troupe::submit {

/// How much text the commands of one submission may expand to, over all of its jobs.
inline constexpr std::size_t max_submission_bytes = std::size_t{512} << 20;

/// A submit command that has a value.
struct command {
  /// Expanded and not empty.
  std::string text;
  const macro* source = nullptr;

  /// `text` without the double quotes around it, if it has them.
  std::string_view unquoted() const;

  /// "FILE, line N: name = text: REMARK".
  std::string described(std::string_view remark) const;
  [[noreturn]] void reject(std::string_view cause) const;
};

/// A command's spellings, the usual one first. The first that has a value counts.
using spellings = std::initializer_list<std::string_view>;

/// What stays the same throughout a submission.
struct circumstances {
  const submitter& who;
  const config::settings& configured;
  /// Null for a form, which may look at nothing on this machine.
  const submit_file* file = nullptr;
};

/// All that a rule sees of the job in hand. Whatever it reads here, it runs again when that changes.
class job_draft : private config::surroundings {
public:
  job_draft(const circumstances& given, agenda& rules, warning_list& warnings);

  const circumstances& given() const { return given_; }
  bool may_look_around() const { return given_.file != nullptr && shelf() == nullptr; }
  const file_shelf* shelf() const { return given_.file != nullptr ? given_.file->shelf : nullptr; }
  /// Rejects the command if it names an input that should be on the shelf, and is not.
  void require_on_shelf(const command& source, const std::string& path) const;
  macro_table& macros() { return macros_; }
  attribute_table& attributes() { return attributes_; }

  /// What macro functions and `include` may reach.
  config::surroundings& outside() { return *this; }

  /// Those that drew a random number since the last call, and so must run again for the next job.
  readers take_random_rules() { return macros_.take_random_rules(); }

  std::optional<command> find(spellings names);
  std::optional<command> find(const macro& defined);
  std::optional<bool> boolean(spellings names);
  std::optional<std::int64_t> integer(spellings names);

  classad::expr expression(const command& source);
  /// For text that a rule puts together. Each distinct text is parsed once.
  classad::expr expression(const std::string& text);
  /// The value of a command that is an expression over no attributes; undefined if it does not parse.
  classad::value constant(const command& source);

  /// A knob's value, or empty.
  const std::string& knob(std::string_view name);
  /// A knob that gives a command's default, in the form of that command.
  std::optional<command> knob_as_command(std::string_view name);

  void set(const classad::name& name, classad::expr content) { attributes_.set(name, std::move(content)); }
  /// Sets the attribute to the command's expression, if the command has a value.
  void set_expression(const classad::name& name, spellings names);

  /// These see what earlier rules have set.
  bool has(const classad::name& name) { return attributes_.find(name) != nullptr; }
  classad::value value_of(const classad::name& name);
  std::string text_of(const classad::name& name) { return std::string(value_of(name).text()); }
  universe job_universe();

  /// Only the first warning about a command is kept, whatever its value for later jobs.
  void warn(const command& source, std::string_view remark);
  warning_list& warnings() { return warnings_; }

private:
  std::optional<std::string> variable(std::string_view name) override;
  std::optional<std::string> file(const std::string& path) override;
  std::string command_output(const std::string& command_line) override;
  void save_file(const std::string& path, std::string_view bytes) override;
  std::string working_folder() override;
  std::uint64_t random(std::uint64_t highest) override;

  circumstances given_;
  warning_list& warnings_;
  config::surroundings& reachable_;
  macro_table macros_;
  attribute_table attributes_;
  std::size_t expanded_bytes_ = 0;
  std::unordered_map<std::string, classad::expr> parsed_;
  /// By names that are literals in the rules.
  std::unordered_map<std::string_view, macro> knobs_;
};

}  // namespace troupe::submit
