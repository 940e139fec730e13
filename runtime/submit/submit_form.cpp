#include <fmt/format.h>

#include "runtime/submit/cluster_builder.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// An item's variables hold for its jobs alone: the next item starts from the commands again.
void add_item(cluster_builder& cluster, const assignments& item, std::size_t index, std::int64_t count) {
  const config::location where{"items"};
  std::vector<std::pair<macro*, std::optional<std::string>>> before;
  for (const auto& [name, value] : item) {
    macro& variable = cluster.macros()[macro_name_of(name)];
    before.emplace_back(&variable, variable.value);
    variable.is_item_variable = true;
    cluster.assign(name, value, where);
  }
  cluster.add_jobs(index, count);
  for (; !before.empty(); before.pop_back()) {
    cluster.macros().restore(*before.back().first, std::move(before.back().second));
  }
}

}  // namespace

submission expand(const submit_form& form, const submitter& who, const config::settings& configured) {
  cluster_builder cluster({who, configured});
  return cluster.build("", [&] {
    for (const auto& [name, value] : form.commands) {
      if (iequals(name, "queue")) throw input_error(R"(give "queue" and "items" beside "submit", not in it)");
      cluster.assign(name, value, {"submit"});
    }
    const std::vector<assignments> lone_item(1);
    const std::vector<assignments>& items = form.items ? *form.items : lone_item;
    cluster.make_room(items.size(), form.count, {"queue"});
    if (items.empty() || form.count == 0) throw input_error("the description makes no job");
    for (std::size_t index = 0; index < items.size(); ++index)
      add_item(cluster, items[index], index, form.count);
  });
}

}  // namespace troupe::submit
