#include "runtime/submit/match_macros.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

constexpr std::string_view match_opening = "$$(";

bool holds_match_macro(const classad::expr& content) {
  const classad::value* literal = content.literal();
  if (literal != nullptr && literal->type() <= classad::value_type::string) {
    return literal->text().find(match_opening) != std::string_view::npos;
  }
  return to_string(content).find(match_opening) != std::string::npos;
}

class match_expander {
public:
  match_expander(const classad::ad& job, const classad::ad& machine, classad::moment now,
                 classad::ad& changes)
      : job_(job), machine_(machine), now_(now), changes_(changes) {}

  classad::expr fill(const classad::expr& content) {
    const classad::value* literal = content.literal();
    if (literal != nullptr && literal->type() == classad::value_type::string)
      return fill_text(literal->text());
    return fill_strings_in(to_string(content));
  }

private:
  /// In an expression, a macro can only stand inside a string.
  classad::expr fill_strings_in(std::string_view source) {
    std::string filled;
    for (auto start = source.find_first_of("\"'"); start != std::string_view::npos;
         start = source.find_first_of("\"'")) {
      auto end = start + 1;
      while (source[end] != source[start]) end += source[end] == '\\' ? 2 : 1;
      const std::string_view token = source.substr(start, end + 1 - start);
      filled += source.substr(0, start);
      filled += token.starts_with('"') ? to_string(fill(classad::parse_expr(token))) : std::string(token);
      source.remove_prefix(end + 1);
    }
    return classad::parse_expr(filled.append(source));
  }

  std::string fill_text(std::string_view text) {
    std::string filled;
    for (auto start = text.find(match_opening); start != std::string_view::npos;
         start = text.find(match_opening)) {
      const auto body = start + match_opening.size();
      const bool is_expression = text.substr(body).starts_with('[');
      const auto found = text.find(is_expression ? "])" : ")", body);
      if (found == std::string_view::npos) break;
      const auto end = found + (is_expression ? 1 : 0);
      const std::string_view inside = text.substr(body, end - body);
      const auto result = is_expression ? evaluated(inside.substr(1, inside.size() - 2)) : looked_up(inside);
      if (!classad::spend_work(
              1 + static_cast<std::int64_t>(result.value_or("").size() / classad::bytes_per_step)))
        throw input_error(fmt::format("the job's $$ macros take more than the limit of {} steps",
                                      classad::max_evaluation_steps));
      if (!result) throw input_error(fmt::format("$$({:.200}) has no value on this machine", inside));
      filled.append(text.substr(0, start)).append(*result);
      text.remove_prefix(end + 1);
    }
    return filled.append(text);
  }

  std::optional<std::string> evaluated(std::string_view source) const {
    const auto as_text = classad::parse_expr(fmt::format("string({})", source), classad::syntax::old_style);
    return evaluate(as_text, job_, &machine_, now_).as_string();
  }

  std::optional<std::string> looked_up(std::string_view inside) {
    const auto colon = inside.find(':');
    const std::string_view attribute = trim(inside.substr(0, colon));
    if (iequals(attribute, "DOLLARDOLLAR")) return "$$";
    // The sandbox does not exist yet; and what names no attribute, such as a shell's `$$(ls -l)`, is no
    // macro.
    if (iequals(attribute, "CondorScratchDir") || attribute.empty() ||
        attribute.find(' ') != attribute.npos) {
      return fmt::format("$$({})", inside);
    }
    const classad::value found = machine_.evaluate(attribute, &job_, now_);
    if (found.is_undefined() || found.is_error()) {
      if (colon == std::string_view::npos) return std::nullopt;
      return std::string(inside.substr(colon + 1));
    }
    changes_.set(fmt::format("MATCH_{}", attribute), found);
    return found.as_string().value_or(to_string(classad::expr(found), classad::syntax::old_style));
  }

  const classad::ad& job_;
  const classad::ad& machine_;
  classad::moment now_;
  classad::ad& changes_;
};

}  // namespace

bool has_match_macros(const classad::ad& job) {
  return std::ranges::any_of(job.own(), holds_match_macro, &classad::attribute::expr);
}

match_expansion expand_match_macros(const classad::ad& job, const classad::ad& machine, classad::moment now) {
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  match_expansion result;
  match_expander expander(job, machine, now, result.changes);
  for (const auto& [name, content] : job.flattened()) {
    // A reason may quote the macro that an earlier machine could not fill in.
    const bool is_report = name.text().ends_with("HoldReason") && !istarts_with(name.text(), "Periodic") &&
                           !istarts_with(name.text(), "OnExit");
    if (is_report || !holds_match_macro(content)) continue;
    try {
      result.changes.set(name, expander.fill(content));
    } catch (const input_error& error) {
      return {{}, fmt::format("Cannot expand $$ in {}: {}", name.text(), error.what())};
    }
  }
  return result;
}

}  // namespace troupe::submit
