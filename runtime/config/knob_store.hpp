#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/config/macros.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

/// What loading leaves behind, and every copy of a `settings` shares.
struct knob_store {
  std::map<std::string, definition, iless> definitions;
  std::vector<std::string> files;
  std::vector<std::string> warnings;
  /// The macros that `if`, `include` and their like read.
  name_set read_while_loading;
  surroundings* outside = &sealed_surroundings();
  bool personal = false;
};

/// Looks names up as one subsystem sees them, for the span of one expansion.
class knob_view : public macro_source {
public:
  /// Each name that is looked up is added to `asked`, if given.
  knob_view(const knob_store& store, std::string_view subsystem, std::string_view local_name,
            name_set* asked = nullptr)
      : store_(store), subsystem_(subsystem), local_name_(local_name), asked_(asked) {}

  /// LOCALNAME.NAME, SUBSYSTEM.NAME, NAME, the default and the predefined macro, in that order.
  const definition* resolve(std::string_view name);

  std::optional<std::string_view> find(std::string_view name) override;

private:
  std::optional<std::string> built_in(std::string_view name) const;

  const knob_store& store_;
  std::string_view subsystem_;
  std::string_view local_name_;
  name_set* asked_;
  /// Keeps alive what `resolve` made up.
  std::map<std::string, definition, iless> defaults_;
};

}  // namespace troupe::config
