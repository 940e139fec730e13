#include "runtime/submit/job_draft.hpp"

#include <fmt/format.h>

#include "runtime/config/numbers.hpp"
#include "runtime/submit/file_shelf.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

std::string_view command::unquoted() const {
  const std::string_view whole = text;
  const bool is_quoted = whole.size() > 1 && whole.starts_with('"') && whole.ends_with('"');
  return is_quoted ? whole.substr(1, whole.size() - 2) : whole;
}

std::string command::described(std::string_view remark) const {
  return fmt::format("{}: {} = {}: {}", to_string(source->where), source->name, excerpt(text), remark);
}

void command::reject(std::string_view cause) const {
  throw input_error(described(with_hint(cause, text)));
}

job_draft::job_draft(const circumstances& given, agenda& rules, warning_list& warnings)
    : given_(given),
      warnings_(warnings),
      reachable_(given.who.outside   ? *given.who.outside
                 : may_look_around() ? config::local_surroundings()
                                     : config::sealed_surroundings()),
      macros_(rules),
      attributes_(rules) {}

void job_draft::require_on_shelf(const command& source, const std::string& path) const {
  if (shelf() != nullptr && shelf()->lacks(path))
    source.reject(fmt::format(
        "the spool has no file '{}'",
        path.substr(path.starts_with(given_.who.folder + '/') ? given_.who.folder.size() + 1 : 0)));
}

std::optional<command> job_draft::find(spellings names) {
  bool is_usual = true;
  for (const std::string_view name : names) {
    macro& candidate = macros_.read(name);
    if (std::exchange(is_usual, false)) candidate.is_command = true;
    if (auto found = find(candidate)) return found;
  }
  return std::nullopt;
}

std::optional<command> job_draft::find(const macro& defined) {
  if (!defined.value) return std::nullopt;
  command found{{}, &defined};
  try {
    config::expand_into(found.text, *defined.value, macros_, outside());
  } catch (const input_error& error) {
    command{*defined.value, &defined}.reject(error.what());
  }
  expanded_bytes_ += found.text.size();
  if (expanded_bytes_ > max_submission_bytes) {
    found.reject(fmt::format("the jobs' commands come to more than {} MiB", max_submission_bytes >> 20));
  }
  if (const std::string_view trimmed = trim(found.text); trimmed.size() != found.text.size()) {
    found.text = std::string(trimmed);
  }
  if (found.text.empty()) return std::nullopt;
  return found;
}

std::optional<bool> job_draft::boolean(spellings names) {
  const auto found = find(names);
  if (!found) return std::nullopt;
  if (const auto truth = constant(*found).as_bool()) return truth;
  found->reject("must be true or false");
}

std::optional<std::int64_t> job_draft::integer(spellings names) {
  const auto found = find(names);
  if (!found) return std::nullopt;
  if (const auto number = constant(*found).as_integer()) return number;
  found->reject("must be a whole number");
}

classad::expr job_draft::expression(const command& source) {
  try {
    return expression(source.text);
  } catch (const input_error& error) {
    source.reject(error.what());
  }
}

classad::expr job_draft::expression(const std::string& text) {
  if (const auto known = parsed_.find(text); known != parsed_.end()) return known->second;
  classad::expr parsed = classad::parse_expr(text, classad::syntax::old_style);
  // Literals are what differs from job to job, and there is no tree to share.
  if (parsed.literal() == nullptr) parsed_.emplace(text, parsed);
  return parsed;
}

classad::value job_draft::constant(const command& source) {
  if (config::uses_chance(source.text)) macros_.note_chance();
  try {
    return evaluate(expression(source.text), {}, nullptr, given_.who.now);
  } catch (const input_error&) {
    return {};
  }
}

const std::string& job_draft::knob(std::string_view name) {
  macro& known = knobs_[name];
  if (!known.value) {
    known.name = name;
    known.value = given_.configured.string(name);
    const auto definition = given_.configured.definition_of(name);
    if (definition) known.where = definition->where;
  }
  return *known.value;
}

std::optional<command> job_draft::knob_as_command(std::string_view name) {
  const std::string& text = knob(name);
  if (text.empty()) return std::nullopt;
  return command{text, &knobs_.at(name)};
}

void job_draft::set_expression(const classad::name& name, spellings names) {
  if (const auto found = find(names)) set(name, expression(*found));
}

classad::value job_draft::value_of(const classad::name& name) {
  const classad::expr* content = attributes_.find(name);
  if (content == nullptr) return {};
  if (content->literal() != nullptr) return *content->literal();
  classad::ad reached;
  for (std::vector<classad::name> wanted{name}; !wanted.empty();) {
    const classad::name next = std::move(wanted.back());
    wanted.pop_back();
    content = reached.contains(next) ? nullptr : attributes_.find(next);
    if (content == nullptr) continue;
    reached.set(next, *content);
    const classad::references mentioned = references_of(*content);
    wanted.insert(wanted.end(), mentioned.my.begin(), mentioned.my.end());
    wanted.insert(wanted.end(), mentioned.unscoped.begin(), mentioned.unscoped.end());
  }
  return reached.evaluate(name, nullptr, given_.who.now);
}

universe job_draft::job_universe() {
  static const classad::name attribute{"JobUniverse"};
  return universe_numbered(value_of(attribute).as_integer().value_or(0)).value_or(universe::vanilla);
}

void job_draft::warn(const command& source, std::string_view remark) {
  warnings_.add_once(source.source->name, source.described(remark));
}

std::optional<std::string> job_draft::variable(std::string_view name) {
  return reachable_.variable(name);
}

std::optional<std::string> job_draft::file(const std::string& path) {
  auto bytes = shelf() != nullptr ? shelf()->file(path) : reachable_.file(path);
  if (bytes) config::spend_steps(1, bytes->size());
  return bytes;
}

std::string job_draft::command_output(const std::string& command_line) {
  return reachable_.command_output(command_line);
}

void job_draft::save_file(const std::string& path, std::string_view bytes) {
  reachable_.save_file(path, bytes);
}

std::string job_draft::working_folder() {
  const std::string folder = text_of("Iwd");
  return folder.empty() ? given_.who.folder : folder;
}

std::uint64_t job_draft::random(std::uint64_t highest) {
  return reachable_.random(highest);
}

}  // namespace troupe::submit
