#include "runtime/classad/internal/evaluator.hpp"

#include <ctime>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/operators.hpp"

namespace troupe::classad {

namespace {

template <class Start>
value run_evaluation(const ad& my, const ad* target, moment now, Start start) {
  if (thread_work.left() < 0) return value::error();
  try {
    evaluator machine(my, target, now);
    return start(machine);
  } catch (const limit_exceeded&) {
    thread_work.spent += steps_per_exception;
    return value::error();
  }
}

}  // namespace

std::int64_t evaluator::now() {
  if (!now_) now_ = std::time(nullptr);
  return *now_;
}

void evaluator::append(std::vector<expr>& list, value item) {
  spend(steps_per_allocation);
  if (item.type() < value_type::list) {
    spend_on_text(item.text().size());
  } else {
    spend(to_string(item).size());
    if (internals::height(item) >= max_nesting) throw limit_exceeded();
  }
  list.emplace_back(std::move(item));
}

value evaluator::evaluate(const expr& tree, scope_id scope) {
  spend(1);
  if (const node* top = node_of(tree)) {
    if (++depth_ > max_evaluation_depth) throw limit_exceeded();
    value result = evaluate_node(*top, scope);
    --depth_;
    return result;
  }
  value result = *tree.literal();
  if (result.type() == value_type::list) internals::set_annex(result, scope);
  if (result.type() == value_type::ad) internals::set_annex(result, add_scope(result, scope, false));
  return result;
}

value evaluator::evaluate_node(const node& top, scope_id scope) {
  switch (top.kind) {
    case node_kind::reference:
      return value_of(look_up_unscoped(top.label, scope));
    case node_kind::root_reference:
      // In a match HTCondor's root is the pair of ads, which has no attributes of its own.
      return has_target() ? value() : value_of(look_up(top.label, my_scope));
    case node_kind::select:
      return evaluate_select(top, scope);
    case node_kind::subscript: {
      const value base = evaluate(top.operands[0], scope);
      return subscript(base, evaluate(top.operands[1], scope));
    }
    case node_kind::group:
      return evaluate(top.operands[0], scope);
    case node_kind::unary:
      return apply_unary(top.operators[0], evaluate(top.operands[0], scope));
    case node_kind::chain:
      return top.operators[0] <= op::logical_and ? evaluate_logic(top, scope) : evaluate_chain(top, scope);
    case node_kind::fallback:
      return evaluate_fallback(top, scope);
    case node_kind::conditional:
      return evaluate_conditional(top, scope);
    case node_kind::call:
      return evaluate_call(top, scope);
  }
  return value::error();
}

value evaluator::evaluate_logic(const node& top, scope_id scope) {
  const bool decisive = top.operators[0] == op::logical_or;
  bool unknown = false;
  for (const auto& operand : top.operands) {
    const value result = evaluate(operand, scope);
    if (result.type() == value_type::boolean) {
      if (internals::integer_in(result) == std::int64_t{decisive}) return decisive;
    } else if (result.is_undefined()) {
      unknown = true;
    } else if (!is_number(result)) {
      return value::error();
    } else if (result.is_true() == decisive) {
      return decisive;
    }
  }
  return unknown ? value() : value(!decisive);
}

value evaluator::evaluate_chain(const node& top, scope_id scope) {
  const auto combine = [&](const value& left, std::size_t index) {
    const value right = evaluate(top.operands[index], scope);
    if (right.type() == value_type::string) spend_on_text(right.text().size());
    return apply_binary(top.operators[index - 1], left, right);
  };
  value result = combine(evaluate(top.operands[0], scope), 1);
  for (std::size_t i = 2; i < top.operands.size(); ++i) result = combine(result, i);
  return result;
}

value evaluator::evaluate_conditional(const node& top, scope_id scope) {
  for (std::size_t i = 0; i + 1 < top.operands.size(); i += 2) {
    const value test = evaluate(top.operands[i], scope);
    if (!is_number(test)) return test.is_undefined() ? value() : value::error();
    if (test.is_true()) return evaluate(top.operands[i + 1], scope);
  }
  return evaluate(top.operands.back(), scope);
}

value evaluator::evaluate_fallback(const node& top, scope_id scope) {
  for (const auto& operand : top.operands) {
    if (value result = evaluate(operand, scope); !result.is_undefined()) return result;
  }
  return {};
}

value evaluator::evaluate_call(const node& top, scope_id scope) {
  const function* callee = top.callee;
  const auto given = top.operands.size();
  if (callee == nullptr || given < callee->least_arguments || given > callee->most_arguments) {
    return value::error();
  }
  spend(steps_per_allocation);
  value result = callee->run(call{*this, scope, top.operands});
  spend_on_text(result.text().size());
  return result;
}

value evaluate(const expr& tree, const ad& my, const ad* target, moment now) {
  return run_evaluation(my, target, now,
                        [&](evaluator& machine) { return machine.evaluate(tree, evaluator::my_scope); });
}

value ad::evaluate(const name& key, const ad* target, moment now) const {
  const expr* found = find(key);
  if (found == nullptr) return {};
  if (const value* literal = found->literal()) return *literal;
  return run_evaluation(*this, target, now, [&](evaluator& machine) {
    return machine.evaluate({found, evaluator::my_scope});
  });
}

}  // namespace troupe::classad
