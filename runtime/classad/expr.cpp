#include "runtime/classad/expr.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/tree.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/system/error.hpp"

namespace troupe::classad {

namespace {

const node* chain_of(const expr& tree, op joiner) {
  const node* chain = node_of(tree, node_kind::chain);
  return chain != nullptr && chain->operators.front() == joiner ? chain : nullptr;
}

bool binds_looser(const expr& tree, op joiner) {
  if (node_of(tree, node_kind::conditional) != nullptr) return true;
  const node* chain = node_of(tree, node_kind::chain);
  return chain != nullptr && info_of(chain->operators.front()).precedence < info_of(joiner).precedence;
}

expr join_clauses(std::span<const expr> clauses, op joiner) {
  if (clauses.empty()) return joiner == op::logical_and;
  if (clauses.size() == 1) return clauses.front();
  std::vector<expr> operands;
  for (const auto& clause : clauses) {
    if (const node* chain = chain_of(clause, joiner)) {
      operands.insert(operands.end(), chain->operands.begin(), chain->operands.end());
    } else {
      operands.push_back(binds_looser(clause, joiner) ? make_node(node_kind::group, {clause}) : clause);
    }
  }
  std::vector<op> operators(operands.size() - 1, joiner);
  auto joined = make_node(node_kind::chain, std::move(operands), {}, std::move(operators));
  check_nesting(joined);
  return joined;
}

void collect_clauses(const expr& tree, std::vector<expr>& clauses) {
  const node* outer = node_of(tree, node_kind::group);
  if (outer == nullptr) outer = chain_of(tree, op::logical_and);
  if (outer == nullptr) return clauses.push_back(tree);
  for (const auto& operand : outer->operands) collect_clauses(operand, clauses);
}

}  // namespace

expr make_node(node_kind kind, std::vector<expr> operands, name label, std::vector<op> operators) {
  auto* made = new node;
  expr owner = internals::adopt(internals::tree_type, made);
  for (const auto& operand : operands) made->height = std::max(made->height, height_of(operand) + 1);
  made->kind = kind;
  made->callee = kind == node_kind::call ? find_function(label) : nullptr;
  made->label = std::move(label);
  made->operands = std::move(operands);
  made->operators = std::move(operators);
  return owner;
}

int height_of(const expr& tree) {
  const node* top = node_of(tree);
  return top != nullptr ? top->height : internals::height(*tree.literal());
}

void check_nesting(const expr& tree) {
  if (height_of(tree) > max_nesting) {
    throw input_error(fmt::format("an expression is nested more than {} levels deep", max_nesting));
  }
}

bool operator==(const expr& a, const expr& b) {
  const node* left = node_of(a);
  const node* right = node_of(b);
  if (left == nullptr || right == nullptr) return left == right && a.content_ == b.content_;
  return left == right || (left->kind == right->kind && left->label == right->label &&
                           left->operators == right->operators && left->operands == right->operands);
}

expr reference_to(const name& attribute) {
  return make_node(node_kind::reference, {}, attribute);
}

const name* as_reference(const expr& tree) {
  const node* reference = node_of(tree, node_kind::reference);
  return reference != nullptr ? &reference->label : nullptr;
}

std::vector<expr> clauses_of(const expr& tree) {
  std::vector<expr> clauses;
  collect_clauses(tree, clauses);
  return clauses;
}

expr all_of(std::span<const expr> clauses) {
  return join_clauses(clauses, op::logical_and);
}

expr any_of(std::span<const expr> clauses) {
  return join_clauses(clauses, op::logical_or);
}

expr both(const expr& a, const expr& b) {
  return all_of(std::array{a, b});
}

expr either(const expr& a, const expr& b) {
  return any_of(std::array{a, b});
}

}  // namespace troupe::classad
