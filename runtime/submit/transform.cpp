#include "runtime/submit/transform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>

#include "runtime/config/conditions.hpp"
#include "runtime/config/statements.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/submit/transform_commands.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

constexpr std::string_view attribute_prefix = "MY.";
/// Macro functions evaluate without an ad, so `$INT(MY.X)` is given the value of X under this name.
constexpr std::string_view evaluated_prefix = "VALUE_OF.MY.";

std::string with_evaluated_operands(std::string line) {
  for (std::size_t from = 0; const auto call = config::find_reference(line, from);) {
    from = call->body_begin();
    const std::string_view function = call->function;
    if ((function == "INT" || function == "REAL" || function == "STRING" || function == "EVAL") &&
        istarts_with(call->body, attribute_prefix)) {
      line.replace(from, attribute_prefix.size(), evaluated_prefix);
    }
  }
  return line;
}

bool has_macros(std::string_view text) {
  return config::find_reference(text, 0).has_value();
}

/// What `$(MY.X)` or EVALMACRO's macro stands for: a string without its quotes, or else the expression. Each
/// `$` is escaped, so that a job's text cannot read the knobs.
std::string macro_text_of(const classad::expr& content) {
  const classad::value* literal = content.literal();
  if (literal && literal->type() == classad::value_type::string) return config::as_literal(literal->text());
  const std::string text = config::as_literal(to_string(content, classad::syntax::old_style));
  // Or a job's `a || true` would cancel what a rule joins to it.
  return literal || as_reference(content) ? text : '(' + text + ')';
}

}  // namespace

bool footprint::includes(const classad::name& attribute) {
  if (is_everything_ || names_.contains(attribute)) return true;
  if (patterns_.empty()) return false;
  const auto [known, is_new] = fits_a_pattern_.try_emplace(attribute);
  if (is_new) {
    known->second = std::ranges::any_of(patterns_, [&](const std::string& pattern) {
      return text_by_pattern(pattern, attribute.text(), "").has_value();
    });
  }
  return known->second;
}

/// One transform on one job.
class transform::run : public config::macro_source {
public:
  run(const transform& rules, classad::ad& job, std::int64_t now, footprint& touched)
      : rules_(rules), job_(job), now_(now), touched_(touched) {}

  std::optional<std::string_view> find(std::string_view name) override {
    if (istarts_with(name, evaluated_prefix)) {
      const classad::expr result = value_of(classad::reference_to(name.substr(evaluated_prefix.size())));
      return texts_.emplace_back(config::as_literal(to_string(result, classad::syntax::old_style)));
    }
    if (istarts_with(name, attribute_prefix)) {
      const classad::expr* found = look_at(name.substr(attribute_prefix.size()));
      if (!found || *found == classad::expr()) return std::nullopt;
      return texts_.emplace_back(macro_text_of(*found));
    }
    if (const auto own = macros_.find(name); own != macros_.end()) return own->second;
    auto knob = rules_.knobs_.definition_of(name);
    if (!knob) return std::nullopt;
    return texts_.emplace_back(std::move(knob->value));
  }

  void note_chance() override { touched_.add_everything(); }

  bool is_wanted() {
    if (rules_.requirements_) return value_of(*rules_.requirements_).is_true();
    return value_of(classad::parse_expr(expanded(rules_.requirements_text_), classad::syntax::old_style))
        .is_true();
  }

  void follow_statements() {
    config::statement_reader reader(rules_.statements_, "its statements", *this,
                                    config::sealed_surroundings(), {.submit = true, .find_template = {}});
    while (auto next = reader.next()) {
      if (next->type == config::statement::kind::assignment) {
        macros_[next->name] = std::move(next->value);
        continue;
      }
      try {
        obey(parse_transform_command(expanded(next->value)));
      } catch (const input_error& fault) {
        throw input_error(fmt::format("'{:.200}': {}", next->value, fault.what()));
      }
    }
  }

private:
  using verb = transform_command::verb;

  std::string expanded(std::string_view text) {
    return config::expand(text, *this, config::sealed_surroundings());
  }

  bool is_fixed(const classad::name& attribute) const {
    return std::ranges::count(rules_.fixed_, attribute) > 0;
  }

  void require_changeable(const classad::name& attribute) const {
    if (is_fixed(attribute)) throw input_error(fmt::format("only the server sets {}", attribute.text()));
  }

  const classad::expr* look_at(const classad::name& attribute) {
    touched_.add(attribute);
    return job_.find(attribute);
  }

  classad::value value_of(const classad::expr& tree) {
    static const classad::name holder{"the rule's expression"};
    // This pointer owns nothing: the job outlives the child.
    classad::ad with_tree(std::shared_ptr<const classad::ad>(std::shared_ptr<void>(), &job_));
    with_tree.set(holder, tree);
    const classad::closure reached = closure_of(with_tree, {&holder, 1});
    for (const classad::name& each : reached.own) touched_.add(each);
    if (reached.open_ended || !reached.stable) touched_.add_everything();
    return classad::evaluate(tree, job_, nullptr, now_);
  }

  void set(const classad::name& attribute, classad::expr content) {
    require_changeable(attribute);
    touched_.add(attribute);
    job_.set(attribute, std::move(content));
  }

  void obey(const transform_command& command) {
    switch (command.what) {
      case verb::set:
        return set(command.subject, command.content);
      case verb::set_default:
        if (const classad::expr* found = look_at(command.subject); !found || *found == classad::expr())
          set(command.subject, command.content);
        return;
      case verb::evalset:
        return set(command.subject, value_of(command.content));
      case verb::evalmacro:
        macros_[command.subject] = macro_text_of(value_of(command.content));
        return;
      case verb::copy:
      case verb::rename:
      case verb::erase:
        move_attributes(command);
    }
  }

  /// All the sources are read before any is written.
  void move_attributes(const transform_command& command) {
    std::vector<std::pair<classad::attribute, std::string>> moves;
    if (command.is_pattern) {
      touched_.add_pattern(command.subject);
      for (const classad::attribute& each : job_) {
        if (command.what != verb::copy && is_fixed(each.name)) continue;
        if (auto name = text_by_pattern(command.subject, each.name.text(), command.new_name))
          moves.emplace_back(each, std::move(*name));
      }
      // Where several get one name the last wins, and an ad's own order differs from process to process.
      std::ranges::sort(moves, iless{},
                        [](const auto& move) -> std::string_view { return move.first.name.text(); });
    } else if (const classad::expr* found = look_at(command.subject)) {
      moves.emplace_back(classad::attribute{command.subject, *found}, command.new_name);
    }
    for (const auto& [source, name] : moves) {
      if (command.what == verb::copy) break;
      require_changeable(source.name);
      job_.erase(source.name);
    }
    for (const auto& [source, name] : moves) {
      if (command.what == verb::erase) break;
      if (!classad::is_identifier(name)) throw input_error(fmt::format("'{}' is no attribute's name", name));
      set(name, source.expr);
    }
  }

  const transform& rules_;
  classad::ad& job_;
  std::int64_t now_;
  footprint& touched_;
  std::map<std::string, std::string, iless> macros_;
  /// Keeps alive what `find` has returned.
  std::deque<std::string> texts_;
};

transform::transform(config::settings knobs, std::string knob, std::vector<classad::name> fixed)
    : knobs_(std::move(knobs)), knob_(std::move(knob)), fixed_(std::move(fixed)) {
  const config::definition source = knobs_.definition_of(knob_).value_or(config::definition());
  config::line_reader lines(source.value, knob_);
  std::vector<bool> branches;
  while (const auto line = lines.next()) {
    try {
      read_line(with_evaluated_operands(*line), branches);
    } catch (const input_error& fault) {
      fail_at(source.where, fmt::format("{}, in '{:.200}': {}", source.name, *line, fault.what()));
    }
  }
  if (!branches.empty()) fail_at(source.where, source.name + " has an 'if' without 'endif'");
  if (text_with_knobs().find("$ENV(") != std::string::npos)
    fail_at(source.where, source.name + " cannot use $ENV()");
}

void transform::read_line(const std::string& line, std::vector<bool>& branches_past_else) {
  if (line.starts_with('['))
    throw input_error("the old form in brackets is not supported; write SET, DEFAULT and the like");
  std::string_view rest = line;
  const std::string word = to_lower(config::take_word(rest));
  if (word == "name" && !rest.starts_with('=')) return;
  if (word == "transform" && rest.empty()) return;
  if (word == "requirements") {
    if (!branches_past_else.empty()) throw input_error("REQUIREMENTS cannot be inside an 'if'");
    requirements_text_ = rest;
    requirements_.reset();
    if (!has_macros(rest)) requirements_ = classad::parse_expr(rest, classad::syntax::old_style);
    return;
  }
  if (word == "if") {
    branches_past_else.push_back(false);
  } else if (word == "elif" || word == "else" || word == "endif") {
    if (branches_past_else.empty()) throw input_error("this has no 'if'");
    if (word != "endif" && branches_past_else.back()) throw input_error("this cannot follow 'else'");
    if (word == "else" && !rest.empty()) throw input_error("write 'elif' for 'else if'");
    branches_past_else.back() = word == "else";
    if (word == "endif") branches_past_else.pop_back();
  } else {
    check_command(line);
  }
  if ((word == "if" || word == "elif") && !has_macros(rest)) {
    classad::ad nothing;
    footprint unused;
    run trial(*this, nothing, 0, unused);
    config::holds(rest, trial, config::sealed_surroundings(), {});
  }
  statements_.append(line).append("\n");
}

/// What holds a macro can be checked only with a job.
void transform::check_command(std::string_view line) const {
  if (!transform_verb(line)) {
    const std::size_t sign = line.find('=');
    const std::string_view name = trim(line.substr(0, sign));
    if (sign != std::string_view::npos && config::is_macro_name(name) &&
        !istarts_with(name, attribute_prefix) && !iequals(name, "requirements")) {
      return;
    }
    throw input_error(
        "this is not supported. A transform has macros, if, REQUIREMENTS, SET, DEFAULT, EVALSET, EVALMACRO, "
        "COPY, RENAME and DELETE");
  }
  if (has_macros(line)) return;
  using verb = transform_command::verb;
  const transform_command command = parse_transform_command(line);
  if (command.is_pattern || command.what == verb::evalmacro) return;
  for (const classad::name& attribute : fixed_) {
    if (iequals(attribute.text(), command.new_name) ||
        (command.what != verb::copy && iequals(attribute.text(), command.subject))) {
      throw input_error(fmt::format("only the server sets {}", attribute.text()));
    }
  }
}

void transform::apply(classad::ad& job, std::int64_t now, footprint& touched) const {
  try {
    run one(*this, job, now, touched);
    if (one.is_wanted()) one.follow_statements();
  } catch (const input_error& fault) {
    throw input_error(fmt::format("The site's {} fails for this job, in {}", knob_, fault.what()));
  }
}

std::string transform::text_with_knobs() const {
  std::string text = requirements_text_ + '\n' + statements_;
  config::name_set seen;
  for (std::size_t from = 0; const auto macro = config::find_reference(text, from);) {
    from = macro->body_begin();
    const std::string name(macro->body.substr(0, macro->body.find_first_of(":,")));
    if (const auto knob = seen.insert(name).second ? knobs_.definition_of(name) : std::nullopt)
      text.append("\n").append(knob->value);
  }
  return text;
}

}  // namespace troupe::submit
