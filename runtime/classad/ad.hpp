#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/classad/expr.hpp"

namespace troupe::classad {

/// What time() and CurrentTime give, in seconds since 1970. Empty means the system's clock.
using moment = std::optional<std::int64_t>;

struct attribute {
  classad::name name;
  classad::expr expr;
};

/// Named expressions, over an optional parent whose attributes show through: a job is a few attributes
/// chained to its cluster's ad. A copy shares the attributes until either ad changes, and may go to another
/// thread.
class ad {
public:
  ad() = default;
  explicit ad(std::shared_ptr<const ad> parent) : parent_(std::move(parent)) {}
  /// Of two attributes with one name, the later wins.
  explicit ad(std::vector<attribute> attributes);
  ad(std::initializer_list<attribute> attributes) : ad(std::vector<attribute>(attributes)) {}

  ad(const ad& other);
  ad(ad&& other) noexcept : own_(std::exchange(other.own_, nullptr)), parent_(std::move(other.parent_)) {}
  ad& operator=(ad other) noexcept;
  ~ad();

  const std::shared_ptr<const ad>& parent() const { return parent_; }
  void set_parent(std::shared_ptr<const ad> parent) { parent_ = std::move(parent); }

  void set(name key, expr content);
  /// Sets each of the own attributes of `changes`.
  void update(const ad& changes);
  /// Removes an own attribute and says whether there was one. The parent's then shows; `undefined` hides it.
  bool erase(const name& key);

  /// Null if absent. Valid until this ad changes.
  const expr* find(const name& key) const;
  const expr* find_own(const name& key) const;
  bool contains(const name& key) const { return find(key) != nullptr; }

  /// The own attributes, in the order of `name`'s `<`.
  std::span<const attribute> own() const;
  auto begin() const { return own().begin(); }
  auto end() const { return own().end(); }
  std::size_t size() const { return own().size(); }
  bool empty() const { return own().empty(); }

  /// The own and inherited attributes, as an ad with no parent.
  ad flattened() const;
  /// Those of `names` that it has or inherits, as an ad with no parent.
  ad projected(std::span<const name> names) const;

  /// Evaluates an attribute; a missing one is undefined. The typed forms convert as `value::as_integer` does.
  value evaluate(const name& key, const ad* target = nullptr, moment now = {}) const;
  std::optional<std::int64_t> integer(const name& key, const ad* target = nullptr, moment now = {}) const;
  std::optional<double> real(const name& key, const ad* target = nullptr, moment now = {}) const;
  std::optional<std::string> string(const name& key, const ad* target = nullptr, moment now = {}) const;
  std::optional<bool> boolean(const name& key, const ad* target = nullptr, moment now = {}) const;

  /// Equal expressions under equal names, own or inherited.
  friend bool operator==(const ad& a, const ad& b);

private:
  struct table;

  std::vector<attribute>& attributes_to_change();

  table* own_ = nullptr;
  std::shared_ptr<const ad> parent_;
};

/// Never throws for what an expression holds: a fault, a cycle or an exceeded limit is `error` or
/// `undefined`.
value evaluate(const expr& tree, const ad& my = {}, const ad* target = nullptr, moment now = {});

/// Whether the Requirements of `my` are true of `target`.
bool accepts(const ad& my, const ad& target, moment now = {});
/// Whether each accepts the other.
bool matches(const ad& a, const ad& b, moment now = {});
/// The Rank that `my` gives `target`; 0 unless it is a number or a boolean.
double rank(const ad& my, const ad& target, moment now = {});

/// All that evaluating some attributes of an ad can read. Both lists are in the order of `name`'s `<`.
struct closure {
  /// The starting names and those that they lead to, whether or not the ad has them.
  std::vector<name> own;
  /// What may be read from a target: each TARGET.x, and each unscoped x that the ad lacks.
  std::vector<name> target;
  /// Whether every expression on the way `is_stable`.
  bool stable = true;
  /// See `references::open_ended`. `own` then holds all of the ad's names, and `target` may lack some.
  bool open_ended = false;
};
closure closure_of(const ad& source, std::span<const name> start);

}  // namespace troupe::classad
