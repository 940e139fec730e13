#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/counted.hpp"

namespace troupe::classad {

class ad;
class expr;

enum class value_type : std::uint8_t {
  undefined,
  error,
  boolean,
  integer,
  real,
  absolute_time,
  relative_time,
  string,
  list,
  ad,
};

struct absolute_time {
  std::int64_t seconds = 0;  ///< Since 1970, in UTC.
  std::int32_t offset = 0;   ///< Seconds east of UTC.
};

struct relative_time {
  double seconds = 0;
};

/// What an expression evaluates to; undefined by default. Immutable, 16 bytes, and cheap to copy.
class value {
public:
  value() = default;
  template <std::same_as<bool> Bool>
  value(Bool truth) : value(value_type::boolean, std::int64_t{truth}) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  value(Integer number) : value(value_type::integer, static_cast<std::int64_t>(number)) {}
  value(double number) : value(value_type::real, number) {}
  value(std::string_view text);
  value(const char* text) : value(std::string_view(text)) {}
  value(const std::string& text) : value(std::string_view(text)) {}
  explicit value(absolute_time time);
  explicit value(relative_time time) : value(value_type::relative_time, time.seconds) {}
  explicit value(std::vector<expr> items);
  explicit value(ad nested);
  static value error() { return {value_type::error, std::int64_t{0}}; }

  value(const value& other) : cell_(other.cell_) {
    if (owns_block()) word<const counted*>()->retain();
  }
  value(value&& other) noexcept : cell_(other.cell_) { other.cell_ = {}; }
  value& operator=(value other) noexcept {
    std::swap(cell_, other.cell_);
    return *this;
  }
  ~value() {
    if (owns_block()) word<const counted*>()->release();
  }

  value_type type() const { return cell_.type; }
  bool is_undefined() const { return type() == value_type::undefined; }
  bool is_error() const { return type() == value_type::error; }
  /// True, or a number other than zero: what a Requirements or a constraint must be.
  bool is_true() const { return as_bool().value_or(false); }

  /// Booleans, integers and reals convert to each other, a real by dropping its fraction. Nothing else does.
  std::optional<bool> as_bool() const;
  std::optional<std::int64_t> as_integer() const;
  std::optional<double> as_real() const;

  std::optional<std::string> as_string() const;
  /// A string's bytes, or empty for another type. Valid until this very object moves or dies.
  std::string_view text() const;

  std::optional<absolute_time> as_absolute_time() const;
  std::optional<relative_time> as_relative_time() const;

  /// Null for another type. As in HTCondor, the items and attributes are not yet evaluated.
  const std::vector<expr>* as_list() const;
  const ad* as_ad() const;

  /// The same type and content, with strings in the same letter case.
  friend bool operator==(const value& a, const value& b);

private:
  friend class expr;
  friend struct internals;

  static constexpr std::uint8_t on_heap = 0xff;

  struct alignas(8) cell {
    /// A short string; or a number or pointer, and then a time's offset or a list's or ad's scope.
    char bytes[14];
    /// A short string's length, or `on_heap`.
    std::uint8_t size;
    value_type type;
  };

  template <class Word>
  value(value_type type, Word content) {
    cell_.type = type;
    std::memcpy(cell_.bytes, &content, sizeof(std::int64_t));
  }
  template <class Word>
  Word word() const {
    Word content;
    std::memcpy(&content, cell_.bytes, sizeof(std::int64_t));
    return content;
  }
  bool owns_block() const { return cell_.size == on_heap; }

  cell cell_{};
};

/// As a literal in the new syntax: strings in quotes, reals as 2.500000000000000E+00.
std::string to_string(const value& shown);

}  // namespace troupe::classad
