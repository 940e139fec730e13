#include "runtime/config/joined.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::config {

namespace {

bool is_plain_words(std::string_view text) {
  return to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.:* ") == std::string::npos;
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

}  // namespace troupe::config
