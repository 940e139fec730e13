#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "runtime/classad/internal/evaluator.hpp"

struct pcre2_real_code_8;

namespace troupe::classad {

struct pattern_match {
  /// Parts of the subject, for \0 (the whole match) to \9.
  std::array<std::string_view, 10> groups;
  /// One past the last group that took part.
  std::size_t count = 0;
};

/// A regular expression whose searches are paid for from an evaluation's steps.
class pattern {
public:
  /// `options` may hold i, m, s and x. Each thread remembers the patterns that it compiled last.
  pattern(evaluator& machine, std::string_view text, std::string_view options);

  bool is_valid() const { return code_ != nullptr; }

  /// Looks from `start` on. With `must_advance`, only for a match right there that is not empty.
  std::optional<pattern_match> search(std::string_view subject, std::size_t start = 0,
                                      bool must_advance = false) const;

private:
  evaluator& machine_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace troupe::classad
