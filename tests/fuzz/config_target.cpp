#include <optional>

#include "runtime/classad/expr.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/config/settings.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

/// `from_text` has sealed surroundings. The submit target tries includes, which the two languages share.
void try_config(std::string_view input) {
  const classad::work_allowance allowance(steps_for_an_input);
  std::optional<config::settings> knobs;
  if (!is_accepted([&] { knobs = config::settings::from_text(input, "SCHEDD"); })) return;
  is_accepted([&] { config::audit(*knobs); });
  for (const config::definition& each : knobs->definitions()) {
    require(knobs->definition_of(each.name).has_value(), "what is defined can be found", each.name);
    if (!is_accepted([&] { knobs->list(each.name); })) continue;
    is_accepted([&] { knobs->boolean(each.name); });
    is_accepted([&] { knobs->integer(each.name); });
    is_accepted([&] { knobs->real(each.name); });
    is_accepted([&] { knobs->bytes(each.name); });
    is_accepted([&] { knobs->expression(each.name); });
  }
}

}  // namespace troupe::fuzz
