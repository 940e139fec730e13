#pragma once

#include <cstdint>
#include <string>

// Times as HTCondor's tables show them.
namespace troupe::cli {

/// "  0+01:02:03": days, hours, minutes and seconds.
std::string format_duration(std::int64_t seconds);

/// " 3/7  09:05", in local time.
std::string format_date(std::int64_t since_1970);

/// "03/07/26 09:05:00", in local time.
std::string format_timestamp(std::int64_t since_1970);

}  // namespace troupe::cli
