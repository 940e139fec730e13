#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "net/http.hpp"
#include "runtime/classad/ad.hpp"

// Reading the gateway's answers. All that is wrong with one is an input_error.
namespace troupe::cli {

/// The cause that an error reply gives.
std::string cause_of(const net::response& answer);

/// The object in a successful reply. Any other reply throws its cause.
classad::ad body_of(const net::response& answer);

std::int64_t required_integer(const classad::ad& object, const classad::name& key);
std::string required_string(const classad::ad& object, const classad::name& key);

[[noreturn]] void refuse_reply(std::string_view missing);

}  // namespace troupe::cli
