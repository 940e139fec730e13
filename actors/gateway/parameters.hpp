#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "net/http.hpp"

// Single parts of a request's target. An empty parameter counts as absent, and a bad one throws input_error.
namespace troupe::actors::gateway {

/// Of "/v1/jobs/12.0/files/a/b", segment 2 is "12.0", and all from segment 4 is "a/b".
std::string_view path_segment(const net::request& request, int index);
std::string_view path_from_segment(const net::request& request, int index);

std::string text_parameter(const net::request& request, std::string_view name);
bool flag_parameter(const net::request& request, std::string_view name);
std::int64_t whole_parameter(const net::request& request, std::string_view name, std::int64_t usual,
                             std::int64_t lowest = 0,
                             std::int64_t highest = std::numeric_limits<std::int64_t>::max());

/// An answer of a user's bytes, which no browser will take for a page of the gateway's.
net::response bytes_reply(std::string bytes);

}  // namespace troupe::actors::gateway
