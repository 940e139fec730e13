#include "runtime/dag/knobs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/dag/request.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

std::string knob_text(const config::settings& configured) {
  constexpr std::string_view families[] = {"DAGMAN_", "SUBMIT_", "JOB_DEFAULT_", "DEFAULT_",
                                           "APPEND_", "OPSYS",   "NICE_USER_"};
  const config::settings submitting = configured.for_subsystem("SUBMIT");
  config::name_set names{"ARCH", "SPOOL", "FILESYSTEM_DOMAIN", "MAX_JOBS_PER_SUBMISSION"};
  for (const config::definition& each : submitting.definitions()) {
    const std::string name = each.name.substr(each.name.rfind('.') + 1);
    if (std::ranges::any_of(families, [&](std::string_view family) { return istarts_with(name, family); }))
      names.insert(name);
  }
  for (const char* list : {"SUBMIT_ATTRS", "SUBMIT_EXPRS"}) {
    // An entry may be `+Name` or `MY.Name`.
    for (const std::string& entry : submitting.list(list))
      names.insert(entry.substr(entry.find_last_of("+.") + 1));
  }
  std::string text;
  for (const std::string& name : names) {
    const auto given = submitting.definition_of(name);
    if (!given) continue;
    // A template's macros are those of the file that uses it.
    if (istarts_with(name, "SUBMIT_TEMPLATE_") && !iequals(name, "SUBMIT_TEMPLATE_NAMES")) {
      text += fmt::format("{} @=end_of_template\n{}\n@end_of_template\n", name, given->value);
    } else {
      text += fmt::format("{} = {}\n", name, literal_text(one_line(submitting.string(name))));
    }
  }
  return text;
}

std::string knob_text(const std::vector<std::string>& environment) {
  constexpr std::string_view prefix = "_CONDOR_";
  std::string text;
  for (const std::string& entry : variables_named(environment, {"_CONDOR_DAGMAN_*"}))
    text += entry.substr(prefix.size()) + '\n';
  return text;
}

}  // namespace troupe::dag
