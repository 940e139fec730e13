#include <algorithm>
#include <iterator>
#include <optional>

#include "runtime/classad/internal/columns.hpp"
#include "runtime/classad/internal/evaluator.hpp"
#include "runtime/classad/internal/operators.hpp"

// Evaluates operators and references for many rows at once. All else is left to `evaluator`.
namespace troupe::classad {

namespace {

/// With more distinct expressions in one attribute, too few rows share each.
constexpr std::size_t most_formulas = 16;
constexpr int deepest_column_evaluation = 100;
/// Above what `evaluator` takes for a node, so that this one gives up first.
constexpr std::int64_t steps_per_column_node = 100;
/// A row of a column costs far less than a step of `evaluator`.
constexpr std::size_t column_rows_per_step = 8;

/// Nothing here has an effect, so operands that `evaluator` would skip are evaluated too.
class column_evaluator {
public:
  column_evaluator(columns& source, const ad& probe, std::int64_t now, std::int64_t& steps_left)
      : source_(source), probe_(probe), now_(now), steps_left_(steps_left) {}

  series evaluate(const expr& tree, side my, std::span<const row_id> rows) {
    const node* top = node_of(tree);
    // Each operand is then combined with a whole column.
    spend_on_rows(rows.size());
    if (top == nullptr) return series(*tree.literal());
    spend(steps_per_column_node);
    if (++depth_ > deepest_column_evaluation) throw limit_exceeded();
    std::optional<series> result = evaluate_node(*top, my, rows);
    --depth_;
    return result ? std::move(*result) : row_by_row(question::of_expr(my, tree), rows);
  }

  series attribute_of(side owner, const name& word, std::span<const row_id> rows, bool or_else_other) {
    const auto missing = [&](std::span<const row_id> lacking) {
      return or_else_other ? attribute_of(opposite(owner), word, lacking, false) : series();
    };
    if (owner == side::probe) {
      const expr* found = probe_.find(word);
      return found != nullptr ? evaluate(*found, owner, rows) : missing(rows);
    }
    const column& values = source_[word];
    const auto content_of = [&](column::code code, std::span<const row_id> holders) {
      return code == column::absent ? missing(holders) : evaluate(values.contents[code], owner, holders);
    };
    if (!values.varies()) return content_of(values.common, rows);
    if (values.range && !values.ever_absent) {
      std::vector<double> numbers(rows.size());
      std::ranges::transform(rows, numbers.begin(),
                             [&](row_id row) { return values.numbers[values.codes[row]]; });
      return {std::move(numbers), *values.range};
    }
    if (values.formulas.size() > most_formulas) {
      return row_by_row(
          or_else_other ? question::of_expr(owner, reference_to(word)) : question::of_attribute(owner, word),
          rows);
    }
    std::vector<value> result(rows.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (const value* literal = values.contents[values.codes[rows[index]]].literal())
        result[index] = *literal;
    }
    const auto fill_in = [&](column::code code) {
      std::vector<row_id> holders;
      std::ranges::copy_if(rows, std::back_inserter(holders),
                           [&](row_id row) { return values.codes[row] == code; });
      if (holders.empty()) return;
      const series found = content_of(code, holders);
      for (std::size_t index = 0, next = 0; index < rows.size(); ++index) {
        if (values.codes[rows[index]] == code) result[index] = found[next++];
      }
    };
    for (const column::code code : values.formulas) fill_in(code);
    if (values.ever_absent && or_else_other) fill_in(column::absent);
    return series(std::move(result));
  }

private:
  void spend(std::int64_t steps) {
    steps_left_ -= steps;
    if (steps_left_ < 0) throw limit_exceeded();
  }

  /// The limit of one evaluation counts one row's work, and the thread's account all rows'.
  static void spend_on_rows(std::size_t rows) {
    thread_work.spent += static_cast<std::int64_t>(1 + rows / column_rows_per_step);
    if (thread_work.left() < 0) throw limit_exceeded();
  }

  std::optional<series> evaluate_node(const node& top, side my, std::span<const row_id> rows) {
    static const name if_then_else{"ifThenElse"};
    const keywords& words = keywords::instance();
    if (top.label == words.current_time) return std::nullopt;
    switch (top.kind) {
      case node_kind::reference:
        return attribute_of(my, top.label, rows, true);
      case node_kind::select: {
        const name* scope = as_reference(top.operands[0]);
        if (scope == nullptr || !(words.is_own_ad(*scope) || words.is_other_ad(*scope))) return std::nullopt;
        return attribute_of(words.is_own_ad(*scope) ? my : opposite(my), top.label, rows, false);
      }
      case node_kind::group:
        return evaluate(top.operands[0], my, rows);
      case node_kind::unary: {
        const series operand = evaluate(top.operands[0], my, rows);
        std::vector<value> result(operand.size());
        for (std::size_t index = 0; index < result.size(); ++index)
          result[index] = apply_unary(top.operators[0], operand[index]);
        return series(std::move(result));
      }
      case node_kind::chain:
        return top.operators[0] <= op::logical_and ? logic(top, my, rows) : chain(top, my, rows);
      case node_kind::call:
        if (top.label != if_then_else || top.operands.size() != 3) return std::nullopt;
        return conditional(top, my, rows);
      case node_kind::conditional:
        return conditional(top, my, rows);
      default:
        return std::nullopt;
    }
  }

  series chain(const node& top, side my, std::span<const row_id> rows) {
    series result = evaluate(top.operands[0], my, rows);
    for (std::size_t index = 1; index < top.operands.size(); ++index) {
      spend(steps_per_column_node);
      series right = evaluate(top.operands[index], my, rows);
      spend(static_cast<std::int64_t>(right.longest_text() / bytes_per_step));
      spend_on_rows(rows.size() * (right.longest_text() / bytes_per_step));
      result = series::combine(top.operators[index - 1], std::move(result), std::move(right));
    }
    return result;
  }

  series logic(const node& top, side my, std::span<const row_id> rows) {
    const bool decisive = top.operators[0] == op::logical_or;
    series result{value(!decisive)};
    for (const expr& operand : top.operands) {
      spend(steps_per_column_node);
      if (result.size() == 1 && result[0] == value(decisive)) break;
      result = series::combine(top.operators[0], std::move(result), evaluate(operand, my, rows));
    }
    return result;
  }

  series conditional(const node& top, side my, std::span<const row_id> rows) {
    series result = evaluate(top.operands.back(), my, rows);
    for (std::size_t next = top.operands.size() - 1; next >= 2; next -= 2) {
      spend(steps_per_column_node);
      const series tests = evaluate(top.operands[next - 2], my, rows);
      const series chosen = evaluate(top.operands[next - 1], my, rows);
      std::vector<value> merged(std::max({result.size(), tests.size(), chosen.size()}));
      for (std::size_t index = 0; index < merged.size(); ++index) {
        if (const value test = tests[index]; !test.is_undefined())
          merged[index] = !is_number(test) ? value::error() : test.is_true() ? chosen[index] : result[index];
      }
      result = series(std::move(merged));
    }
    return result;
  }

  /// Rows that agree in all that the question reads share one evaluation, where that is cheap to see.
  series row_by_row(const question& asked, std::span<const row_id> rows) {
    std::int64_t most_steps = 0;
    const auto answer = [&](row_id row) {
      const ad& mine = asked.my == side::probe ? probe_ : source_.row(row);
      evaluator machine(mine, asked.my == side::probe ? &source_.row(row) : &probe_, now_);
      const expr* tree = asked.attribute ? mine.find(*asked.attribute) : &asked.tree;
      value result = tree != nullptr ? machine.evaluate(*tree, evaluator::my_scope) : value();
      most_steps = std::max(most_steps, machine.steps_spent());
      return result;
    };
    const std::vector<const column*> varying = source_.reach_of(probe_, {&asked, 1}).varying;
    std::vector<value> result;
    result.reserve(varying.empty() ? 1 : rows.size());
    if (varying.empty()) {
      result.push_back(answer(rows[0]));
    } else if (varying.size() == 1 && varying[0]->contents.size() <= rows.size()) {
      std::vector<std::optional<value>> by_code(varying[0]->contents.size());
      for (const row_id row : rows) {
        std::optional<value>& known = by_code[varying[0]->codes[row]];
        if (!known) known = answer(row);
        result.push_back(*known);
      }
    } else {
      for (const row_id row : rows) result.push_back(answer(row));
    }
    spend(most_steps);
    return series(std::move(result));
  }

  columns& source_;
  const ad& probe_;
  std::int64_t now_;
  std::int64_t& steps_left_;
  int depth_ = 0;
};

}  // namespace

series evaluate_columns(columns& source, const ad& probe, const question& asked, std::span<const row_id> rows,
                        std::int64_t now, std::int64_t& steps_left) {
  column_evaluator machine(source, probe, now, steps_left);
  return asked.attribute ? machine.attribute_of(asked.my, *asked.attribute, rows, false)
                         : machine.evaluate(asked.tree, asked.my, rows);
}

}  // namespace troupe::classad
