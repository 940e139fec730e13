#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace troupe::classad {

/// An attribute's name. It compares as one integer, in any letter case, and keeps the spelling it was given.
/// Making one from text takes a lock and a hash, so hot paths keep theirs in constants:
///
///     inline const classad::name job_status{"JobStatus"};
///
/// Thread-safe. The first `permanent_names` spellings stay for good and copy for free. Later ones are counted
/// and go with their last use, so endless new names in queries cannot fill a server.
class name {
public:
  name() = default;
  name(std::string_view text);
  name(const char* text) : name(std::string_view(text)) {}
  name(const std::string& text) : name(std::string_view(text)) {}

  name(const name& other) : key_(other.key_), spelling_(other.spelling_) {
    if (is_counted()) retain();
  }
  name(name&& other) noexcept
      : key_(std::exchange(other.key_, 0)), spelling_(std::exchange(other.spelling_, 0)) {}
  name& operator=(name other) noexcept {
    std::swap(key_, other.key_);
    std::swap(spelling_, other.spelling_);
    return *this;
  }
  ~name() {
    if (is_counted()) release();
  }

  /// Valid while this name or a copy of it lives.
  const std::string& text() const;

  /// Equal for equal names, within this process only.
  std::uint32_t key() const { return key_; }

  friend bool operator==(const name& a, const name& b) { return a.key_ == b.key_; }
  /// Quick, but not alphabetical, and not the same in another process.
  friend std::strong_ordering operator<=>(const name& a, const name& b) { return a.key_ <=> b.key_; }

  static constexpr std::uint32_t permanent_names = 1U << 15;

private:
  bool is_counted() const { return spelling_ >= permanent_names; }
  void retain() const;
  void release() const noexcept;

  std::uint32_t key_ = 0;
  std::uint32_t spelling_ = 0;
};

/// Whether `text` is a letter or underscore followed by letters, digits and underscores.
bool is_identifier(std::string_view text);

}  // namespace troupe::classad

template <>
struct std::hash<troupe::classad::name> {
  std::size_t operator()(const troupe::classad::name& name) const noexcept { return name.key(); }
};
