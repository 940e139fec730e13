troupe_test(transfer LINKS troupe_test_pool troupe_eventlog OpenSSL::SSL)
