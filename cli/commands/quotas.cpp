#include <fmt/format.h>

#include <cmath>

#include "actors/shares/policy.hpp"
#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/explanation.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

/// The file is read and checked here, so that a fault is told with its line. Only the knobs that bear on
/// quotas leave this process.
net::request quota_trial(const std::string& file) {
  constexpr std::string_view own_prefix = "NEGOTIATOR.";
  const auto knobs = config::settings::load_file(file, "NEGOTIATOR");
  const actors::shares::policy checked(knobs);
  std::vector<std::string> listed;
  for (const config::definition& each : knobs.definitions()) {
    const std::string name = each.name.substr(istarts_with(each.name, own_prefix) ? own_prefix.size() : 0);
    const auto starts_name = [&](std::string_view prefix) { return istarts_with(name, prefix); };
    if (std::ranges::none_of(std::array{"GROUP_", "NEGOTIATOR_", "SLOT_WEIGHT", "SCHEDD_SLOT_WEIGHT"},
                             starts_name))
      continue;
    listed.push_back(fmt::format(R"({{"name":{},"value":{}}})", net::json_string(name),
                                 net::json_string(knobs.string(name))));
  }
  return {.method = "POST",
          .path = "/v1/quotas/trial",
          .body = fmt::format(R"({{"knobs":[{}]}})", fmt::join(listed, ","))};
}

std::string weight_text(double weight) {
  return fmt::format("{:.10g}", std::round(weight * 100) / 100);
}

std::string quota_table(const classad::ad& reply) {
  std::vector<column> columns{{"GROUP"}};
  for (const char* heading : {"CONFIGURED", "SURPLUS", "SUBTREE", "QUOTA", "DEMAND", "ALLOCATION", "USAGE"}) {
    columns.push_back({heading, 0, align::right});
  }
  table rows(std::move(columns));
  for (const classad::ad& group : classad::nested_ads(reply, "groups")) {
    const std::string name = required_string(group, "Name");
    const bool is_root = !group.contains("Parent");
    const double configured = group.real("ConfigQuota").value_or(0);
    const std::string policy = required_string(group, "SurplusPolicy");
    const auto depth = static_cast<std::size_t>(is_root ? 0 : 1 + std::ranges::count(name, '.'));
    std::vector<std::string> cells{std::string(2 * depth, ' ') + name,
                                   is_root ? "-"
                                   : group.evaluate("IsDynamic").is_true()
                                       ? weight_text(100 * configured) + '%'
                                       : weight_text(configured),
                                   policy == "byquota" ? "yes" : policy};
    for (const char* amount :
         {"SubtreeQuota", "EffectiveQuota", "Requested", "Allocated", "WeightedResourcesUsed"}) {
      cells.push_back(weight_text(group.real(amount).value_or(0)));
    }
    rows.add(std::move(cells));
  }
  std::string text;
  rows.flush(text);
  return text;
}

int run_quotas(arguments words) {
  std::string file;
  options("troupe quotas", "Shows each accounting group with its quota, demand, allocation and usage.",
          "troupe quotas --config proposed.conf")
      .value("--config", "FILE", "what this configuration would allocate to today's demand; changes nothing",
             file)
      .parse(words);
  const net::request question = file.empty() ? net::request{.path = "/v1/quotas"} : quota_trial(file);
  const classad::ad reply = connect(config::settings::load()).request(question);
  write_output(quota_table(reply));
  for (const std::string& warning : texts_of(reply, "warnings")) warn(printable(warning));
  return 0;
}

const registration quotas_command({"quotas", "", "Show the groups' quotas and usage", run_quotas});

}  // namespace

}  // namespace troupe::cli
