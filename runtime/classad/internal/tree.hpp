#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"

// The inside of expressions. Only this library includes the headers of this folder.
namespace troupe::classad {

enum class op : std::uint8_t {
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  equal,
  not_equal,
  is,
  isnt,
  less,
  less_equal,
  greater,
  greater_equal,
  shift_left,
  shift_right,
  shift_right_unsigned,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  logical_not,
  bit_not,
};

struct op_info {
  std::string_view text;
  /// Higher binds tighter. 0 for an operator that only stands before its operand.
  int precedence;
};

/// In the order of `op`.
inline constexpr std::array<op_info, 23> operator_table{{
    {"||", 1},  {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6}, {"!=", 6}, {"=?=", 6},
    {"=!=", 6}, {"<", 7},  {"<=", 7}, {">", 7},  {">=", 7}, {"<<", 8}, {">>", 8}, {">>>", 8},
    {"+", 9},   {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}, {"!", 0},  {"~", 0},
}};

constexpr const op_info& info_of(op which) {
  return operator_table[static_cast<std::size_t>(which)];
}

/// Whatever people repeat without parentheses is one wide node, so that length never becomes depth.
enum class node_kind : std::uint8_t {
  reference,       ///< label
  root_reference,  ///< .label
  select,          ///< operand.label
  subscript,       ///< operand[operand]
  group,           ///< (operand)
  unary,           ///< operator operand
  chain,           ///< operand operator operand ..., all of one precedence, from the left
  fallback,        ///< operand ?: operand ...
  conditional,     ///< test ? result : test ? result : ... otherwise
  call,            ///< label(operand, ...)
};

struct function;

struct node final : counted {
  node_kind kind = node_kind::reference;
  int height = 1;
  name label;
  /// Null for an unknown function, whose calls are `error`.
  const function* callee = nullptr;
  std::vector<expr> operands;
  std::vector<op> operators;
};

/// Reaches what `value` and `expr` keep from the library's users.
struct internals {
  static constexpr auto tree_type = static_cast<value_type>(static_cast<int>(value_type::ad) + 1);

  /// Takes over the one owner that a new `block` starts with.
  static value adopt(value_type type, const counted* block) {
    value owner(type, block);
    owner.cell_.size = value::on_heap;
    return owner;
  }

  static const node* node_of(const expr& tree) {
    if (tree.content_.cell_.type != tree_type) return nullptr;
    return static_cast<const node*>(tree.content_.word<const counted*>());
  }

  /// The four spare bytes beside a number or pointer. Not for strings.
  static std::uint32_t annex(const value& holder) {
    std::uint32_t content = 0;
    std::memcpy(&content, holder.cell_.bytes + sizeof(std::int64_t), sizeof content);
    return content;
  }
  static void set_annex(value& holder, std::uint32_t content) {
    std::memcpy(holder.cell_.bytes + sizeof(std::int64_t), &content, sizeof content);
  }

  /// Unchecked: for a boolean or integer, and for a real or relative time.
  static std::int64_t integer_in(const value& holder) { return holder.word<std::int64_t>(); }
  static double real_in(const value& holder) { return holder.word<double>(); }

  static int height(const value& literal);
};

/// Null for a literal.
inline const node* node_of(const expr& tree) {
  return internals::node_of(tree);
}

/// Null unless `tree` is a node of that kind.
inline const node* node_of(const expr& tree, node_kind kind) {
  const node* found = node_of(tree);
  return found != nullptr && found->kind == kind ? found : nullptr;
}

expr make_node(node_kind kind, std::vector<expr> operands, name label = {}, std::vector<op> operators = {});

/// Levels of nesting: 0 for a number or a string.
int height_of(const expr& tree);

/// Throws input_error if `tree` is higher than `max_nesting`.
void check_nesting(const expr& tree);

/// Names with a meaning of their own, wherever no attribute hides them.
struct keywords {
  name my{"MY"};
  name self{"self"};
  name target{"TARGET"};
  name other{"other"};
  name parent{"parent"};
  name root{"root"};
  name toplevel{"toplevel"};
  name current_time{"CurrentTime"};

  bool is_own_ad(const name& word) const { return word == my || word == self; }
  bool is_other_ad(const name& word) const { return word == target || word == other; }
  bool is_root_ad(const name& word) const { return word == root || word == toplevel; }

  static const keywords& instance() {
    static const keywords words;
    return words;
  }
};

}  // namespace troupe::classad
