// tests/blackbox/api_test.py holds the gateway's replies against the same document.

#include "actors/gateway/routes.hpp"

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "runtime/system/file.hpp"

using namespace troupe;

namespace {

/// A route's `*` or `**`, and a document's `{name}`, become one `*`.
std::string route_line(std::string_view method, std::string_view path, const std::set<std::string>& query,
                       bool is_open) {
  std::string line = to_upper(method) + ' ';
  for (const std::string& part : split_list(path, "/"))
    line += '/' + (part[0] == '{' || part[0] == '*' ? "*" : part);
  return fmt::format("{} ?{}{}", line, fmt::join(query, "&"), is_open ? " without a token" : "");
}

std::set<std::string> described_routes() {
  const auto document = nlohmann::json::parse(read_file(TROUPE_SOURCES "/actors/gateway/openapi.json"));
  std::set<std::string> lines;
  for (const auto& path : document.at("paths").items()) {
    for (const auto& method : path.value().items()) {
      std::set<std::string> query;
      for (const auto& given : method.value().value("parameters", nlohmann::json::array())) {
        const auto& parameter =
            given.contains("$ref")
                ? document.at(nlohmann::json::json_pointer(given.value("$ref", "").substr(1)))
                : given;
        if (parameter.at("in") == "query") query.insert(parameter.value("name", ""));
      }
      lines.insert(route_line(method.key(), path.key(), query, method.value().contains("security")));
    }
  }
  return lines;
}

}  // namespace

BOOST_AUTO_TEST_CASE(openapi_describes_exactly_the_routes_and_their_parameters) {
  using actors::gateway::need;
  std::set<std::string> described = described_routes();
  for (const actors::gateway::route& each : actors::gateway::all_routes()) {
    const std::string line =
        route_line(each.method, each.path, {each.parameters.begin(), each.parameters.end()},
                   each.wanted == need::nothing || each.wanted == need::joining);
    BOOST_TEST(described.erase(line) == 1U, "actors/gateway/openapi.json must describe " << line);
  }
  for (const std::string& line : described) BOOST_ERROR("the gateway has no route " << line);
}
