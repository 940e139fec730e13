#include "runtime/classad/ad.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace troupe::classad {

struct ad::table final : counted {
  explicit table(std::vector<attribute> content) : attributes(std::move(content)) {}
  /// Sorted by name, each name once.
  std::vector<attribute> attributes;
};

namespace {

/// The index of the first attribute that does not sort before `key`.
std::size_t place_of(std::span<const attribute> attributes, const name& key) {
  const attribute* first = attributes.data();
  std::size_t count = attributes.size();
  if (count == 0 || key.key() <= first->name.key()) return 0;
  // This form compiles without a branch, which std::lower_bound would mispredict at every other level.
  while (count > 1) {
    const std::size_t half = count / 2;
    first += first[half - 1].name.key() < key.key() ? half : 0;
    count -= half;
  }
  return static_cast<std::size_t>(first - attributes.data()) + (first->name.key() < key.key() ? 1 : 0);
}

bool sorts_before(const attribute& a, const attribute& b) {
  return a.name.key() < b.name.key();
}

bool same_name(const attribute& a, const attribute& b) {
  return a.name == b.name;
}

}  // namespace

ad::ad(std::vector<attribute> attributes) {
  if (attributes.empty()) return;
  if (!std::is_sorted(attributes.begin(), attributes.end(), sorts_before)) {
    std::stable_sort(attributes.begin(), attributes.end(), sorts_before);
  }
  attributes.erase(attributes.begin(), std::unique(attributes.rbegin(), attributes.rend(), same_name).base());
  attributes.shrink_to_fit();
  own_ = new table(std::move(attributes));
}

ad::ad(const ad& other) : own_(other.own_), parent_(other.parent_) {
  if (own_ != nullptr) own_->retain();
}

ad& ad::operator=(ad other) noexcept {
  std::swap(own_, other.own_);
  parent_.swap(other.parent_);
  return *this;
}

ad::~ad() {
  if (own_ != nullptr) own_->release();
}

std::vector<attribute>& ad::attributes_to_change() {
  if (own_ == nullptr) {
    own_ = new table({});
  } else if (own_->is_shared()) {
    std::exchange(own_, new table(own_->attributes))->release();
  }
  return own_->attributes;
}

void ad::set(name key, expr content) {
  auto& attributes = attributes_to_change();
  const auto place = place_of(attributes, key);
  if (place < attributes.size() && attributes[place].name == key) {
    attributes[place].expr = std::move(content);
    return;
  }
  // Grows by a quarter, not double: spare room in a million small ads is real memory.
  if (attributes.size() == attributes.capacity()) attributes.reserve(attributes.size() * 5 / 4 + 1);
  attributes.insert(attributes.begin() + static_cast<std::ptrdiff_t>(place),
                    {std::move(key), std::move(content)});
}

void ad::update(const ad& changes) {
  if (changes.empty()) return;
  std::vector<attribute> merged;
  merged.reserve(size() + changes.size());
  std::set_union(changes.begin(), changes.end(), begin(), end(), std::back_inserter(merged), sorts_before);
  ad updated(std::move(merged));
  std::swap(own_, updated.own_);
}

bool ad::erase(const name& key) {
  if (find_own(key) == nullptr) return false;
  auto& attributes = attributes_to_change();
  attributes.erase(attributes.begin() + static_cast<std::ptrdiff_t>(place_of(attributes, key)));
  return true;
}

const expr* ad::find_own(const name& key) const {
  const auto attributes = own();
  const auto place = place_of(attributes, key);
  return place < attributes.size() && attributes[place].name == key ? &attributes[place].expr : nullptr;
}

const expr* ad::find(const name& key) const {
  for (const ad* level = this; level != nullptr; level = level->parent_.get()) {
    if (const expr* found = level->find_own(key)) return found;
  }
  return nullptr;
}

std::span<const attribute> ad::own() const {
  if (own_ == nullptr) return {};
  return own_->attributes;
}

ad ad::flattened() const {
  if (!parent_) return *this;
  ad whole = parent_->flattened();
  whole.update(*this);
  return whole;
}

ad ad::projected(std::span<const name> names) const {
  std::vector<attribute> chosen;
  chosen.reserve(names.size());
  for (const auto& key : names) {
    for (const ad* level = this; level != nullptr; level = level->parent_.get()) {
      const auto attributes = level->own();
      const auto place = place_of(attributes, key);
      if (place == attributes.size() || attributes[place].name != key) continue;
      chosen.push_back(attributes[place]);
      break;
    }
  }
  return ad(std::move(chosen));
}

std::optional<std::int64_t> ad::integer(const name& key, const ad* target, moment now) const {
  return evaluate(key, target, now).as_integer();
}

std::optional<double> ad::real(const name& key, const ad* target, moment now) const {
  return evaluate(key, target, now).as_real();
}

std::optional<std::string> ad::string(const name& key, const ad* target, moment now) const {
  return evaluate(key, target, now).as_string();
}

std::optional<bool> ad::boolean(const name& key, const ad* target, moment now) const {
  return evaluate(key, target, now).as_bool();
}

bool operator==(const ad& a, const ad& b) {
  const ad left = a.flattened();
  const ad right = b.flattened();
  return std::equal(
      left.begin(), left.end(), right.begin(), right.end(),
      [](const attribute& x, const attribute& y) { return x.name == y.name && x.expr == y.expr; });
}

bool accepts(const ad& my, const ad& target, moment now) {
  static const name requirements{"Requirements"};
  return my.evaluate(requirements, &target, now).is_true();
}

bool matches(const ad& a, const ad& b, moment now) {
  return accepts(a, b, now) && accepts(b, a, now);
}

double rank(const ad& my, const ad& target, moment now) {
  static const name rank_attribute{"Rank"};
  const double given = my.real(rank_attribute, &target, now).value_or(0);
  // Callers sort by rank, and NaN has no place in an order.
  return std::isnan(given) ? 0 : given;
}

}  // namespace troupe::classad
