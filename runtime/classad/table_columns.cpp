#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

#include "runtime/classad/internal/columns.hpp"
#include "runtime/classad/internal/tree.hpp"

namespace troupe::classad {

namespace {

/// Past this many names, following them costs more than it saves.
constexpr std::size_t most_names_followed = 200;

bool hides_scopes(const ad& source) {
  const keywords& words = keywords::instance();
  return source.contains(words.my) || source.contains(words.self) || source.contains(words.target) ||
         source.contains(words.other);
}

bool is_opaque_function(const name& label) {
  static const std::array<name, 6> labels{"eval",   "evalInEachContext", "countMatches",
                                          "random", "unparse",           "unresolved"};
  return std::ranges::find(labels, label) != labels.end();
}

void add_content(column& values, const expr& content) {
  const value* literal = content.literal();
  if (literal == nullptr) values.formulas.push_back(static_cast<column::code>(values.contents.size()));
  values.contents.push_back(content);
  values.mentioned.add(content);
  const std::optional<number_range> range = literal != nullptr ? number_range::of(*literal) : std::nullopt;
  if (values.contents.size() == 2) values.range = range;
  if (range && values.range && range->type == values.range->type) {
    values.range->largest = std::max(values.range->largest, range->largest);
    values.numbers.push_back(*literal->as_real());
  } else {
    values.range.reset();
  }
}

/// Follows names through the probe's attributes and those of all rows at once.
class reach_finder {
public:
  reach_finder(columns& source, const ad& probe) : source_(source), probe_(probe) { seen_.reserve(16); }

  void visit(const expr& tree, side my) {
    if (height_of(tree) == 0) return;
    mentions mentioned;
    mentioned.names.reserve(4);
    mentioned.add(tree);
    follow(mentioned, my);
  }

  void visit(const name& word, side owner) {
    const auto known = std::ranges::find_if(
        seen_, [&](const visited& each) { return each.key == word.key() && each.owner == owner; });
    if (known != seen_.end()) {
      found.cyclic |= known->open;
      return;
    }
    found.opaque |= seen_.size() == most_names_followed;
    if (found.opaque) return;
    const std::size_t index = seen_.size();
    seen_.push_back({word.key(), owner, true});
    if (owner == side::row) {
      const column& values = source_[word];
      if (values.varies()) found.varying.push_back(&values);
      follow(values.mentioned, side::row);
    } else if (const expr* content = probe_.find(word)) {
      found.of_probe.push_back({word, *content});
      visit(*content, side::probe);
    }
    seen_[index].open = false;
  }

  reach found;

private:
  struct visited {
    std::uint32_t key;
    side owner;
    bool open;
  };

  void follow(const mentions& mentioned, side my) {
    using place = mentions::place;
    found.opaque |= mentioned.opaque;
    for (const auto& [word, where] : mentioned.names) {
      if (where != place::other) visit(word, my);
      if (where == place::own || (where == place::own_or_else_other && always_has(my, word))) continue;
      visit(word, opposite(my));
    }
  }

  bool always_has(side owner, const name& word) {
    return owner == side::probe ? probe_.contains(word) : !source_[word].ever_absent;
  }

  columns& source_;
  const ad& probe_;
  std::vector<visited> seen_;
};

}  // namespace

std::size_t hash_of(const expr& tree) {
  std::size_t hash = 0;
  if (const node* top = node_of(tree)) {
    hash = mix_hash(static_cast<std::size_t>(top->kind) + 1, top->label.key());
    for (const op each : top->operators) hash = mix_hash(hash, static_cast<std::size_t>(each));
    for (const expr& operand : top->operands) hash = mix_hash(hash, hash_of(operand));
    return hash;
  }
  const value& literal = *tree.literal();
  if (const auto* items = literal.as_list()) {
    for (const expr& item : *items) hash = mix_hash(hash, hash_of(item));
  } else if (const ad* nested = literal.as_ad()) {
    for (const attribute& each : nested->flattened()) hash = mix_hash(hash, hash_of(each.expr));
  } else if (literal.type() == value_type::string) {
    hash = std::hash<std::string_view>{}(literal.text());
  } else {
    hash = static_cast<std::size_t>(internals::integer_in(literal));
  }
  return mix_hash(hash, static_cast<std::size_t>(literal.type()));
}

/// What stands in a list or a nested ad may be evaluated from either side.
void mentions::add(const expr& tree, bool in_container) {
  const keywords& words = keywords::instance();
  const node* top = node_of(tree);
  if (top == nullptr) {
    if (const auto* items = tree.literal()->as_list()) {
      for (const expr& item : *items) add(item, true);
    } else if (const ad* nested = tree.literal()->as_ad()) {
      for (const attribute& each : nested->flattened()) add(each.expr, true);
    }
    return;
  }
  if (top->kind == node_kind::reference)
    return add_name(top->label, in_container ? place::both : place::own_or_else_other);
  if (top->kind == node_kind::select) {
    const name* scope = as_reference(top->operands[0]);
    if (scope != nullptr && words.is_own_ad(*scope))
      return add_name(top->label, in_container ? place::both : place::own);
    if (scope != nullptr && words.is_other_ad(*scope))
      return add_name(top->label, in_container ? place::both : place::other);
    add_name(top->label, place::both);
  }
  opaque |= top->kind == node_kind::root_reference ||
            (top->kind == node_kind::call && is_opaque_function(top->label));
  for (const expr& operand : top->operands) add(operand, in_container);
}

void mentions::add_name(const name& word, place where) {
  const keywords& words = keywords::instance();
  opaque |= words.is_own_ad(word) || words.is_other_ad(word) || words.is_root_ad(word) ||
            word == words.parent || names.size() == most_names_followed;
  if (!opaque && std::ranges::find(names, std::pair(word, where)) == names.end())
    names.emplace_back(word, where);
}

columns::columns(std::vector<const ad*> rows)
    : rows_(std::move(rows)),
      rows_hide_scopes_(std::ranges::any_of(rows_, [](const ad* each) { return hides_scopes(*each); })) {}

const column& columns::operator[](const name& attribute) {
  const auto [entry, is_new] = columns_.try_emplace(attribute);
  if (is_new) {
    for (row_id row = 0; row < rows_.size(); ++row) {
      column& values = entry->second;
      enter(values, row, rows_[row]->find(attribute));
      if (row > 0 || !values.varies()) continue;
      values.common = values.codes[0];
      values.codes = std::vector<column::code>();
    }
  }
  return entry->second;
}

void columns::reread(row_id row, const name& attribute) {
  rows_hide_scopes_ |=
      keywords::instance().is_own_ad(attribute) || keywords::instance().is_other_ad(attribute);
  if (const auto found = columns_.find(attribute); found != columns_.end())
    enter(found->second, row, rows_[row]->find(attribute));
}

void columns::enter(column& values, row_id row, const expr* content) const {
  column::code code = column::absent;
  values.ever_absent |= content == nullptr;
  if (content != nullptr) {
    const std::size_t hash = hash_of(*content);
    const auto [first, last] = values.by_hash.equal_range(hash);
    const auto equal =
        std::find_if(first, last, [&](const auto& each) { return values.contents[each.second] == *content; });
    code = equal != last ? equal->second : static_cast<column::code>(values.contents.size());
    if (equal == last) {
      values.by_hash.emplace(hash, code);
      add_content(values, *content);
    }
  }
  if (code == values.code_of(row)) return;
  values.codes.resize(rows_.size(), values.common);
  values.codes[row] = code;
}

reach columns::reach_of(const ad& probe, std::span<const question> asked) {
  reach_finder finder(*this, probe);
  finder.found.opaque = rows_hide_scopes_ || hides_scopes(probe);
  for (const question& each : asked) {
    if (each.attribute) {
      finder.visit(*each.attribute, each.my);
    } else {
      finder.visit(each.tree, each.my);
    }
  }
  return std::move(finder.found);
}

}  // namespace troupe::classad
