#pragma once

#include <string>

#include "net/beast.hpp"

namespace troupe::net::serving {

/// A body that grows as it arrives. Beast's string_body reserves all that the head announces.
struct growing_body {
  using value_type = std::string;

  class reader {
  public:
    template <class Head>
    reader(Head& /*head*/, value_type& body) : body_(body) {}

    void init(const boost::optional<std::uint64_t>& /*length*/, error_code& error) { error.clear(); }
    void finish(error_code& error) { error.clear(); }

    std::size_t put(asio::const_buffer bytes, error_code& error) {
      body_.append(static_cast<const char*>(bytes.data()), bytes.size());
      error.clear();
      return bytes.size();
    }

  private:
    value_type& body_;
  };
};

using parsed_request = http::request<growing_body>;

}  // namespace troupe::net::serving
