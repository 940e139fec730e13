#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/config/lines.hpp"
#include "runtime/config/macros.hpp"
#include "runtime/submit/agenda.hpp"

namespace troupe::submit {

/// A name that was defined or asked for.
struct macro {
  std::string name;
  /// What the description set, unexpanded.
  std::optional<std::string> value;
  config::location where;
  /// What it stands for unless the description sets it, as with $(Process).
  std::optional<std::string> automatic;
  /// Gives `automatic` when that is first needed.
  std::function<std::string()> supply;
  bool was_defined = false;
  bool was_read = false;
  /// It is the usual spelling of a submit command.
  bool is_command = false;
  /// A `queue` statement sets it.
  bool is_item_variable = false;
  readers read_by;
};

/// The macros of a description, in any letter case. A `macro` stays at its address.
class macro_table : public config::macro_source {
public:
  explicit macro_table(agenda& rules) : rules_(rules) {}

  std::optional<std::string_view> find(std::string_view name) override;
  void note_chance() override { rules_.note_read(random_rules_); }

  /// Makes the entry if there is none.
  macro& operator[](std::string_view name);

  /// The entry, on which the running rule now depends.
  macro& read(std::string_view name);

  void define(macro& defined, std::string_view value);
  void define(std::string_view name, std::string_view value, const config::location& where);
  /// Takes a macro back to an earlier value, or to none.
  void restore(macro& changed, std::optional<std::string> value);
  void set_automatic(macro& changed, std::string_view value);

  /// In the order of their first mention.
  const std::deque<macro>& all() const { return macros_; }

  /// Those that got their first value since the last call.
  std::vector<const macro*> take_newly_defined() { return std::exchange(newly_defined_, {}); }

  /// Those that drew a random number since the last call, and so must run again for the next job.
  readers take_random_rules() { return std::exchange(random_rules_, {}); }

private:
  struct name_hash {
    std::size_t operator()(std::string_view name) const;
  };
  struct name_equal {
    bool operator()(std::string_view a, std::string_view b) const;
  };

  agenda& rules_;
  std::deque<macro> macros_;
  std::unordered_map<std::string_view, macro*, name_hash, name_equal> by_name_;
  std::vector<const macro*> newly_defined_;
  readers random_rules_;
};

/// Whether a description may define `name`: letters, digits, `_` and `.`, and no digit first.
bool is_macro_name(std::string_view name);

/// `MY.Attr` for `+Attr`, and any other name as it is.
std::string macro_name_of(std::string_view written);

}  // namespace troupe::submit
