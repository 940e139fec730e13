#pragma once

#include <string>
#include <string_view>

#include "actors/bridge/back_end.hpp"

// How a call and its answer pass between the node and the owner's process. Reading throws a std::exception.
namespace troupe::actors::bridge {

/// `troupe node` with this flag reads a call from standard input, and prints the answer.
inline constexpr const char* call_flag = "--bridge-call";

std::string encode_call(const remote_call& call);
remote_call decode_call(std::string_view bytes);

std::string encode_answer(const remote_answer& answer);
remote_answer decode_answer(std::string_view bytes);

}  // namespace troupe::actors::bridge
