#include "runtime/submit/job_urls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

constexpr std::size_t max_own_schemes = 100;

enum class url_role : std::uint8_t { input, output, folder, none };

struct url_place {
  classad::name attribute;
  std::string_view command;
  url_role role;
};

const std::array<url_place, 9>& url_places() {
  static const std::array<url_place, 9> places{{
      {"Cmd", "executable", url_role::input},
      {"In", "input", url_role::input},
      {"TransferInput", "transfer_input_files", url_role::input},
      {"Out", "output", url_role::output},
      {"Err", "error", url_role::output},
      {"TransferOutputRemaps", "transfer_output_remaps", url_role::output},
      {"OutputDestination", "output_destination", url_role::folder},
      {"TransferOutput", "transfer_output_files", url_role::none},
      {"TransferCheckpoint", "transfer_checkpoint_files", url_role::none},
  }};
  return places;
}

const url_place* url_place_of(const classad::name& attribute) {
  const auto found = std::ranges::find(url_places(), attribute, &url_place::attribute);
  return found == url_places().end() ? nullptr : &*found;
}

std::optional<std::string> fault_in_url(const classad::ad& job, const url_place& place,
                                        const std::string& url) {
  const auto fault = [&](std::string_view what) {
    return fmt::format("the URL {} in {} {}", url_to_show(url), place.command, what);
  };
  if (place.role == url_role::none) return fault("names no file in the sandbox. See output_destination");
  if (url_scheme(url).find('+') != std::string_view::npos)
    return fault("names a credential, and Troupe does not support credentials yet");
  if (iequals(url_scheme(url), "file") && path_in_file_url(url).empty())
    return fault("must begin with file:///");
  if (place.role == url_role::input)
    return url_file_name(url).empty() ? std::optional(fault("does not end in a file's name")) : std::nullopt;
  if (job.integer("JobUniverse") == static_cast<int>(universe::grid))
    return fault("cannot be used by a grid job");
  if (place.command == "output" || place.command == "error") {
    if (job.boolean(place.command == "output" ? "StreamOut" : "StreamErr").value_or(false))
      return fault("cannot be streamed to");
  }
  return std::nullopt;
}

void add_schemes(const classad::name& attribute, std::string_view text, std::set<std::string>& schemes) {
  for (const std::string& url : urls_in(attribute, text)) schemes.insert(to_lower(url_scheme(url)));
}

}  // namespace

std::span<const classad::name> attributes_with_urls() {
  static const std::vector<classad::name> names = [] {
    std::vector<classad::name> all;
    for (const url_place& each : url_places()) {
      if (each.role != url_role::none) all.push_back(each.attribute);
    }
    return all;
  }();
  return names;
}

std::vector<std::string> urls_in(const classad::name& attribute, std::string_view text) {
  if (text.find("://") == std::string_view::npos) return {};
  const std::string_view command = url_place_of(attribute)->command;
  std::vector<std::string> paths;
  if (command.ends_with("_remaps")) {
    for (output_remap& each : parse_remaps(text)) paths.push_back(std::move(each.path));
  } else if (command.ends_with("_files")) {
    paths = parse_file_list(text);
  } else {
    paths.emplace_back(text);
  }
  std::erase_if(paths, [](const std::string& path) { return !is_url(path); });
  return paths;
}

std::set<std::string> url_schemes_of(const classad::ad& job) {
  std::set<std::string> schemes;
  for (const classad::name& attribute : attributes_with_urls())
    add_schemes(attribute, job.evaluate(attribute).text(), schemes);
  return schemes;
}

std::vector<own_plugin> parse_plugins(std::string_view plugins) {
  std::vector<own_plugin> parsed;
  for (const std::string& entry : split_list(plugins, ";")) {
    const std::size_t equals = std::min(entry.find('='), entry.size());
    const std::vector<std::string> schemes = split_list(entry.substr(0, equals));
    const std::string path(trim(std::string_view(entry).substr(std::min(equals + 1, entry.size()))));
    const auto is_scheme = [](const std::string& word) {
      return url_scheme(word + "://").size() == word.size();
    };
    if (schemes.empty() || path.empty() || is_url(path) || !std::ranges::all_of(schemes, is_scheme))
      throw input_error("each plugin must be given as scheme = file, with semicolons between");
    if (parsed.size() + schemes.size() > max_own_schemes)
      throw input_error(fmt::format("a job may bring plugins for at most {} schemes", max_own_schemes));
    for (const std::string& scheme : schemes) parsed.push_back({to_lower(scheme), path});
  }
  return parsed;
}

std::optional<std::string> fault_in_urls(const classad::ad& job, const classad::name& attribute) try {
  if (attribute == transfer_plugins) parse_plugins(job.evaluate(attribute).text());
  const url_place* place = url_place_of(attribute);
  if (place == nullptr) return std::nullopt;
  const classad::value given = job.evaluate(attribute);
  if (place->role == url_role::folder && !given.text().empty() && !is_url(given.text()))
    return "output_destination must be a URL. For a folder on the job's machine, write file:///PATH";
  for (const std::string& url : urls_in(attribute, given.text())) {
    if (auto fault = fault_in_url(job, *place, url)) return fault;
  }
  return std::nullopt;
} catch (const input_error& error) {
  return error.what();
}

void set_url_schemes(job_draft& job) {
  std::set<std::string> schemes;
  try {
    for (const classad::name& attribute : attributes_with_urls()) {
      if (job.has(attribute)) add_schemes(attribute, job.value_of(attribute).text(), schemes);
    }
    if (schemes.empty()) return;
    for (const own_plugin& each : parse_plugins(job.text_of(transfer_plugins))) schemes.erase(each.scheme);
  } catch (const input_error&) {
    return;  // Only a `+Attribute` gets here unchecked, and `fault_in_urls` reports it.
  }
  if (!schemes.empty()) job.set(url_schemes, fmt::to_string(fmt::join(schemes, ",")));
}

}  // namespace troupe::submit
