#include "runtime/process/failures.hpp"

#include <system_error>

#include "runtime/system/text.hpp"

namespace troupe::process {

failure to_failure(const std::exception& error) {
  if (const auto* reported = dynamic_cast<const reported_failure*>(&error))
    return {reported->number, one_line(error.what())};
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return {system != nullptr ? system->code().value() : 0, one_line(error.what())};
}

void throw_error(int number, const std::string& what) {
  throw std::system_error(number, std::generic_category(), what);
}

}  // namespace troupe::process
