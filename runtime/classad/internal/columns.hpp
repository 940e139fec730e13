#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "runtime/classad/internal/series.hpp"
#include "runtime/classad/table.hpp"

// The attributes of a table's rows, and what a question can read of them.
namespace troupe::classad {

constexpr side opposite(side one) {
  return one == side::probe ? side::row : side::probe;
}

constexpr std::size_t mix_hash(std::size_t so_far, std::size_t more) {
  return ((so_far << 23 | so_far >> 41) ^ more) * 0x9E3779B97F4A7C15;
}

/// Equal for equal expressions, but for the sign of a zero.
std::size_t hash_of(const expr& tree);

/// The names in some expressions, and where each may be looked up.
struct mentions {
  enum class place : std::uint8_t { own, other, own_or_else_other, both };

  void add(const expr& tree, bool in_container = false);

  std::vector<std::pair<name, place>> names;
  /// They may read any attribute, or give another value each time.
  bool opaque = false;

private:
  void add_name(const name& word, place where);
};

/// One attribute of every row.
struct column {
  using code = std::uint32_t;
  static constexpr code absent = 0;

  bool varies() const { return !codes.empty(); }
  code code_of(row_id row) const { return varies() ? codes[row] : common; }

  /// The distinct expressions, by their code.
  std::vector<expr> contents{expr()};
  /// By row. Empty while every row has `common`.
  std::vector<code> codes;
  code common = absent;
  bool ever_absent = false;
  /// Set while all the contents are in it. `numbers` then has them, by their code.
  std::optional<number_range> range;
  std::vector<double> numbers{0};
  /// The codes of the contents that are no literals.
  std::vector<code> formulas;
  mentions mentioned;
  std::unordered_multimap<std::size_t, code> by_hash;
};

/// All that can decide an answer.
struct reach {
  std::vector<attribute> of_probe;
  std::vector<const column*> varying;
  /// See `mentions`. The lists above are then incomplete.
  bool opaque = false;
  /// An attribute may lead back to itself, so its value depends on where the evaluation began.
  bool cyclic = false;
};

class columns {
public:
  explicit columns(std::vector<const ad*> rows) : rows_(std::move(rows)) {}

  const ad& row(row_id index) const { return *rows_[index]; }

  /// Read from the rows when first asked for. It stays where it is.
  const column& operator[](const name& attribute);
  void reread(row_id row, const name& attribute);

  reach reach_of(const ad& probe, std::span<const question> asked);

private:
  void note_present(const name& attribute);
  void find_present();
  void enter(column& values, row_id row, column::code code) const;

  std::vector<const ad*> rows_;
  std::unordered_map<name, column> columns_;
  /// Every name that some row has. One pass for these spares a pass for each name that none has.
  std::unordered_set<name> present_;
  bool knows_present_ = false;
  bool rows_hide_scopes_ = false;
};

/// The answer for each of `rows`, or a single one for all. The question's reach must be neither opaque nor
/// cyclic. Takes the work of one row off `steps_left`, and throws limit_exceeded when that runs out.
series evaluate_columns(columns& source, const ad& probe, const question& asked, std::span<const row_id> rows,
                        std::int64_t now, std::int64_t& steps_left);

}  // namespace troupe::classad
