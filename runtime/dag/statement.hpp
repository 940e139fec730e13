#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/config/lines.hpp"

namespace troupe::dag {

/// Where a command stands. The name belongs to whoever read the file.
struct place {
  const std::string* file = nullptr;
  int line = 0;

  config::location location() const { return {*file, line}; }
  /// Throws input_error, which reads "FILE, line N: CAUSE".
  [[noreturn]] void fail(std::string_view cause) const { config::fail_at(location(), cause); }
  std::string remark(std::string_view text) const;
};

/// One command of a DAG file.
struct statement {
  place where;
  /// In capitals, with `_` for `-`.
  std::string command;
  std::string rest;
  /// The inline description that it opens.
  std::optional<std::string> block;
};

/// `name` must outlive the statements. Throws input_error.
std::vector<statement> read_statements(std::string bytes, const std::string& name);

/// Takes a statement's words from the left. What does not fit fails with the statement's place.
class word_reader {
public:
  explicit word_reader(const statement& source) : source_(source), rest_(source.rest) {}

  bool done() const { return rest_.empty(); }
  /// `what` completes "COMMAND needs ...". Quotes around a word are dropped, and let it hold blanks.
  std::string word(std::string_view what);
  int integer(std::string_view what, std::int64_t lowest = std::numeric_limits<int>::min(),
              std::int64_t highest = std::numeric_limits<int>::max());
  /// Takes the next word if it is this one, in any letter case and with `-` or `_`.
  bool accept(std::string_view keyword);
  /// `name="value"`
  std::pair<std::string, std::string> assignment();
  std::string_view take_rest();
  void finish() const;

  [[noreturn]] void fail(std::string_view cause) const { source_.where.fail(cause); }

private:
  std::string_view next_bare() const;
  void skip(std::size_t size);

  const statement& source_;
  std::string_view rest_;
};

}  // namespace troupe::dag
