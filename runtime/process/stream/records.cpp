#include "runtime/process/stream/records.hpp"

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "runtime/process/paths.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {

void put_integer(char* target, std::uint64_t value, std::size_t width) {
  const std::uint64_t little = htole64(value);
  std::memcpy(target, &little, width);
}

std::uint64_t get_integer(std::string_view bytes) {
  std::uint64_t little = 0;
  bytes.copy(reinterpret_cast<char*>(&little), sizeof little);
  return le64toh(little);
}

std::uint64_t extend_checksum(std::uint64_t checksum, std::string_view bytes) {
  // Each step is a bijection, so damage within one word always changes the result.
  const auto mix = [&checksum](std::uint64_t word) {
    checksum = (checksum ^ word) * 0x9e3779b97f4a7c15;
    checksum ^= checksum >> 32;
  };
  mix(~bytes.size());
  const std::size_t whole = bytes.size() & ~std::size_t{7};
  for (const char *at = bytes.data(), *end = at + whole; at != end; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    mix(htole64(word));
  }
  mix(get_integer(bytes.substr(whole)));
  return checksum;
}

std::string tidy_name(std::string_view name) {
  std::string tidy;
  while (!name.empty()) {
    const auto component = name.substr(0, name.find('/'));
    if (!component.empty() && component != ".") tidy.append(tidy.empty() ? "" : "/").append(component);
    name.remove_prefix(std::min(name.size(), component.size() + 1));
  }
  return tidy;
}

std::string name_in_stream(std::string_view listed, bool keep_relative_paths) {
  std::string name = tidy_name(listed);
  if (keep_relative_paths && !listed.starts_with('/') && stays_inside(name)) return name;
  return listed.ends_with('/') ? "" : std::string(last_component(name));
}

std::string upload_url(const output_selection& selection, const std::string& name) {
  if (selection.uploads.empty() && selection.destination.empty()) return {};
  for (std::string above = name; !above.empty(); above = folder_of(above)) {
    const auto found = std::ranges::find(selection.uploads, above, &remap::name);
    if (found != selection.uploads.end())
      return above == name ? found->path : url_below(found->path, name.substr(above.size() + 1));
    if (std::ranges::count(selection.kept_back, above) > 0) return {};
  }
  const bool stays = selection.destination.empty() || name == sandbox_stdout || name == sandbox_stderr;
  return stays ? std::string() : url_below(selection.destination, name);
}

}  // namespace troupe::process
