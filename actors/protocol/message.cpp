#include "actors/protocol/message.hpp"

#include <cxxabi.h>

#include <cstdlib>

namespace troupe::actors {

std::string message::type_name() const {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type_->info.name(), nullptr, nullptr, nullptr), &std::free);
  const std::string_view qualified = demangled.get();
  const auto last_scope = qualified.substr(0, qualified.find('<')).rfind(':');
  return std::string(qualified.substr(last_scope + 1));
}

}  // namespace troupe::actors
