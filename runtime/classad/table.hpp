#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/classad/ad.hpp"

namespace troupe::classad {

using row_id = std::uint32_t;

/// The two ads of an evaluation: the one that is held against a table, and one of the table's.
enum class side : std::uint8_t { probe, row };

/// What to evaluate, and which ad is MY in it.
struct question {
  static question of_attribute(side my, name attribute) { return {my, std::move(attribute), {}}; }
  static question of_expr(side my, expr tree) { return {my, std::nullopt, std::move(tree)}; }

  side my = side::probe;
  std::optional<name> attribute;
  expr tree;

  friend bool operator==(const question&, const question&) = default;
};

/// Evaluates a question between one ad and many, a column of attributes at a time. What does not depend on
/// the row is evaluated once, and answers are shared among probes that agree in all that the question reads.
///
/// The answers are those of `evaluate`, except that the limits on work may apply to each part of an
/// expression and not to the whole.
class table {
public:
  /// The ads must outlive it.
  table(std::vector<const ad*> rows, std::int64_t now);
  table(const table&) = delete;
  table& operator=(const table&) = delete;
  ~table();

  /// Must follow every change to a row's ad.
  void reread(row_id row, std::span<const name> changed);

  /// Takes out of `rows` those for which the answer is not true.
  void keep_true(const ad& probe, const question& asked, std::vector<row_id>& rows);

  /// The answer for each of `rows`, or NaN where that is no number.
  std::vector<double> numbers(const ad& probe, const question& asked, std::span<const row_id> rows);

  /// Whether two rows could answer any of these differently. From now on, `kinds` tells such rows apart.
  bool distinguish(const ad& probe, std::span<const question> asked);

  /// For each row, a number below their count that it shares with the rows that nothing has distinguished
  /// from it. That of a row which has changed means nothing.
  const std::vector<row_id>& kinds() const;
  /// It grows whenever `kinds` changes.
  std::size_t kind_count() const;

private:
  class content;
  std::unique_ptr<content> content_;
};

}  // namespace troupe::classad
