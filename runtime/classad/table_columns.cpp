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
  const auto is_scope = [&](const attribute& each) {
    return words.is_own_ad(each.name) || words.is_other_ad(each.name);
  };
  return std::ranges::any_of(source, is_scope) || (source.parent() && hides_scopes(*source.parent()));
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

column::code code_for(column& values, const expr* content) {
  values.ever_absent |= content == nullptr;
  if (content == nullptr) return column::absent;
  const std::size_t hash = hash_of(*content);
  for (auto [each, end] = values.by_hash.equal_range(hash); each != end; ++each) {
    if (values.contents[each->second] == *content) return each->second;
  }
  const auto code = static_cast<column::code>(values.contents.size());
  values.by_hash.emplace(hash, code);
  add_content(values, *content);
  return code;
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

void columns::note_present(const name& attribute) {
  const keywords& words = keywords::instance();
  rows_hide_scopes_ |= words.is_own_ad(attribute) || words.is_other_ad(attribute);
  present_.insert(attribute);
}

void columns::find_present() {
  if (std::exchange(knows_present_, true)) return;
  // Rows mostly have the same names as the one before, at each level of their chains.
  std::vector<std::span<const attribute>> before;
  for (const ad* row : rows_) {
    std::size_t depth = 0;
    for (const ad* level = row; level != nullptr; level = level->parent().get(), ++depth) {
      before.resize(std::max(before.size(), depth + 1));
      const auto earlier = std::exchange(before[depth], level->own());
      if (std::ranges::equal(earlier, level->own(), {}, &attribute::name, &attribute::name)) continue;
      for (const attribute& each : *level) note_present(each.name);
    }
  }
}

const column& columns::operator[](const name& attribute) {
  const auto [entry, is_new] = columns_.try_emplace(attribute);
  column& values = entry->second;
  if (!is_new) return values;
  find_present();
  values.ever_absent = !present_.contains(attribute);
  if (values.ever_absent) return values;
  // Apart from `enter`, so that the processor waits for many rows' memory at once.
  std::vector<const expr*> found(rows_.size());
  std::ranges::transform(rows_, found.begin(), [&](const ad* row) { return row->find(attribute); });
  values.common = code_for(values, found[0]);
  for (row_id row = 1; row < rows_.size(); ++row) enter(values, row, code_for(values, found[row]));
  return values;
}

void columns::reread(row_id row, const name& attribute) {
  note_present(attribute);
  if (const auto found = columns_.find(attribute); found != columns_.end())
    enter(found->second, row, code_for(found->second, rows_[row]->find(attribute)));
}

void columns::enter(column& values, row_id row, column::code code) const {
  if (code == values.code_of(row)) return;
  values.codes.resize(rows_.size(), values.common);
  values.codes[row] = code;
}

reach columns::reach_of(const ad& probe, std::span<const question> asked) {
  find_present();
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
