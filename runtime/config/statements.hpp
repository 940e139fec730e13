#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/config/lines.hpp"
#include "runtime/config/macros.hpp"

namespace troupe::config {

/// How deep `include` and `use` may nest, and how many of them one description may hold.
inline constexpr std::size_t max_include_depth = 20;
inline constexpr std::size_t max_includes = 10'000;

struct statement {
  enum class kind {
    /// `name = value`, `name += value` or a `name @=tag` block. Self-references are already resolved, so the
    /// caller only stores it, before it asks for the next statement.
    assignment,
    /// `warning : value`, expanded.
    warning,
    /// Submit only: `value` is a whole line, unexpanded, that is no assignment. `queue ...` is one.
    other,
  };

  kind type = kind::assignment;
  std::string name;
  std::string value;
  /// Within a template, the place of the `use` line.
  location where;
  /// "ROLE:Personal" if a template holds the statement.
  std::string from_template;
};

struct dialect {
  /// Lets `other` statements through, and reads `+Attr = x` as `MY.Attr = x` and `-Attr` as `MY.Attr =`.
  bool submit = false;
  /// The text that `use CATEGORY : NAME` stands for, if there is such a template. May be empty.
  std::function<std::optional<std::string>(std::string_view category, std::string_view name)> find_template;
  /// The subsystems. With SCHEDD among them, `SCHEDD.A = $(A) more` is a self-reference.
  std::vector<std::string> prefixes = {};
};

/// Reads a description one statement at a time, and itself acts on `if`, `elif`, `else`, `endif`, `include`,
/// `use` and `error`. Every fault is an input_error with the file and line.
class statement_reader {
public:
  /// `bytes` are a file as it was saved. `names` and `outside` must outlive the reader.
  statement_reader(std::string bytes, std::string name, macro_source& names, surroundings& outside,
                   dialect language = {});
  statement_reader(statement_reader&&) noexcept;
  ~statement_reader();

  std::optional<statement> next();

  /// The next logical line of the file that held the last statement, as it stands: a row of `queue from (`.
  std::optional<std::string> next_line();

  /// Where the last statement or line begins.
  const location& where() const;

private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::config
