#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "runtime/classad/codec.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/submit/transform.hpp"
#include "runtime/submit/user_maps.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/text.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

constexpr std::int64_t time_of_submission = 1'700'000'000;

bool mentions(std::string_view text, std::string_view word) {
  return to_lower(text).find(word) != std::string::npos;
}

/// Throws input_error, also for a page that breaks out of its block to name a map's file.
config::settings site_with(std::string_view rules, std::string_view map) {
  auto knobs = config::settings::from_text(
      fmt::format(
          "JOB_TRANSFORM_T @=rules\n{}\n@rules\nCLASSAD_USER_MAPDATA_M @=map\n* ada physics\n{}\n@map\n"
          "SCHEDD_CLASSAD_USER_MAP_NAMES = M\n",
          rules, map),
      "SCHEDD");
  const auto names_a_file = [](const config::definition& each) { return mentions(each.name, "mapfile"); };
  if (std::ranges::any_of(knobs.definitions(), names_a_file)) throw input_error("no file may be read");
  return knobs;
}

classad::ad job_with(std::string_view attributes) {
  static const classad::ad usual = classad::parse_ad(
      R"([Owner = "ada"; Cmd = "/x"; RequestMemory = 128; Requirements = Memory >= RequestMemory || true])");
  classad::ad job = usual;
  job.update(classad::parse_ad(attributes));
  // A footprint takes these for scopes.
  for (const char* scope : {"MY", "self", "TARGET", "other"}) job.erase(scope);
  return job;
}

/// The jobs of a cluster share one pass, if they differ only outside its footprint.
void check_footprint(const submit::transform& rules, classad::ad sibling, classad::ad expected,
                     submit::footprint& touched, const classad::work_allowance& allowance) {
  const bool is_transformed = is_accepted([&] {
    for (const classad::attribute& each : classad::ad(sibling)) {
      if (touched.includes(each.name)) continue;
      sibling.set(each.name, "another");
      expected.set(each.name, "another");
    }
    submit::footprint unused;
    rules.apply(sibling, time_of_submission, unused);
  });
  require(allowance.is_used_up() || (is_transformed && sibling == expected),
          "what is outside a footprint does not matter", to_string(sibling));
}

}  // namespace

/// The pages are a transform, the user map `M`, and a job's attributes.
void try_transform(std::string_view input) {
  const classad::work_allowance allowance(steps_for_an_input);
  // Macro functions have the system's clock.
  const bool may_vary = mentions(input, "time") || mentions(input, "rand");
  const std::string_view rule_text = take_page(input);
  const std::string_view map_text = take_page(input);
  std::optional<submit::transform> rules;
  std::optional<submit::user_maps> maps;
  classad::ad job;
  const bool is_read = is_accepted([&] {
    const config::settings site = site_with(rule_text, map_text);
    maps.emplace(site);
    rules.emplace(site, "JOB_TRANSFORM_T", std::vector<classad::name>{"Owner"});
    job = job_with(input);
  });
  if (!is_read || !rules || !maps) return;
  is_accepted([&] { maps->groups_of("M", job.string("Owner").value_or("")); });

  const classad::user_map_scope scope(*maps);
  classad::ad changed = job;
  submit::footprint touched;
  if (!is_accepted([&] { rules->apply(changed, time_of_submission, touched); })) return;
  const classad::expr* owner = changed.find("Owner");
  require(owner != nullptr && *owner == *job.find("Owner"), "a fixed attribute stays");
  require(decode<classad::ad>(encode(changed)) == changed, "a transformed job can be stored",
          to_string(changed));
  if (!may_vary) check_footprint(*rules, job, changed, touched, allowance);
}

}  // namespace troupe::fuzz
