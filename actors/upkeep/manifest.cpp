#include "actors/upkeep/manifest.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "actors/upkeep/state_folders.hpp"
#include "net/certificate.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::upkeep {
namespace {

constexpr const char* manifest_name = "manifest";
constexpr std::string_view manifest_mark = "troupe-backup";
constexpr std::int64_t backup_format = 1;

bool has_a_place(const manifest_entries& entries, const std::string& path) {
  if (std::ranges::count(store_parts, path) + std::ranges::count(file_parts, path) > 0) return true;
  const auto parent = entries.find(process::folder_of(path));
  return process::stays_inside(path) && parent != entries.end() && S_ISDIR(parent->second.mode);
}

}  // namespace

bool manifest::is_in(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / manifest_name);
}

manifest manifest::read(const std::filesystem::path& backup) {
  const std::string file = backup / manifest_name;
  if (!is_in(backup))
    throw input_error(
        fmt::format("{} is not a whole backup: it has no file '{}'", backup.native(), manifest_name));
  const std::string bytes = read_file(file, SIZE_MAX);
  const std::size_t line_end = std::min(bytes.find('\n'), bytes.size());
  const auto head = split_list(bytes.substr(0, std::min<std::size_t>(line_end, 200)), " ");
  if (head.size() < 3 || head[0] != manifest_mark)
    throw input_error(file + " is not the manifest of a backup");
  if (to_integer(head[1]) > backup_format)
    throw input_error(
        fmt::format("the backup {} has format {}, and this Troupe reads format {}. Use the newer "
                    "Troupe that made it.",
                    backup.native(), head[1], backup_format));
  const std::string_view body = std::string_view(bytes).substr(std::min(line_end + 1, bytes.size()));
  if (net::sha256_hex(body) != head[2])
    throw input_error(file + " is damaged: it does not match its checksum");
  auto found = decode<manifest>(body);
  for (const auto& [path, entry] : found.entries) {
    if (!has_a_place(found.entries, path))
      throw input_error(
          fmt::format("{} lists '{}', which is no part of a node's state", file, one_line(path)));
  }
  return found;
}

void manifest::write(const std::filesystem::path& backup) const {
  const std::string body = encode(*this);
  replace_file(backup / manifest_name,
               fmt::format("{} {} {}\n{}", manifest_mark, backup_format, net::sha256_hex(body), body), 0600);
}

}  // namespace troupe::actors::upkeep
