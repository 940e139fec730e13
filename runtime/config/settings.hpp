#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/config/lines.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {
class expr;
}

namespace troupe::config {

/// One `NAME = value`, unexpanded.
struct definition {
  std::string name;
  std::string value;
  location where;
  /// "ROLE:Personal" if a template set it.
  std::string from_template;
};

using name_set = std::set<std::string, iless>;

struct knob_store;

/// A loaded configuration. It never changes, is cheap to copy, and any thread may read it.
///
/// Names match in any letter case. A knob that is empty counts as undefined. The getters fall back on the
/// defaults in knobs.hpp, and throw input_error with the knob, file and line when a value will not do.
class settings {
public:
  /// Reads TROUPE_CONFIG, CONDOR_CONFIG or /etc/troupe, the local files that those name, and then the
  /// `_CONDOR_X` variables. With no file at all, the result is `personal()`.
  static settings load(std::string_view subsystem = "TOOL", std::string_view local_name = "");

  /// The same, from the given root file, or from a folder laid out as /etc/troupe is.
  static settings load_file(const std::filesystem::path& root, std::string_view subsystem = "TOOL",
                            std::string_view local_name = "");

  /// The defaults and `text`. It reads no file and no environment variable.
  static settings from_text(std::string_view text, std::string_view subsystem = "TOOL");

  /// The same knobs as another role sees them: `SUBSYSTEM.KNOB` wins over `KNOB`.
  settings for_subsystem(std::string_view subsystem) const;

  /// Whether there is no configuration, so that commands may start a pool under $XDG_STATE_HOME.
  bool personal() const;

  /// The expanded value.
  std::optional<std::string> find(std::string_view knob) const;
  bool defined(std::string_view knob) const { return find(knob).has_value(); }

  /// Empty if undefined.
  std::string string(std::string_view knob) const;

  /// The items between commas and blanks.
  std::vector<std::string> list(std::string_view knob) const;

  /// These evaluate ClassAd expressions, such as `4 * 1024`. An empty knob has its default; without one it is
  /// an error.
  bool boolean(std::string_view knob) const;
  std::int64_t integer(std::string_view knob, std::int64_t lowest = std::numeric_limits<std::int64_t>::min(),
                       std::int64_t highest = std::numeric_limits<std::int64_t>::max()) const;
  double real(std::string_view knob, double lowest = std::numeric_limits<double>::lowest(),
              double highest = std::numeric_limits<double>::max()) const;

  /// A size, which may have a unit, as in `10 Mb`.
  std::int64_t bytes(std::string_view knob) const;

  /// The parsed value, or nothing if undefined.
  std::optional<classad::expr> expression(std::string_view knob) const;

  /// Throws input_error, which reads "FILE, line N: KNOB = VALUE: CAUSE".
  [[noreturn]] void reject(std::string_view knob, std::string_view cause) const;

  /// Expands the macros in any text.
  std::string expand(std::string_view text) const;

  /// The definition that `find` uses, which may be a default.
  std::optional<definition> definition_of(std::string_view knob) const;

  /// What the files and the environment set, by name.
  std::vector<definition> definitions() const;

  /// The macros that a value, a condition or an `include` refers to.
  name_set referenced_names() const;

  /// The files that were read, in order.
  const std::vector<std::string>& files() const;

  /// What `warning :` lines said, each with its place.
  const std::vector<std::string>& warnings() const;

private:
  class loader;

  settings(std::shared_ptr<const knob_store> store, std::string_view subsystem, std::string_view local_name);

  std::string required(std::string_view name) const;

  std::shared_ptr<const knob_store> store_;
  std::string subsystem_;
  std::string local_name_;
};

}  // namespace troupe::config
