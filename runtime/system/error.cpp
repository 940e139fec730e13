#include "runtime/system/error.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace troupe {

input_error::input_error(std::string_view file, int line, std::string_view cause)
    : std::runtime_error(fmt::format("{}, line {}: {}", file, line, cause)) {}

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace troupe
