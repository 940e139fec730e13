#include "runtime/config/joined.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::config {

namespace {

bool is_plain_words(std::string_view text) {
  return to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.:* ") == std::string::npos;
}

/// What the invitation gives and `configured` leaves open.
std::vector<definition> joined_definitions(const settings& configured) {
  const std::filesystem::path file = joined_file(configured.string("LOCAL_DIR"));
  std::error_code unreadable;
  if (!std::filesystem::exists(file, unreadable)) return {};
  name_set taken;
  for (const definition& set : configured.definitions()) {
    if (set.where.file != "<Detected>") taken.insert(set.name);
  }
  if (taken.contains("CONDOR_HOST")) taken.emplace("COLLECTOR_HOST");
  std::vector<definition> given = settings::from_text(read_file(file)).definitions();
  std::erase_if(given, [&](const definition& each) { return taken.contains(each.name); });
  return given;
}

}  // namespace

std::filesystem::path joined_file(const std::filesystem::path& local_dir) {
  return local_dir / "identity" / "joined.conf";
}

void save_joined(const std::filesystem::path& local_dir, const std::map<std::string, std::string>& values) {
  std::string text = "# From this node's invitation. Its configuration wins over these.\n";
  for (const auto& [name, value] : values) {
    if (!is_plain_words(name + value))
      throw input_error(fmt::format("the invitation's {:.80} is unfit", one_line(name)));
    text += fmt::format("{} = {}\n", name, value);
  }
  replace_file(joined_file(local_dir), text);
}

settings load_joined(std::string_view subsystem) {
  settings plain = settings::load(subsystem);
  std::map<std::string, std::string> variables;
  for (const definition& each : joined_definitions(plain)) variables["_CONDOR_" + each.name] = each.value;
  if (variables.empty()) return plain;
  if (plain.personal()) {
    variables["TROUPE_CONFIG"] = "ONLY_ENV";
    if (!std::getenv("_CONDOR_LOCAL_DIR")) variables["_CONDOR_LOCAL_DIR"] = plain.string("LOCAL_DIR");
  }
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  settings joined = settings::load(subsystem);
  for (const auto& [name, value] : variables) ::unsetenv(name.c_str());
  return joined;
}

}  // namespace troupe::config
