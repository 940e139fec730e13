#include "runtime/classad/value.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/classad/internal/tree.hpp"

namespace troupe::classad {

static_assert(sizeof(value) == 16 && sizeof(attribute) == 24);

namespace {

struct string_block final : counted {
  explicit string_block(std::string_view content) : text(content) {}
  std::string text;
};

struct list_block final : counted {
  explicit list_block(std::vector<expr> content) : items(std::move(content)) {
    for (const auto& item : items) height = std::max(height, height_of(item) + 1);
  }
  int height = 1;
  std::vector<expr> items;
};

struct ad_block final : counted {
  explicit ad_block(ad content) : nested(std::move(content)) {
    for (const ad* level = &nested; level != nullptr; level = level->parent().get()) {
      for (const auto& each : *level) height = std::max(height, height_of(each.expr) + 1);
    }
  }
  int height = 1;
  ad nested;
};

bool same_real(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

}  // namespace

value::value(std::string_view text) {
  if (text.size() > sizeof cell_.bytes) {
    *this = internals::adopt(value_type::string, new string_block(text));
    return;
  }
  text.copy(cell_.bytes, text.size());
  cell_.size = static_cast<std::uint8_t>(text.size());
  cell_.type = value_type::string;
}

value::value(absolute_time time) : value(value_type::absolute_time, time.seconds) {
  internals::set_annex(*this, static_cast<std::uint32_t>(time.offset));
}

value::value(std::vector<expr> items)
    : value(internals::adopt(value_type::list, new list_block(std::move(items)))) {}

value::value(ad nested) : value(internals::adopt(value_type::ad, new ad_block(std::move(nested)))) {}

std::optional<bool> value::as_bool() const {
  if (type() == value_type::boolean || type() == value_type::integer) return word<std::int64_t>() != 0;
  if (type() == value_type::real) return word<double>() != 0;
  return std::nullopt;
}

std::optional<std::int64_t> value::as_integer() const {
  if (type() == value_type::boolean || type() == value_type::integer) return word<std::int64_t>();
  if (type() != value_type::real || std::isnan(word<double>())) return std::nullopt;
  const auto real = word<double>();
  if (real >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::max(real, -0x1p63));
}

std::optional<double> value::as_real() const {
  if (type() == value_type::real) return word<double>();
  if (const auto integer = as_integer()) return static_cast<double>(*integer);
  return std::nullopt;
}

std::optional<std::string> value::as_string() const {
  if (type() != value_type::string) return std::nullopt;
  return std::string(text());
}

std::string_view value::text() const {
  if (type() != value_type::string) return "";
  if (owns_block()) return static_cast<const string_block*>(word<const counted*>())->text;
  return {cell_.bytes, cell_.size};
}

std::optional<absolute_time> value::as_absolute_time() const {
  if (type() != value_type::absolute_time) return std::nullopt;
  return absolute_time{word<std::int64_t>(), static_cast<std::int32_t>(internals::annex(*this))};
}

std::optional<relative_time> value::as_relative_time() const {
  if (type() != value_type::relative_time) return std::nullopt;
  return relative_time{word<double>()};
}

const std::vector<expr>* value::as_list() const {
  return type() == value_type::list ? &static_cast<const list_block*>(word<const counted*>())->items
                                    : nullptr;
}

const ad* value::as_ad() const {
  return type() == value_type::ad ? &static_cast<const ad_block*>(word<const counted*>())->nested : nullptr;
}

bool operator==(const value& a, const value& b) {
  if (a.type() != b.type()) return false;
  switch (a.type()) {
    case value_type::undefined:
    case value_type::error:
      return true;
    case value_type::boolean:
    case value_type::integer:
      return a.word<std::int64_t>() == b.word<std::int64_t>();
    case value_type::real:
    case value_type::relative_time:
      return same_real(a.word<double>(), b.word<double>());
    case value_type::absolute_time:
      return a.word<std::int64_t>() == b.word<std::int64_t>() && internals::annex(a) == internals::annex(b);
    case value_type::string:
      return a.text() == b.text();
    case value_type::list:
      return *a.as_list() == *b.as_list();
    case value_type::ad:
      return *a.as_ad() == *b.as_ad();
  }
  return false;
}

int internals::height(const value& literal) {
  const auto* block = literal.word<const counted*>();
  if (literal.type() == value_type::list) return static_cast<const list_block*>(block)->height;
  if (literal.type() == value_type::ad) return static_cast<const ad_block*>(block)->height;
  return 0;
}

}  // namespace troupe::classad
